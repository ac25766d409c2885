package gateway

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/address"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/route"
	"github.com/plumbline/plumbline/resources/rule"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// Table holds the routes to the peers' prefixes.
	Table = 5220
	// OuterMark is on IKE and ESP packets, which must not take those routes.
	OuterMark = 0x1c

	tablePriority = 219
	outerPriority = tablePriority - 1

	// sinkName is a bridge without ports. Under the kernel's ESP the routes
	// point at it, so that a packet which no policy takes goes nowhere.
	sinkName = "plumbline0"
)

// compileRouting adds the routes into the tunnels, and returns what a
// connection must wait for.
func (g *Gateway) compileRouting(d *engine.Desired, guards []engine.Dep) (ready []engine.Dep) {
	anchors := g.anchors()
	if len(anchors) > 0 || g.dataplane.TUN == "" {
		d.Add(link.Link{Netns: g.Netns(), Name: sinkName, Type: link.Bridge, MTU: max(g.facts.mtu, ethernetMTU)}, guards...)
	}
	for _, anchor := range anchors {
		d.Add(anchor)
		ready = append(ready, engine.After(anchor.Key()))
	}
	for _, ipv6 := range []bool{false, true} {
		flows := slices.DeleteFunc(g.flows(ipv6), func(f flow) bool { return f.conn.IPsec.Transport })
		var routes []engine.Dep
		detours := sortedSet(append(g.enclaves(ipv6), g.swallowedPeers(flows)...))
		for _, enclave := range detours {
			throw := route.Route{Netns: g.Netns(), Table: Table, To: enclave, Throw: true}
			d.Add(throw)
			routes = append(routes, engine.After(throw.Key()))
		}
		for _, r := range g.peerRoutes(flows) {
			if !slices.Contains(detours, r.To) {
				d.Add(r, slices.Concat(routes, g.routeNeeds(r))...)
			}
		}
		for _, r := range g.rules(ipv6, flows) {
			d.Add(r, routes...)
		}
	}
	return ready
}

// swallowedPeers lists the peers to which unmarked IKE and ESP would take the
// route into a tunnel. Other traffic to them is still for the policies to take,
// or the firewall to drop.
func (g *Gateway) swallowedPeers(flows []flow) (peers []netip.Prefix) {
	for _, conn := range g.Connections {
		peer := conn.Peer.Addr
		swallows := func(f flow) bool {
			return f.Peer.Contains(peer) && slices.ContainsFunc(g.facts.outer, f.Local.Contains)
		}
		if g.dataplane.Unmarked && slices.ContainsFunc(flows, swallows) {
			peers = append(peers, netip.PrefixFrom(peer, peer.BitLen()))
		}
	}
	return peers
}

func (g *Gateway) peerRoutes(flows []flow) []route.Route {
	var routes []route.Route
	for _, f := range flows {
		i := slices.IndexFunc(routes, func(r route.Route) bool { return r.To == f.Peer })
		if i < 0 {
			i, routes = len(routes), append(routes, route.Route{Netns: g.Netns(), Table: Table, To: f.Peer, Link: cmp.Or(g.dataplane.TUN, sinkName)})
		}
		r := &routes[i]
		if own := slices.IndexFunc(g.facts.addresses, f.Local.Contains); own >= 0 && !r.Source.IsValid() {
			r.Source = g.facts.addresses[own] // The gateway's own traffic then takes the tunnel too.
		}
		if limit := cmp.Or(r.MTU, g.dataplane.TUNMTU); f.conn.MTU > 0 && (limit == 0 || f.conn.MTU < limit) {
			r.MTU = f.conn.MTU
		}
	}
	return routes
}

func (g *Gateway) routeNeeds(r route.Route) []engine.Dep {
	var deps []engine.Dep
	if g.dataplane.TUN != "" {
		deps = append(deps, engine.On(g.dataplane.Daemon))
	} else if g.InRouter() { // They could divert the IKE of a stock daemon that has not been adopted.
		deps = append(deps, engine.After(g.dataplane.Daemon))
	}
	for _, port := range append(slices.Clip(g.Internal), g.External) {
		for _, prefix := range port.Addresses {
			if prefix.Addr() == r.Source {
				deps = append(deps, engine.After(address.Key(g.Netns(), port.Name, prefix)))
			}
		}
	}
	return deps
}

// rules sends all traffic through the table, unless a peer prefix is so wide
// that it would take the namespace's other traffic along, or the namespace is a
// router with other subnets. Then only what comes from a local prefix goes there.
func (g *Gateway) rules(ipv6 bool, flows []flow) []rule.Rule {
	if len(flows) == 0 {
		return nil
	}
	lookup := rule.Rule{Netns: g.Netns(), IPv6: ipv6, Priority: tablePriority, Table: Table}
	rules := []rule.Rule{{Netns: g.Netns(), IPv6: ipv6, Priority: outerPriority, Mark: OuterMark}}
	covered := func(addr netip.Addr) bool {
		return slices.ContainsFunc(flows, func(f flow) bool { return f.Peer.Contains(addr) })
	}
	wide := len(g.enclaves(ipv6)) > 0 || slices.ContainsFunc(g.facts.outer, covered) ||
		slices.ContainsFunc(g.Connections, func(c model.Connection) bool { return covered(c.Peer.Addr) })
	if !wide && !g.InRouter() {
		return []rule.Rule{lookup}
	}
	for _, f := range flows {
		if lookup.From = f.Local; f.Local.Bits() == 0 {
			lookup.From = netip.Prefix{}
		}
		if !slices.Contains(rules, lookup) {
			rules = append(rules, lookup)
		}
	}
	return rules
}

// anchors gives the namespace an address in each local prefix where it has
// none, since charon 5.9 drops a userspace SA otherwise. The prefix's own
// network address is one that no host uses, unless the prefix is tiny.
func (g *Gateway) anchors() []address.Address {
	if g.dataplane.TUN == "" {
		return nil
	}
	var anchors []address.Address
	for _, f := range slices.Concat(g.flows(false), g.flows(true)) {
		addr := f.Local.Addr()
		anchor := address.Address{Netns: g.Netns(), Link: sinkName, Prefix: netip.PrefixFrom(addr, addr.BitLen())}
		if f.Local.Bits() < addr.BitLen()-1 && addr.IsGlobalUnicast() &&
			!slices.ContainsFunc(g.facts.addresses, f.Local.Contains) && !slices.Contains(anchors, anchor) {
			anchors = append(anchors, anchor)
		}
	}
	return anchors
}
