package gateway

import (
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/internal/netns"
)

// LocalAddress is our end of the path to a peer: the first external address of
// its family, or better one on its subnet. It is zero in someone else's
// namespace, where the routes decide, unless that is an L3 agent's.
func (g *Gateway) LocalAddress(peer netip.Addr) netip.Addr {
	if g.InRouter() {
		return g.routerAddress(peer)
	}
	var first netip.Addr
	for _, prefix := range g.External.Addresses {
		if prefix.Contains(peer) {
			return prefix.Addr()
		} else if !first.IsValid() && prefix.Addr().Is4() == peer.Is4() {
			first = prefix.Addr()
		}
	}
	return first
}

// KnownAs is the address that a peer knows us by, unless there is NAT. For the
// zero peer it is the gateway's main address. It is zero if there is none.
func (g *Gateway) KnownAs(peer netip.Addr) netip.Addr {
	if g.InRouter() {
		return g.routerAddress(peer)
	}
	if g.leased() {
		if source := g.routedSource(peer); source.IsValid() {
			return source
		}
	} else if peer.IsValid() {
		return g.LocalAddress(peer)
	}
	if i := slices.IndexFunc(g.facts.outer, func(own netip.Addr) bool { return !peer.IsValid() || own.Is4() == peer.Is4() }); i >= 0 {
		return g.facts.outer[i]
	}
	return netip.Addr{}
}

// routedSource asks the kernel which source it would give IKE. It sends nothing.
func (g *Gateway) routedSource(peer netip.Addr) (source netip.Addr) {
	if !peer.IsValid() {
		peer = netip.MustParseAddr("203.0.113.1") // Only a default route leads there.
	}
	// With no namespace or no route, there is no such source.
	_ = netns.Netlink(g.Netns(), func(h *netlink.Handle) error {
		routes, err := h.RouteGetWithOptions(peer.AsSlice(), &netlink.RouteGetOptions{Mark: OuterMark})
		if len(routes) > 0 {
			source, _ = netip.AddrFromSlice(routes[0].Src)
		}
		return err
	})
	return source.Unmap()
}
