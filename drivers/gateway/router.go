package gateway

import (
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/iptables"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/nftables"
)

// compileInRouter is [Gateway.Compile] for a router of the L3 agent, which has
// the links and the forwarding. A standby is guarded too, since it begins to
// forward before we hear of a failover.
func (g *Gateway) compileInRouter(d *engine.Desired) (ready []engine.Dep) {
	d.AuditUnlessOurs()
	if g.amiss {
		role := engine.Key{Kind: "router", Name: g.Name} // Nothing lives there.
		d.Hold(role, engine.Waiting.Errorf("%s", g.Standby))
		d.Audit(role)
	}
	if g.homeless {
		return nil
	}
	d.Add(namespace.Lease{Netns: g.Netns()})
	guards := g.compileGuards(d)
	if exemption := g.exemption(); len(exemption.Paths) > 0 {
		d.Add(exemption)
		guards = append(guards, engine.After(exemption.Key()))
	}
	if g.Standby != "" {
		return nil
	}
	return slices.Concat(guards, g.compileRouting(d, guards))
}

// yielding makes a chain one that the L3 agent has no cause to touch. It would
// move a jump that is ahead of its own, and delete a rule that repeats another.
func yielding(c iptables.Chain) iptables.Chain {
	c.First, c.Last, c.Rules = false, true, distinct(c.Rules)
	return c
}

// routerAddress is the gateway address of the peer's family, and never a floating IP.
func (g *Gateway) routerAddress(peer netip.Addr) netip.Addr {
	if i := slices.IndexFunc(g.RouterAddresses, func(own netip.Addr) bool { return !peer.IsValid() || own.Is4() == peer.Is4() }); i >= 0 {
		return g.RouterAddresses[i]
	}
	return netip.Addr{}
}

// exemption keeps the pairs from the router's SNAT and floating IPs. It has the
// gateway's own address too, or IKE would leave from a random port.
func (g *Gateway) exemption() nftables.Exemption {
	e := nftables.Exemption{Netns: g.Netns()}
	for _, f := range g.flows(false) {
		e.Paths = append(e.Paths, nftables.Path{From: f.Local, To: f.Peer})
	}
	if own := g.routerAddress(netip.IPv4Unspecified()); own.IsValid() {
		e.Paths = append(e.Paths, nftables.Path{From: netip.PrefixFrom(own, 32), To: netip.PrefixFrom(netip.IPv4Unspecified(), 0)})
	}
	e.Paths = distinct(e.Paths)
	return e
}

// distinct keeps the first of equal values, and their order.
func distinct[T comparable](values []T) (firsts []T) {
	seen := map[T]bool{}
	for _, value := range values {
		if !seen[value] {
			seen[value], firsts = true, append(firsts, value)
		}
	}
	return firsts
}
