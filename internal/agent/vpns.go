package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/drivers/transit"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/state/model"
)

func vpnFamily() family {
	return family{
		forms:   []string{model.VPNScope("NAME")},
		declare: (*Agent).declareVPNs, addParts: parts.addVPNs,
		addHealth: (*Agent).addVPNHealth, pending: (*Agent).pendingConnections, measure: (*metrics).measureVPNs,
	}
}

// routerFamily has the rows in OVN that this host answers for. They are no part
// of a VPN's scope, which goes when the router moves to another host.
func routerFamily() family {
	return family{forms: []string{model.RouterScope("NAME")}, declare: (*Agent).declareRouters}
}

func (a *Agent) declareVPNs(b brief) (all []declaration) {
	for _, vpn := range b.VPNs {
		all = append(all, declaration{
			Spec: engine.Spec{
				Name: model.VPNScope(vpn.Name), After: []string{model.HostScope, model.NamespaceScope(vpn.Namespace), model.RouterScope(vpn.Router)},
				Adopts:   a.Adopts,
				Inherits: []engine.Key{namespace.LeaseKey(vpn.Netns())},
				Compile:  func(ctx context.Context) (*engine.Desired, error) { return a.ike.Compile(ctx, b.host, vpn) },
			},
			inputs:  []any{vpn, b.OVS, b.OVSTLS},
			uses:    b.plugged(vpn.Namespaces(), append([]model.Port{vpn.External}, vpn.Internal...)...),
			outline: func(n *note) { n.VPN, n.Problems = ike.OutlineOf(vpn, n.Problems) },
		})
	}
	return all
}

func (a *Agent) declareRouters(b brief) (all []declaration) {
	driver := transit.Driver{Instance: a.instance, Northbound: a.northbound, Cluster: b.Cluster, Duty: b.Duty}
	access := []any{b.Cluster, b.Duty.Chassis, b.Duty.Ledger}
	for _, vpn := range b.VPNs {
		if vpn.Router != "" {
			all = append(all, declaration{
				Spec:   engine.Spec{Name: model.RouterScope(vpn.Router), Compile: func(ctx context.Context) (*engine.Desired, error) { return driver.Compile(ctx, vpn) }},
				inputs: []any{vpn, access, b.Duty.Disputed},
				uses:   uses{northbound: true},
			})
		}
	}
	if !b.whole {
		return all
	}
	for _, router := range b.Duty.Retired {
		all = append(all, declaration{
			Spec:   engine.Spec{Name: model.RouterScope(router), Compile: func(context.Context) (*engine.Desired, error) { return driver.Retire(router) }},
			inputs: access, parting: true, removes: true,
		})
	}
	return all
}

func (p parts) addVPNs(intent model.Intent) {
	for _, vpn := range intent.VPNs {
		scope := model.VPNScope(vpn.Name)
		p.addScope(scope)
		p.addWiring(scope, vpn.Internal, vpn.Routes)
		for _, conn := range vpn.Connections {
			for i := range conn.Pairs() { // By number, since another prefix is an edit and no loss.
				p.add(scope, "pair", []any{conn.Name, i})
			}
			p.add(scope, "connection", conn.Name)
		}
	}
}

func vpnsByScope(intent model.Intent) map[string]model.VPN {
	vpns := map[string]model.VPN{}
	for _, vpn := range intent.VPNs {
		vpns[model.VPNScope(vpn.Name)] = vpn
	}
	return vpns
}

func (a *Agent) addVPNHealth(ctx context.Context, status *Status, scopes []string) {
	askEach(status.VPNs, a.instance, scopes, func(scope, name string) model.VPNStatus {
		return explainDowned(name, a.vpnStatus(ctx, scope), status.Daemons[a.instance])
	})
}

func (a *Agent) vpnStatus(ctx context.Context, scope string) model.VPNStatus {
	n := a.readNote(scope)
	status := a.ike.Status(ctx, a.supervisor, a.scope(scope), n.VPN)
	if len(n.Problems) > 0 && status.Status != model.Standby {
		status.Status, status.Reason = model.Error, n.Problems[0].Message
	}
	return status
}

func (a *Agent) pendingConnections(ctx context.Context, scope string, troubled bool) (pending []string) {
	vpn := a.vpnStatus(ctx, scope)
	for _, name := range slices.Sorted(maps.Keys(vpn.Connections)) {
		conn := vpn.Connections[name]
		hopeless := conn.Status == model.Error || conn.Cause == model.CauseNotLoaded || conn.Cause == model.CauseDaemonDown
		if !conn.Well() && (!hopeless || !troubled) {
			pending = append(pending, fmt.Sprintf("connection %s does not work: %s", name, conn.Reason))
		}
	}
	return pending
}
