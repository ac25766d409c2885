package gateway

import (
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/state/model"
)

// espOverhead is the most that IPv6, UDP and ESP add to a packet, with a margin
// for a path that is a little narrower than our own link.
const espOverhead = 140

// flow is a pair of prefixes and the connection that carries it.
type flow struct {
	model.Pair
	conn model.Connection
}

// flows lists the pairs of every connection of one family, disabled ones too,
// and then those that are barred.
func (g *Gateway) flows(ipv6 bool) []flow {
	var flows []flow
	for _, conn := range g.Connections {
		for _, pair := range conn.Pairs() {
			if pair.Peer.Addr().Is6() == ipv6 {
				flows = append(flows, flow{pair, conn})
			}
		}
	}
	for _, pair := range g.Barred {
		if pair.Peer.Addr().Is6() == ipv6 {
			flows = append(flows, flow{Pair: pair})
		}
	}
	return flows
}

// localPrefixes is all that lies on our side: what the connections declare,
// and the subnets of the internal ports, ours or a router's.
func (g *Gateway) localPrefixes() []netip.Prefix {
	local := slices.Clone(g.facts.subnets)
	for _, conn := range g.Connections {
		local = append(local, conn.LocalCIDRs...)
	}
	for _, pair := range g.Barred {
		local = append(local, pair.Local)
	}
	for _, port := range g.Internal {
		for _, prefix := range port.Addresses {
			local = append(local, prefix.Masked())
		}
	}
	return sortedSet(local)
}

// linkScope is what should never cross a router, and so never a tunnel. IPv4's
// link-local prefix counts only where someone else may be using it.
func (g *Gateway) linkScope() []netip.Prefix {
	var prefixes []netip.Prefix
	if g.leased() {
		prefixes = append(prefixes, netip.MustParsePrefix("169.254.0.0/16"))
	}
	for _, text := range []string{"127.0.0.0/8", "224.0.0.0/4", "255.255.255.255/32", "::1/128", "fe80::/10", "ff00::/8"} {
		prefixes = append(prefixes, netip.MustParsePrefix(text))
	}
	return prefixes
}

// enclaves lists the prefixes that stay on our side although a peer prefix
// covers them. As in routing, the longer prefix wins: a peer prefix inside an
// enclave is the peer's again, and so is one that equals a local prefix.
func (g *Gateway) enclaves(ipv6 bool) []netip.Prefix {
	flows := g.flows(ipv6)
	return slices.DeleteFunc(sortedSet(append(g.localPrefixes(), g.linkScope()...)), func(p netip.Prefix) bool {
		return !slices.ContainsFunc(flows, func(f flow) bool { return inside(p, f.Peer) }) ||
			slices.ContainsFunc(flows, func(f flow) bool { return p == f.Peer })
	})
}

// inside reports whether inner is a proper part of outer.
func inside(inner, outer netip.Prefix) bool {
	return inner.Bits() > outer.Bits() && outer.Contains(inner.Addr())
}

// carriesOuter reports whether the flow's own IKE and ESP may match its pair.
// It goes by intent alone, so that a name server cannot change the firewall.
func (g *Gateway) carriesOuter(f flow) bool {
	peer := f.conn.Peer.Addr
	return (!peer.IsValid() || f.Peer.Contains(peer)) && slices.ContainsFunc(g.facts.outer, f.Local.Contains)
}

func sortedSet(prefixes []netip.Prefix) []netip.Prefix {
	slices.SortFunc(prefixes, netip.Prefix.Compare)
	return slices.Compact(prefixes)
}

// Bypass lists the traffic that IPsec policies must leave alone: from the local
// prefixes to the enclaves and back. A bypass outranks every other policy, so
// the peer prefixes inside an enclave are cut out of it.
func (g *Gateway) Bypass(ipv6 bool) (local, enclaves []netip.Prefix) {
	flows := g.flows(ipv6)
	for _, enclave := range g.enclaves(ipv6) {
		var holes []netip.Prefix
		for _, f := range flows {
			if inside(f.Peer, enclave) {
				holes = append(holes, f.Peer)
			}
		}
		enclaves = append(enclaves, without(enclave, holes)...)
	}
	for _, f := range flows {
		local = append(local, f.Local)
	}
	return sortedSet(local), sortedSet(enclaves)
}

// without returns the prefixes that cover all of p but the holes.
func without(p netip.Prefix, holes []netip.Prefix) []netip.Prefix {
	if slices.Contains(holes, p) {
		return nil
	} else if !slices.ContainsFunc(holes, p.Overlaps) {
		return []netip.Prefix{p}
	}
	upper := p.Addr().AsSlice()
	upper[p.Bits()/8] |= 0x80 >> (p.Bits() % 8)
	addr, _ := netip.AddrFromSlice(upper)
	return append(without(netip.PrefixFrom(p.Addr(), p.Bits()+1), holes), without(netip.PrefixFrom(addr, p.Bits()+1), holes)...)
}
