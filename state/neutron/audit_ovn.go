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
)

func (f *ovnFlavour) audit(ctx context.Context, a *audit, c cloud) error {
	f.checkPlacement(a, c)
	return f.checkRoutes(ctx, a, c)
}

func (f *ovnFlavour) checkPlacement(a *audit, c cloud) {
	hosted, host := c.byRouter(), f.settings.Host
	elsewhere := func(router, other string) {
		if hosted[router] != nil && other != host {
			a.add(router, "the router's VPN is scheduled to this host, %s, but its ports are bound to %s", host, cmp.Or(other, "no host"))
		}
	}
	for _, p := range c.placements {
		for _, other := range p.PortHosts {
			elsewhere(p.RouterID, other)
		}
	}
	for _, p := range f.ports {
		if p.BoundTo != "" {
			elsewhere(p.Router, p.BoundTo)
		}
		if p.Requested != "" && !f.wantedHere(p) {
			elsewhere(p.Router, p.Requested)
		}
	}
}

// checkRoutes looks for the routes by which a router hands a peer's traffic to its gateway.
func (f *ovnFlavour) checkRoutes(ctx context.Context, a *audit, c cloud) error {
	if f.settings.Northbound == "" || len(c.services) == 0 {
		return nil
	}
	northbound := ovsdb.Remote{Endpoints: f.settings.Northbound, TLS: ovsdb.TLS(f.settings.NorthboundTLS)}
	routes, err := ovn.RouterRoutes(ctx, northbound, slices.Collect(maps.Keys(c.byRouter())))
	if err != nil {
		return fmt.Errorf("look for the routers' routes: %w", err)
	}
	for _, vpn := range intentOf(c, f.settings).VPNs {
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
