package gateway

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/resources/iptables"
)

// firewall returns the gateway's tables. The filter accepts nothing: what
// passes it is still subject to the host's own firewall. Rules are written as
// iptables-save prints them, which spares a translation.
func (g *Gateway) firewall() []iptables.Table {
	var tables []iptables.Table
	for _, ipv6 := range []bool{false, true} {
		add := func(name string, chains ...iptables.Chain) {
			if chains = slices.DeleteFunc(chains, func(c iptables.Chain) bool { return len(c.Rules) == 0 }); len(chains) > 0 {
				tables = append(tables, iptables.Table{Netns: g.Netns(), IPv6: ipv6, Name: name, Chains: chains})
			}
		}
		// The two directions are separate chains, since a packet that a hub
		// passes from one tunnel to another must satisfy both.
		in := iptables.Chain{Name: "in", From: []string{"FORWARD", "INPUT"}, First: true, Rules: g.guard(ipv6, inbound)}
		out := iptables.Chain{Name: "out", From: []string{"FORWARD", "OUTPUT"}, First: true, Rules: g.guard(ipv6, outbound)}
		spoof := iptables.Chain{Name: "spoof", From: []string{"PREROUTING"}, First: true, Rules: g.antiSpoofing(ipv6)}
		if g.InRouter() {
			// The L3 agent accepts nothing in these tables, so last place is as good as first.
			add("mangle", yielding(in), yielding(out), yielding(g.scopeChain(ipv6)))
			add("raw", yielding(spoof))
			continue
		}
		add("filter", in, out, iptables.Chain{Name: "transit", From: []string{"FORWARD"}, First: true, Rules: g.noTransit()})
		add("raw", spoof)
		add("nat", iptables.Chain{Name: "nat", From: []string{"POSTROUTING"}, First: true, Rules: g.nat(ipv6)})
	}
	return tables
}

type direction bool

const (
	inbound  direction = true
	outbound direction = false
)

// rule matches packets between a local and a remote prefix. The zero prefix
// and /0 match all.
func (dir direction) rule(local, remote netip.Prefix, rest string) string {
	source, destination := local, remote
	if dir == inbound {
		source, destination = remote, local
	}
	var words []string
	if source.Bits() > 0 {
		words = append(words, "-s", source.String())
	}
	if destination.Bits() > 0 {
		words = append(words, "-d", destination.String())
	}
	return strings.Join(append(words, rest), " ")
}

// ours matches packets whose local end is the gateway itself.
func (dir direction) ours() string {
	if dir == inbound {
		return "-m addrtype --dst-type LOCAL"
	}
	return "-m addrtype --src-type LOCAL"
}

// guard drops what matches a pair and is not encrypted. Rules go by the length
// of their remote prefix, so that the longest decides.
func (g *Gateway) guard(ipv6 bool, dir direction) []string {
	type block struct {
		remote netip.Prefix
		rules  []string
	}
	var blocks []block
	for _, f := range g.flows(ipv6) {
		rules := []string{
			dir.rule(f.Local, f.Peer, fmt.Sprint("-p tcp -m tcp --tcp-flags SYN,RST SYN -j TCPMSS --set-mss ", g.mss(f))),
			dir.rule(f.Local, f.Peer, g.inClear(dir)+" -j DROP"),
		}
		if dir == outbound && f.Local.Bits() > 0 {
			// An error quotes the decrypted packet, and may come from any address.
			matches := []string{errorAboutPacketTo(f.Local), g.inClear(dir)}
			if g.dataplane.TUN != "" {
				slices.Reverse(matches) // iptables-save puts interfaces first.
			}
			rules = append(rules, dir.rule(netip.Prefix{}, f.Peer, strings.Join(matches, " ")+" -j DROP"))
		}
		blocks = append(blocks, block{f.Peer, rules})
	}
	if len(blocks) == 0 {
		return nil
	}
	for _, enclave := range g.enclaves(ipv6) {
		pass := "-j RETURN"
		if slices.Contains(g.linkScope(), enclave) {
			pass = dir.ours() + " " + pass // Linux would forward 169.254.0.0/16 like any other prefix.
		}
		blocks = append(blocks, block{enclave, []string{dir.rule(netip.Prefix{}, enclave, pass)}})
	}
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(b.remote.Bits(), a.remote.Bits()) })

	rules := g.exemptions(ipv6, dir)
	if dir == outbound {
		rules = append(rules, g.strays(ipv6)...)
	}
	for _, b := range blocks {
		rules = append(rules, b.rules...)
	}
	return rules
}

// noTransit keeps a gateway that serves only its tunnels from being a router
// too, for a neighbour outside or for a route that has outlived its connection.
func (g *Gateway) noTransit() []string {
	in, out := "-i "+g.External.Name, "-o "+g.External.Name
	switch {
	case !g.TunnelsOnly:
		return nil
	case g.dataplane.TUN == "":
		in, out = in+" "+g.inClear(inbound), out+" "+g.inClear(outbound)
	}
	return []string{in + " -j DROP", out + " -j DROP"}
}

// strays drops what was decrypted for our side and would follow the default
// route out again, as it does while an internal port or its address is missing.
func (g *Gateway) strays(ipv6 bool) []string {
	external, behind := g.sides(ipv6)
	drop := "-o " + external + " -j DROP"
	if g.dataplane.TUN == "" {
		drop = "-o " + external + " " + g.inClear(outbound) + " -j DROP"
	}
	var rules []string
	for _, f := range g.flows(ipv6) {
		for _, prefix := range behind {
			if rule := inbound.rule(prefix, f.Peer, drop); prefix.Overlaps(f.Local) && !slices.Contains(rules, rule) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// sides names the external port, and lists the prefixes that are known to lie behind the others.
func (g *Gateway) sides(ipv6 bool) (external string, behind []netip.Prefix) {
	if g.InRouter() { // Neutron takes only the router's own subnets as local, but that includes the external one.
		for _, f := range g.flows(ipv6) {
			if !slices.ContainsFunc(g.RouterAddresses, f.Local.Contains) {
				behind = append(behind, f.Local)
			}
		}
		return routersExternalPort, sortedSet(behind)
	}
	for _, port := range g.Internal {
		for _, own := range port.Addresses {
			behind = append(behind, own.Masked())
			for _, r := range g.Routes {
				if own.Contains(r.Via) && r.To.Bits() > 0 {
					behind = append(behind, r.To)
				}
			}
		}
	}
	return g.External.Name, behind
}

func (g *Gateway) inClear(dir direction) string {
	switch tun := g.dataplane.TUN; {
	case tun != "" && dir == inbound:
		return "! -i " + tun
	case tun != "":
		return "! -o " + tun
	case dir == inbound:
		return "-m policy --dir in --pol none"
	}
	return "-m policy --dir out --pol none"
}

func (g *Gateway) mss(f flow) int {
	mtu := g.facts.mtu - espOverhead
	for _, limit := range []int{f.conn.MTU, g.dataplane.TUNMTU} {
		if limit > 0 {
			mtu = min(mtu, limit)
		}
	}
	if f.Peer.Addr().Is6() {
		return max(mtu, 1280) - 60
	}
	return max(mtu, 88) - 40
}

// exemptions passes what only looks like a pair's traffic: frames that cross a
// bridge without being routed, and the tunnel's own packets.
func (g *Gateway) exemptions(ipv6 bool, dir direction) []string {
	var rules []string
	if g.facts.bridgesFiltered {
		rules = append(rules, "-m physdev --physdev-is-bridged -j RETURN")
	}
	ports := "--sports"
	if dir == inbound {
		ports = "--dports"
	}
	protocols := []string{"-p udp -m multiport " + ports + " 500,4500", "-p esp", "-p ah"}
	if ipv6 {
		protocols = append(protocols, "-p ipv6-icmp -m icmp6 --icmpv6-type 135", "-p ipv6-icmp -m icmp6 --icmpv6-type 136")
	}
	for _, f := range g.flows(ipv6) {
		if !g.carriesOuter(f) {
			continue
		}
		peer := f.Peer
		if addr := f.conn.Peer.Addr; addr.IsValid() {
			peer = netip.PrefixFrom(addr, addr.BitLen())
		}
		for _, protocol := range protocols {
			if rule := dir.rule(f.Local, peer, protocol+" "+dir.ours()+" -j RETURN"); !slices.Contains(rules, rule) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// antiSpoofing keeps an outsider from passing the guard with an enclave's address.
func (g *Gateway) antiSpoofing(ipv6 bool) []string {
	var rules []string
	for _, enclave := range g.enclaves(ipv6) {
		if slices.Contains(g.linkScope(), enclave) && enclave.Addr().Is6() {
			continue // Each link has these, and no router forwards them.
		}
		rules = append(rules, fmt.Sprintf("-s %s -m rpfilter --invert -j DROP", enclave))
	}
	if len(rules) == 0 {
		return nil
	}
	// A peer prefix may lie inside an enclave, and what is decrypted has
	// proved its source. So has what the gateway sends to itself.
	passed := []string{"-i lo -j RETURN", "-m policy --dir in --pol ipsec -j RETURN"}
	if g.dataplane.TUN != "" {
		passed = passed[:1]
	}
	return append(passed, rules...)
}

// nat keeps the pairs out of masquerading, ours or that of the namespace's owner.
func (g *Gateway) nat(ipv6 bool) []string {
	masquerade := g.Masquerade && slices.ContainsFunc(g.facts.outer, func(a netip.Addr) bool { return a.Is6() == ipv6 })
	if !masquerade && !g.leased() {
		return nil
	}
	var rules []string
	for _, f := range g.flows(ipv6) {
		rules = append(rules, outbound.rule(f.Local, f.Peer, "-j ACCEPT"))
		if g.leased() {
			rules = append(rules, inbound.rule(f.Local, f.Peer, "-j ACCEPT"))
		}
	}
	if masquerade {
		rules = append(rules, "-o "+g.External.Name+" -m addrtype ! --src-type LOCAL -j MASQUERADE")
	}
	return rules
}
