package model

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
)

// Transit is one family's addresses on the network between a router and its gateway.
type Transit struct{ Router, Gateway netip.Prefix }

// TransitFor returns the transit network of an address's family. That of IPv4
// is Neutron's. A route can name no link, so that of IPv6 is not link-local.
func TransitFor(addr netip.Addr) Transit {
	if addr.Is4() {
		return Transit{netip.MustParsePrefix("169.254.0.1/28"), netip.MustParsePrefix("169.254.0.2/28")}
	}
	return Transit{netip.MustParsePrefix("fd70:6c75:6d62::1/64"), netip.MustParsePrefix("fd70:6c75:6d62::2/64")}
}

// ByRouter groups the VPNs that name a router.
func (i Intent) ByRouter() map[string][]VPN {
	byRouter := map[string][]VPN{}
	for _, vpn := range i.VPNs {
		if vpn.Router != "" {
			byRouter[vpn.Router] = append(byRouter[vpn.Router], vpn)
		}
	}
	return byRouter
}

// RouterGateways returns the one gateway of each router, in the order of the routers.
func (i Intent) RouterGateways() []VPN {
	var gateways []VPN
	byRouter := i.ByRouter()
	for _, router := range slices.Sorted(maps.Keys(byRouter)) {
		gateways = append(gateways, gatewayOf(byRouter[router]))
	}
	return gateways
}

// gatewayOf plugs the first of a router's VPNs into OVN, and gives it the
// others' connections as VPN.CONNECTION.
func gatewayOf(vpns []VPN) VPN {
	g := vpns[0]
	g.Connections = slices.Clone(g.Connections)
	for _, vpn := range vpns[1:] {
		for _, conn := range vpn.Connections {
			conn.Name = vpn.Name + "." + conn.Name
			g.Connections = append(g.Connections, conn)
		}
	}
	slices.SortStableFunc(g.Connections, func(a, b Connection) int { return cmp.Compare(a.Name, b.Name) })

	g.External.OVNPort = "vpn-gw-" + g.Router
	if g.External.MAC == nil {
		g.External.MAC = StableMAC(g.External.OVNPort, g.External.Addresses)
	}
	transit := Port{
		Name: "internal", Switch: "vpn-transit-network-" + g.Router, OVNPort: "vpn-ns-" + g.Router, MTU: g.External.MTU,
		Addresses: []netip.Prefix{TransitFor(netip.IPv4Unspecified()).Gateway},
	}
	transit.MAC = StableMAC(transit.OVNPort, nil)

	g.Routes = slices.Clone(g.Routes)
	for _, conn := range g.Connections {
		for _, local := range conn.LocalCIDRs {
			network := TransitFor(local.Addr())
			if !slices.Contains(transit.Addresses, network.Gateway) {
				transit.Addresses = append(transit.Addresses, network.Gateway)
			}
			if back := (Route{To: local, Via: network.Router.Addr()}); !slices.Contains(g.Routes, back) {
				g.Routes = append(g.Routes, back)
			}
		}
	}
	g.Internal, g.TunnelsOnly = []Port{transit}, true
	return g
}

// PeerPrefixes includes those of disabled connections, whose traffic is to be dropped.
func (v VPN) PeerPrefixes() []netip.Prefix {
	var peers []netip.Prefix
	for _, conn := range v.Connections {
		peers = append(peers, conn.PeerCIDRs...)
	}
	slices.SortFunc(peers, netip.Prefix.Compare)
	return slices.Compact(peers)
}

// StableMAC is the same wherever and whenever a port is built, so that
// neighbours' caches stay right.
func StableMAC(port string, addresses []netip.Prefix) net.HardwareAddr {
	sum := sha256.Sum256(fmt.Append(nil, port, slices.SortedFunc(slices.Values(addresses), netip.Prefix.Compare)))
	return append(net.HardwareAddr{0x02}, sum[:5]...) // locally administered, unicast
}
