package nftables_test

import (
	"net/netip"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/nftables"
)

func TestMain(m *testing.M) { lab.Main(m) }

func kinds() []engine.Kind {
	return []engine.Kind{namespace.Kind(), namespace.LeaseKind(), nftables.Kind()}
}

func exempt(from, to string) nftables.Exemption {
	return nftables.Exemption{Paths: []nftables.Path{{From: netip.MustParsePrefix(from), To: netip.MustParsePrefix(to)}}}
}

func TestExemptionConforms(t *testing.T) {
	if !lab.Isolate(t, "nft") {
		return
	}
	conformance.Run(t, conformance.Case{
		Kinds: kinds(), Base: []engine.Resource{namespace.Lease{}},
		Resource: exempt("10.1.0.0/24", "10.2.0.0/23"), Changed: exempt("192.0.2.1/32", "0.0.0.0/0"),
		Twin: func(t *testing.T) func() string {
			lab.Sh(t, "nft 'add table ip plumbline; add chain ip plumbline theirs; add rule ip plumbline theirs accept'")
			return func() string { return lab.Sh(t, "nft list ruleset") }
		},
	})
}

func TestDriftIsRepaired(t *testing.T) {
	if !lab.Isolate(t, "nft") {
		return
	}
	want := []engine.Resource{namespace.Lease{}, exempt("10.1.0.0/24", "10.2.0.0/24")}
	conformance.Apply(t, kinds(), want...)
	made := lab.Sh(t, "nft list ruleset")
	for _, edit := range []string{
		"flush table ip plumbline",
		"add table ip plumbline { flags dormant; }",
		"insert rule ip plumbline keep-source accept",
		"add chain ip plumbline keep-source { policy drop; }",
		"add chain ip plumbline unfinished",
	} {
		lab.Sh(t, "nft '"+edit+"'")
		conformance.Apply(t, kinds(), want...)
		lab.Same(t, made, lab.Sh(t, "nft list ruleset"))
	}
}

func TestThousandsOfPathsFitOneTransaction(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	var many nftables.Exemption
	for i := range 2000 {
		to := netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(i >> 8), byte(i), 0}), 24)
		many.Paths = append(many.Paths, nftables.Path{From: netip.MustParsePrefix("172.16.0.0/12"), To: to})
	}
	conformance.Apply(t, kinds(), namespace.Lease{}, many)
	conformance.InSync(t, kinds(), namespace.Lease{}, many)
}

// The far end answers only the source that has not been translated. Each ping
// has the same id, and so belongs to the flow that began before the exemption.
func TestARunningFlowEscapesEitherBackEnd(t *testing.T) {
	for _, iptables := range []string{"iptables-nft", "iptables-legacy"} {
		t.Run(iptables, func(t *testing.T) {
			if !lab.Isolate(t, "ip", "ping", iptables) {
				return
			}
			lab.Sh(t, `ip netns add far; ip link add out up type veth peer eth0 netns far; ip -n far link set eth0 up
				ip address add 10.2.0.1/24 dev out; ip address add 10.1.0.1/32 dev out
				ip -n far address add 10.2.0.2/24 dev eth0; ip -n far address add 10.2.0.3/24 dev eth0; ip -n far route add 10.1.0.1 dev eth0
				ip netns exec far `+iptables+` -A INPUT ! -s 10.1.0.1 -j DROP
				`+iptables+` -t nat -A POSTROUTING -o out -j SNAT --to-source 10.2.0.1`)
			const ping = "ping -e 7 -c 1 -I 10.1.0.1 "
			lab.Shows(t, ping+"-W 0.2 10.2.0.2 || echo translated", "translated")
			conformance.Apply(t, kinds(), namespace.Lease{}, exempt("10.1.0.0/24", "10.2.0.2/32"))
			lab.Sh(t, ping+"10.2.0.2")
			lab.Shows(t, ping+"-W 0.2 10.2.0.3 || echo translated", "translated")
		})
	}
}
