package file_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func onRouters(vpns ...string) string {
	return top("ovn: {northbound: 'tcp:a:1', southbound: 'tcp:a:2'}\nvpns:\n  " + strings.Join(vpns, "\n  "))
}

func routed(name, fields string) string {
	return name + ": {router: lr0, external: {switch: public, addresses: 192.0.2.1/24, gateway: 192.0.2.9}, " + fields + "}"
}

func carrying(peer, local, remote string) string {
	return fmt.Sprintf("connections: {c: {peer_address: %s, psk: k, local_cidrs: '%s', peer_cidrs: '%s'}}", peer, local, remote)
}

func TestRulesOfRouters(t *testing.T) {
	first := routed("a", carrying("192.0.2.2", "10.1.0.0/24", "10.2.0.0/24"))
	wantRefusals(t, []refusal{
		{top("vpns:\n  " + first), "a.router: a VPN with a router needs ovn.northbound"},
		{vpn("external: {switch: public, addresses: 192.0.2.1/24}"), "is only for the external port of a VPN with a router"},
		{namespace("ports: {eth0: {switch: public}}"), "is only for the external port of a VPN with a router"},
		{onRouters(routed("a", "masquerade: true")), "masquerade: cannot be used with router"},
		{onRouters(strings.Replace(first, "lr0", "a/b", 1)), `"a/b" is not a valid name`},
		{onRouters(first, routed("b", "chassis: gw1")), `b.chassis: differs from that of VPN "a"`},
		{onRouters(first, "b: {router: lr0, external: {switch: public, addresses: 192.0.2.5/24}}"), `b.external: differs from that of VPN "a"`},
		{onRouters(first, strings.Replace(routed("b", ""), "lr0", "lr1", 1)), `"192.0.2.1" is the address of VPN "a" on the same switch`},
		{onRouters(first, routed("b", carrying("192.0.2.3", "10.1.0.0/24", "10.2.0.0/24"))), "already carries 10.1.0.0/24 to 10.2.0.0/24"},
		{onRouters(routed("a", carrying("192.0.2.2", "0.0.0.0/0", "10.2.0.0/24"))), `"0.0.0.0/0" already has a route`},
		{
			onRouters(strings.Replace(first, "{c:", "{b.c:", 1), routed("b", carrying("192.0.2.3", "10.1.0.0/24", "10.3.0.0/24"))),
			`two connections named "b.c"`,
		},
	})
}

func TestVPNsOfARouterShareOneGateway(t *testing.T) {
	first := routed("a", carrying("192.0.2.2", "10.1.0.0/24", "10.2.0.0/24"))
	result, err := load(onRouters(first, routed("b", carrying("192.0.2.3", "fd00:1::/64", "fd00:2::/64"))))
	must(t, err)
	gateways := result.Intent.RouterGateways()
	g := gateways[0]
	got := fmt.Sprintln(len(gateways), g.Name, g.Connections[0].Name, g.Connections[1].Name, g.External.OVNPort, g.Internal[0].Addresses, g.Routes)
	want := "1 a b.c c vpn-gw-lr0 [169.254.0.2/28 fd70:6c75:6d62::2/64] [{fd00:1::/64 fd70:6c75:6d62::1} {10.1.0.0/24 169.254.0.1}]\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}

	// Without the invalid one, the gateway would be rebuilt under the other's name.
	result, _ = load(onRouters(routed("a", "colour: x"), routed("b", "")))
	if len(result.Intent.VPNs) > 0 || !slices.Equal(result.Invalid, []string{"vpn/a", "vpn/b"}) {
		t.Errorf("valid: %v; invalid: %v", result.Intent.VPNs, result.Invalid)
	}
}
