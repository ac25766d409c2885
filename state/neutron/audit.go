package neutron

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
)

// Audit lists what is inconsistent around this host, by the last [Source.Load]
// and the gateways as they were seen. It judges no status of a gateway that is
// not among them. After an error some findings may be missing.
func (s *Source) Audit(ctx context.Context, gateways map[string]model.VPNStatus) ([]model.Finding, error) {
	var a audit
	for _, svc := range s.cloud.services {
		if gateway, seen := gateways[svc.RouterID]; seen {
			a.checkStatus(svc, gateway)
		}
	}
	a.checkPlacement(s)
	err := a.checkRoutes(ctx, s)
	slices.SortFunc(a.findings, func(x, y model.Finding) int {
		return cmp.Or(cmp.Compare(x.Scope, y.Scope), cmp.Compare(x.Message, y.Message))
	})
	return slices.Compact(a.findings), err
}

type audit struct{ findings []model.Finding }

func (a *audit) add(router, format string, args ...any) {
	a.findings = append(a.findings, model.Finding{Scope: model.VPNScope(router), Message: fmt.Sprintf(format, args...)})
}

// checkStatus asks only whether something works: agents differ in their words for why not.
func (a *audit) checkStatus(svc service, gateway model.VPNStatus) {
	compare := func(what, id, held string, truth model.State) {
		if (held == string(model.Active)) != (truth == model.Active) {
			a.add(svc.RouterID, "Neutron says that %s %s is %s, but it is %s", what, id, held, truth)
		}
	}
	truth := truthOf(svc, gateway)
	compare("VPN service", svc.ID, svc.Status, truth.Status)
	for _, conn := range svc.Connections {
		compare("connection", conn.ID, conn.Status, cmp.Or(truth.Connections[conn.ID].Status, model.Down))
	}
}

func (a *audit) checkPlacement(s *Source) {
	hosted, host := s.cloud.byRouter(), s.settings.Host
	elsewhere := func(router, other string) {
		if hosted[router] != nil && other != host {
			a.add(router, "the router's VPN is scheduled to this host, %s, but its ports are bound to %s", host, cmp.Or(other, "no host"))
		}
	}
	for _, p := range s.cloud.placements {
		if p.AgentID == "" {
			a.add(p.RouterID, "the router has a VPN service but no agent")
		}
		for _, other := range p.PortHosts {
			elsewhere(p.RouterID, other)
		}
	}
	for _, p := range s.ports {
		if p.BoundTo != "" {
			elsewhere(p.Router, p.BoundTo)
		}
		if p.Requested != "" && !s.wantedHere(p) {
			elsewhere(p.Router, p.Requested)
		}
	}
}

// checkRoutes looks for the routes by which a router hands a peer's traffic to its gateway.
func (a *audit) checkRoutes(ctx context.Context, s *Source) error {
	if s.settings.Northbound == "" || len(s.cloud.services) == 0 {
		return nil
	}
	northbound := ovsdb.Remote{Endpoints: s.settings.Northbound, TLS: ovsdb.TLS(s.settings.NorthboundTLS)}
	routes, err := ovn.RouterRoutes(ctx, northbound, slices.Collect(maps.Keys(s.cloud.byRouter())))
	if err != nil {
		return fmt.Errorf("look for the routers' routes: %w", err)
	}
	for _, vpn := range intentOf(s.cloud, s.settings).VPNs {
		leadsHere := func(via netip.Addr) bool {
			return slices.ContainsFunc(vpn.Internal[0].Addresses, func(own netip.Prefix) bool { return own.Addr() == via })
		}
		for _, conn := range vpn.Connections {
			for _, peer := range conn.PeerCIDRs {
				if !slices.ContainsFunc(routes[vpn.Name], func(r ovn.Route) bool { return r.Prefix.Masked() == peer && leadsHere(r.Via) }) {
					a.add(vpn.Name, "in OVN the router has no route to %s through the VPN gateway, so that traffic misses the tunnel", peer)
				}
			}
		}
	}
	return nil
}
