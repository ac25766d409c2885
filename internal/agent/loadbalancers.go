package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/balancer"
	"github.com/plumbline/plumbline/drivers/ovnbalancer"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

func balancerFamily() family {
	return family{
		forms:   []string{model.LoadBalancerScope("NAME")},
		declare: (*Agent).declareBalancers, addParts: parts.addBalancers,
		addHealth: (*Agent).addBalancerHealth, pending: (*Agent).pendingBalancer, measure: (*metrics).measureBalancers,
	}
}

func scopeOfBalancer(lb model.LoadBalancer) string { return model.LoadBalancerScope(lb.ID) }

func balancersByScope(intent model.Intent) map[string]model.LoadBalancer {
	balancers := map[string]model.LoadBalancer{}
	for _, lb := range intent.LoadBalancers {
		balancers[scopeOfBalancer(lb)] = lb
	}
	return balancers
}

func (a *Agent) declareBalancers(b brief) (all []declaration) {
	for _, lb := range b.LoadBalancers {
		var ports []model.Port
		for _, amphora := range lb.AmphoraeHere() {
			ports = append(ports, amphora.Ports()...)
		}
		namespaces := lists.Map(lb.AmphoraeHere(), model.Amphora.Netns)
		all = append(all, declaration{
			Spec: engine.Spec{
				Name: scopeOfBalancer(lb), After: []string{model.HostScope}, Inherits: lists.Map(namespaces, namespace.Key),
				Compile: func(ctx context.Context) (*engine.Desired, error) { return a.compileBalancer(ctx, b, lb) },
			},
			inputs:  []any{lb, b.OVS, b.OVSTLS, b.Cluster, dissenter(b.Duty, lb)},
			uses:    b.plugged(namespaces, ports...),
			outline: func(n *note) { n.LoadBalancer = balancer.Outline(lb) },
		})
	}
	for _, spec := range a.partingSpecs(b.Intent, b.whole) {
		all = append(all, declaration{Spec: spec, parting: true, removes: len(b.Duty.Cleared) > 0})
	}
	return append(all, a.declareOrdered(b)...)
}

// declareOrdered covers the rows in OVN that the host is told, by name, to leave or to clear.
func (a *Agent) declareOrdered(b brief) (all []declaration) {
	if a.ignores(model.LoadBalancerScope("")) {
		return nil
	}
	add := func(id string, removes bool, compile func(context.Context) (*engine.Desired, error)) {
		spec := engine.Spec{Name: model.LoadBalancerScope(id), Compile: compile}
		all = append(all, declaration{Spec: spec, inputs: []any{removes, b.Cluster}, parting: true, removes: removes})
	}
	for _, id := range b.Duty.Left {
		add(id, false, func(context.Context) (*engine.Desired, error) { return ovnbalancer.Leave(), nil })
	}
	for _, id := range b.Duty.Cleared {
		add(id, true, func(context.Context) (*engine.Desired, error) { return a.onOVN.Clear(b.Cluster) })
	}
	return all
}

func (a *Agent) compileBalancer(ctx context.Context, b brief, lb model.LoadBalancer) (*engine.Desired, error) {
	if other := dissenter(b.Duty, lb); other != "" {
		return nil, engine.Waiting.Errorf("the file of %s has it differently, so its rows stay as they are until all live hosts agree", other)
	}
	return a.balancers.Compile(ctx, b.host, lb)
}

// dissenter names a host that would undo this one's writes to a load balancer's rows.
func dissenter(duty model.Duty, lb model.LoadBalancer) string {
	if lb.Provider != model.ProviderOVN || len(duty.Others) == 0 {
		return ""
	}
	return duty.Others.Dissenter(lb.ID, lb.Digest())
}

// partingSpecs covers the rows in OVN that the intent no longer names, where
// other hosts keep them from being plain orphans.
func (a *Agent) partingSpecs(intent model.Intent, whole bool) (specs []engine.Spec) {
	if !whole || intent.Cluster.Northbound == "" || a.ignores(model.LoadBalancerScope("")) {
		return nil
	}
	add := func(id string, compile func() (*engine.Desired, error)) {
		specs = append(specs, engine.Spec{Name: model.LoadBalancerScope(id), Compile: func(context.Context) (*engine.Desired, error) { return compile() }})
	}
	duty, declared := intent.Duty, balancersByScope(intent)
	anchored, _ := ovnrow.Anchored(a.instance) // The survey reports that failure.
	for _, scope := range anchored {
		id := strings.TrimPrefix(scope, model.LoadBalancerScope(""))
		switch _, wanted := declared[scope]; {
		case wanted:
		case duty.Others == nil:
			add(id, func() (*engine.Desired, error) {
				return nil, errors.New("its rows stay until it is known whether other hosts declare it")
			})
		case duty.Others.Dissenter(id, "") == "":
		case duty.Leaving:
			add(id, func() (*engine.Desired, error) { return ovnbalancer.Leave(), nil })
		default:
			add(id, func() (*engine.Desired, error) {
				return nil, engine.Waiting.Errorf("its rows stay while %s has it in its file", duty.Others.Dissenter(id, ""))
			})
		}
	}
	return specs
}

func (a *Agent) addBalancerHealth(ctx context.Context, status *Status, scopes []string) {
	askEach(status.LoadBalancers, a.instance, scopes, func(scope, _ string) model.LoadBalancerStatus { return a.balancerStatus(ctx, scope) })
}

func (a *Agent) balancerStatus(ctx context.Context, scope string) model.LoadBalancerStatus {
	n := a.readNote(scope)
	return a.balancers.Status(ctx, a.scope(scope), n.LoadBalancer, n.Problems)
}

func (a *Agent) pendingBalancer(ctx context.Context, scope string, troubled bool) []string {
	if troubled {
		return nil
	}
	status := a.balancerStatus(ctx, scope)
	if !status.Works() {
		return []string{fmt.Sprintf("the load balancer is %s: %s", status.OperatingStatus, status.Reason)}
	}
	var pending []string
	for _, id := range slices.Sorted(maps.Keys(status.Pools)) {
		if status.Pools[id].Unproven() {
			pending = append(pending, "no member of pool "+id+" has passed a check yet")
		}
	}
	return pending
}

func (p parts) addBalancers(intent model.Intent) {
	for _, lb := range intent.LoadBalancers {
		scope := scopeOfBalancer(lb)
		p.addScope(scope)
		for _, amphora := range lb.Amphorae {
			p.addWiring(scope, amphora.MemberPorts, amphora.Routes)
		}
		partsOfBalancer(lb, func(kind string, name any) { p.add(scope, kind, name) })
	}
}

// partsOfBalancer names to add what a file which was cut short would lack. Members
// and the like go by number, since another address is an edit and no loss.
func partsOfBalancer(lb model.LoadBalancer, add func(kind string, name any)) {
	numbered := func(kind, parent string, count int) {
		for i := range count {
			add(kind, []any{parent, i})
		}
	}
	numbered("vip", "", len(lb.VIP.Addresses()))
	numbered("amphora", "", len(lb.Amphorae))
	for _, l := range lb.Listeners {
		add("listener", l.ID)
		numbered("allowed cidr", l.ID, len(l.AllowedCIDRs))
		numbered("policy", l.ID, len(l.L7Policies))
		for i, policy := range l.L7Policies {
			numbered("rule", fmt.Sprint(l.ID, " ", i), len(policy.Rules))
		}
		if l.DefaultPool != "" {
			add("default pool", l.ID)
		}
		if l.TLS != nil && l.TLS.ClientAuthentication != model.ClientAuthNone {
			add("client authentication", l.ID)
		}
	}
	for _, pool := range lb.Pools {
		add("pool", pool.ID)
		numbered("member", pool.ID, len(pool.Members))
		if pool.HealthMonitor != nil {
			add("monitor", pool.ID)
		}
		if pool.TLS != nil {
			add("tls", pool.ID)
		}
	}
}

func (*metrics) measureBalancers(out samples, health Status) {
	for name, lb := range health.LoadBalancers {
		out.addBalancer(name, lb)
	}
}

func (out samples) addBalancer(name string, lb model.LoadBalancerStatus) {
	add := func(metric, help string, value float64, labels ...string) {
		out.add(metric, help, value, append([]string{"loadbalancer", name}, labels...)...)
	}
	add("plumbline_loadbalancer_enabled", "Whether the load balancer is meant to serve.", number(lb.AdminStateUp))
	add("plumbline_loadbalancer_provisioned", "Whether the load balancer is as declared.", number(lb.ProvisioningStatus == model.ProvisioningActive))
	if lb.Unknown {
		return
	}
	add("plumbline_loadbalancer_up", "Whether the load balancer is ONLINE or DEGRADED.", number(lb.OperatingStatus.Serves()))
	add("plumbline_loadbalancer_status", "The operating status of the load balancer.", 1, "status", string(lb.OperatingStatus))
	for id, amphora := range lb.Amphorae {
		add("plumbline_loadbalancer_amphora_status", "Whether the amphora is ACTIVE, STANDBY or DOWN.", 1, "amphora", id, "status", string(amphora.Status))
	}
	for id, listener := range lb.Listeners {
		add("plumbline_loadbalancer_listener_status", "The operating status of the listener.", 1, "listener", id, "status", string(listener.OperatingStatus))
		if s := listener.Stats; s != nil {
			const bytesHelp = "Bytes from and to the listener's clients."
			add("plumbline_loadbalancer_listener_active_connections", "The listener's open connections.", float64(s.ActiveConnections), "listener", id)
			add("plumbline_loadbalancer_listener_connections_total", "Connections that the listener has taken.", float64(s.TotalConnections), "listener", id)
			add("plumbline_loadbalancer_listener_request_errors_total", "Requests that the listener could not read.", float64(s.RequestErrors), "listener", id)
			add("plumbline_loadbalancer_listener_bytes_total", bytesHelp, float64(s.BytesIn), "listener", id, "direction", "in")
			add("plumbline_loadbalancer_listener_bytes_total", bytesHelp, float64(s.BytesOut), "listener", id, "direction", "out")
		}
	}
	for id, pool := range lb.Pools {
		add("plumbline_loadbalancer_pool_status", "The operating status of the pool.", 1, "pool", id, "status", string(pool.OperatingStatus))
		for member, status := range pool.Members {
			add("plumbline_loadbalancer_member_status", "The operating status of the member.", 1, "pool", id, "member", member, "status", string(status.OperatingStatus))
		}
	}
}
