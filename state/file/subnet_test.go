package file_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

const (
	subnetID  = "3f0b7c1e-5a44-4c0e-9d11-0a0000000001"
	otherID   = "3f0b7c1e-5a44-4c0e-9d11-0a0000000002"
	oneSubnet = "subnets:\n  a: {id: " + subnetID + ", bridge: lan, cidr: 10.1.0.0/24, allocation: 10.1.0.100-10.1.0.199}"
)

func loadForAPI(text string) (file.Result, error) {
	return file.Load("-", file.Options{Stdin: strings.NewReader(top(text)), Reader: file.APIReader})
}

func TestSubnets(t *testing.T) {
	result, err := loadForAPI(oneSubnet + "\n  b: {id: " + strings.ToUpper(otherID) +
		", bridge: lan, cidr: 'fd00::/64', allocation: ['fd00::10 - fd00::1f', 'fd00::99'], gateway: 'fd00::1', mtu: 1400, routes: {to: 'fd01::/64', via: 'fd00::2'}}")
	must(t, err)
	addr, subnets := netip.MustParseAddr, result.Intent.Subnets
	want := model.Subnet{
		Name: "b", ID: otherID, NetworkID: subnets[0].NetworkID, Bridge: "lan", CIDR: netip.MustParsePrefix("fd00::/64"), Gateway: addr("fd00::1"), MTU: 1400,
		Allocation: []model.AddressRange{{First: addr("fd00::10"), Last: addr("fd00::1f")}, {First: addr("fd00::99"), Last: addr("fd00::99")}},
		Routes:     []model.Route{{To: netip.MustParsePrefix("fd01::/64"), Via: addr("fd00::2")}},
	}
	if d := diff(want, subnets[1]); d != "" || want.NetworkID == "" {
		t.Error(d)
	}
}

func TestSubnetRefusals(t *testing.T) {
	edit := func(old, instead string) string { return strings.Replace(oneSubnet, old, instead, 1) }
	second := func(fields string) string {
		return oneSubnet + "\n  b: {cidr: 10.1.0.0/25, allocation: 10.1.0.9, " + fields + "}"
	}
	for _, c := range []refusal{
		{"vpns: {}", "the input has no subnets"},
		{oneSubnet + "\nloadbalancers: {web: {vip: {bridge: lan, address: 10.1.0.9/24}}}", "loadbalancers: cannot stand beside subnets"},
		{edit(subnetID, "lan"), `a.id: "lan" is not a UUID`},
		{edit("bridge: lan, ", ""), "needs a bridge, or a logical switch"},
		{edit("bridge", "switch"), "needs ovn.northbound"},
		{edit("lan,", "lan, switch: lan,"), "not both"},
		{edit("0.0/24", "0.1/24"), "has host bits set"},
		{edit(", allocation: 10.1.0.100-10.1.0.199", ""), "a.allocation: is required"},
		{edit("10.1.0.100-10.1.0.199", "[]"), "needs the addresses"},
		{edit("-10.1.0.199", "-199"), "is not a range such as"},
		{edit("0.199", "0.255"), "is not within"},
		{edit("10.1.0.199", "fd00::1"), "is not within"},
		{edit("0.199", "0.99"), "ends before it begins"},
		{edit("lan,", "lan, gateway: 10.1.0.150,"), "includes the gateway"},
		{edit("lan,", "lan, gateway: 10.2.0.1,"), "is not in 10.1.0.0/24"},
		{edit("lan,", "lan, routes: {to: default, via: 10.1.0.1},"), "is the subnet's gateway"},
		{edit("lan,", "lan, routes: {to: 10.9.0.0/16, via: 10.2.0.1},"), "is not in 10.1.0.0/24"},
		{second("bridge: other, id: " + subnetID), `is the id of subnet "a" too`},
		{second("bridge: lan, id: " + otherID), `overlaps subnet "a"`},
		{strings.ReplaceAll(second("bridge: other, id: "+otherID), "cidr", "network_id: "+otherID+", cidr"), "the same network_id exactly if"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := loadForAPI(c.text)
			wantOneFault(t, err, c.want)
		})
	}
}
