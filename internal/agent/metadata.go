package agent

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/plumbline/plumbline/drivers/metadata"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

func metadataFamily() family {
	return family{
		forms:   []string{model.MetadataScope("NETWORK"), model.MetadataProxyScope},
		declare: (*Agent).declareMetadata, addParts: parts.addMetadata,
		addHealth: (*Agent).addMetadataHealth, pending: (*Agent).pendingMetadata, measure: (*metrics).measureMetadata,
	}
}

// declareMetadata leaves out of an audit what the stock agent runs: little of that is as we would have it.
func (a *Agent) declareMetadata(b brief) []declaration {
	host := b.MetadataHost
	if host == nil {
		return nil
	}
	driver := metadata.Driver{Instance: a.instance, Switches: a.switches, Host: *host}
	all := []declaration{{
		Spec: engine.Spec{
			Name: model.MetadataProxyScope, Adopts: a.Adopts, Unaudited: true,
			Compile: func(context.Context) (*engine.Desired, error) { return driver.CompileProxy() },
		},
		inputs: []any{host.Nova, host.RateLimit, host.Proxy},
	}}
	for _, network := range host.Networks {
		all = append(all, declaration{
			Spec: engine.Spec{
				Name: model.MetadataScope(network.ID), After: []string{model.MetadataProxyScope}, Adopts: a.Adopts, Unaudited: true,
				Compile: func(ctx context.Context) (*engine.Desired, error) { return driver.Compile(ctx, network) },
			},
			inputs: []any{network, host.OVS, host.OVSTLS, host.Proxy},
			// A new proxy has none of its sockets.
			uses: uses{namespaces: []string{network.Netns()}, ovs: true, scope: model.MetadataProxyScope},
		})
	}
	return all
}

func (p parts) addMetadata(intent model.Intent) {
	if host := intent.MetadataHost; host != nil {
		p.addScope(model.MetadataProxyScope)
		for _, network := range host.Networks {
			p.addScope(model.MetadataScope(network.ID))
		}
	}
}

// withServedUnknown keeps the networks that are served from being taken for orphans
// while it is unknown which are wanted.
func (a *Agent) withServedUnknown(ctx context.Context, intent model.Intent) model.Intent {
	if intent.Unknown[model.MetadataProxyScope] == "" {
		return intent
	}
	marked, _ := a.engine.Survey(ctx) // The run reports that failure.
	unknown := map[string]string{}
	for _, scope := range marked {
		if strings.HasPrefix(scope, model.MetadataScope("")) {
			unknown[scope] = "it is left as it is until OVN can be asked"
		}
	}
	return intent.WithUnknown(unknown)
}

func (a *Agent) pendingMetadata(ctx context.Context, scope string, troubled bool) []string {
	if troubled || scope == model.MetadataProxyScope {
		return nil
	}
	if err := metadata.Probe(ctx, a.instance, strings.TrimPrefix(scope, model.MetadataScope(""))); err != nil {
		return []string{"its guests get no metadata: " + err.Error()}
	}
	return nil
}

func (a *Agent) addMetadataHealth(ctx context.Context, status *Status, scopes []string) {
	all := metadata.ProxyStatus(ctx, a.instance)
	answers := all.Status == model.Active
	if problems := a.readNote(model.MetadataProxyScope).Problems; len(problems) > 0 {
		all.Status, all.Reason = model.Error, problems[0].Message
	}
	for _, scope := range scopes {
		id, is := strings.CutPrefix(scope, model.MetadataScope(""))
		if !is {
			continue
		}
		network := model.MetadataNetworkStatus{Status: model.Down, Reason: "the proxy is down", Namespace: model.MetadataPrefix + id, Listeners: []string{}}
		if answers {
			network = metadata.NetworkStatus(ctx, a.instance, id)
		}
		if problems := a.readNote(scope).Problems; len(problems) > 0 {
			network.Status, network.Reason = model.Error, problems[0].Message
		}
		all.Networks[id] = network
	}
	status.Metadata[a.instance] = all
}

func (*metrics) measureMetadata(out samples, health Status) {
	for _, status := range health.Metadata {
		out.addMetadata(status)
	}
}

func (out samples) addMetadata(status model.MetadataStatus) {
	out.add("plumbline_metadata_proxy_up", "Whether the metadata proxy is as declared and answers.", number(status.Status == model.Active))
	out.add("plumbline_metadata_nova_up", "Whether the last request that was passed to Nova went well.", number(status.NovaError == ""))
	for id, network := range status.Networks {
		out.add("plumbline_metadata_network_up", "Whether the network's guests on this host are served.", number(network.Status == model.Active), "network", id)
	}
	for _, code := range slices.Sorted(maps.Keys(status.Responses)) {
		out.add("plumbline_metadata_responses_total", "Answers to guests since the proxy started, by status code.", float64(status.Responses[code]), "code", strconv.Itoa(code))
	}
}
