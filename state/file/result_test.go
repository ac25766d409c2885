package file_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/state/model"
)

func TestAllFaultsComeAtOnceInFileOrder(t *testing.T) {
	_, err := load(`version: 1
vpns:
  z:
    external: {bridge: wan, addresses: [192.0.2.1/24], gateway: 198.51.100.1}
    connections:
      to-b: {peer_address: 192.0.2.2, psk: key, local_cidr: 10.1.0.0/24, peer_cidrs: [10.2.0.0/24, ten], mtu: 9}
bridges:
  lo: {}
`)
	want := `<stdin>:4:65: vpns.z.external.gateway: "198.51.100.1" is not on a subnet of this port
<stdin>:6:49: vpns.z.connections.to-b.local_cidr: unknown key "local_cidr"; did you mean "local_cidrs"?
<stdin>:6:100: vpns.z.connections.to-b.peer_cidrs[1]: "ten" is not a prefix such as 10.1.0.0/24 or fd00:1::/64
<stdin>:6:111: vpns.z.connections.to-b.mtu: 9 is too small: the least is 68
<stdin>:8:3: bridges.lo: the interface name "lo" is reserved by the kernel`
	if err == nil || err.Error() != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
}

func TestLongListsOfFaultsAreCut(t *testing.T) {
	text := top("bridges:")
	for index := range 60 {
		text += fmt.Sprintf("  b%d: %s\n", index, strings.Repeat("x", 1000))
	}
	_, err := load(text)
	if count := len(faultsOf(t, err)); count != 60 {
		t.Errorf("the error holds %d faults, want 60", count)
	}
	lines := strings.Split(err.Error(), "\n")
	if len(lines) != 51 || lines[50] != "and 10 more" || len(lines[0]) > 300 {
		t.Errorf("got:\n%v", err)
	}
}

func scopesOf(intent model.Intent) []string {
	var scopes []string
	if len(intent.Bridges) > 0 {
		scopes = append(scopes, model.HostScope)
	}
	for _, namespace := range intent.Namespaces {
		scopes = append(scopes, model.NamespaceScope(namespace.Name))
	}
	for _, vpn := range intent.VPNs {
		scopes = append(scopes, model.VPNScope(vpn.Name))
	}
	for _, lb := range intent.LoadBalancers {
		scopes = append(scopes, model.LoadBalancerScope(lb.ID))
	}
	return scopes
}

func TestFaultsInvalidateOnlyTheirScopes(t *testing.T) {
	sound := connection("ikepolicy: used") +
		"  b: {namespace: host}\nbridges: {wan: , lan: {}}\nnamespaces: {n: {}}\nikepolicies: {used: {}, spare: {}}\n"
	for _, c := range []struct{ old, new, valid, invalid string }{
		{"psk: 'key'", "psk: ''", "host namespace/n vpn/b", "vpn/a"},
		{"{n: {}", "{n: {prots: }", "host vpn/a vpn/b", "namespace/n"},
		{"{n: {}", "{n: {}, n: {}", "host vpn/a vpn/b", "namespace/n"},
		{"lan: {}", "lan: {ports: lo}", "namespace/n vpn/a vpn/b", "host"},
		{"used: {}", "used: {lifetime: 1}", "host namespace/n vpn/b", "vpn/a"},
		{"used: {}", "used: {}, used: {}", "host namespace/n vpn/b", "vpn/a"},
		{"spare: {}", "spare: {lifetime: 1}", "host namespace/n vpn/a vpn/b", ""},
		{"  b:", "  c: {namespace: host}\n  b:", "host namespace/n vpn/a", "vpn/b vpn/c"},
		{"version: 1", "version: 2", "", ""},
		{"namespaces:", "namespace:", "", ""},
		{"namespaces: {n: {}}", "namespaces:", "", ""},
		{"{n: {}}", "{n: {}", "", ""},
	} {
		t.Run(c.new, func(t *testing.T) {
			result, err := load(strings.Replace(sound, c.old, c.new, 1))
			if err == nil {
				t.Fatal("the file was accepted")
			}
			valid, invalid := strings.Join(scopesOf(result.Intent), " "), strings.Join(result.Invalid, " ")
			if valid != c.valid || invalid != c.invalid {
				t.Errorf("valid %q and invalid %q, want %q and %q; faults:\n%v", valid, invalid, c.valid, c.invalid, err)
			}
		})
	}
}
