package gateway

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/state/model"
)

func prefixes(text string) []netip.Prefix {
	var all []netip.Prefix
	for word := range strings.FieldsSeq(text) {
		all = append(all, netip.MustParsePrefix(word))
	}
	return all
}

func TestWithout(t *testing.T) {
	for _, c := range []struct{ whole, holes, want string }{
		{"10.0.0.0/8", "", "10.0.0.0/8"},
		{"10.0.0.0/8", "10.0.0.0/8", ""},
		{"10.0.0.0/22", "10.0.2.0/24", "10.0.0.0/23 10.0.3.0/24"},
		{"10.0.0.0/22", "10.0.0.0/23 10.0.1.0/24 10.0.3.0/24", "10.0.2.0/24"},
		{"10.0.0.0/30", "10.0.0.3/32", "10.0.0.0/31 10.0.0.2/32"},
		{"::/0", "8000::/2", "::/1 c000::/2"},
	} {
		if got := without(netip.MustParsePrefix(c.whole), prefixes(c.holes)); !slices.Equal(got, prefixes(c.want)) {
			t.Errorf("%s without %s is %v, want %s", c.whole, c.holes, got, c.want)
		}
	}
}

func TestBypass(t *testing.T) {
	for name, c := range map[string]struct {
		connections [][2]string // local and peer prefixes
		want        string
	}{
		"disjoint prefixes":         {[][2]string{{"10.1.0.0/24", "10.2.0.0/24"}}, ""},
		"a spoke":                   {[][2]string{{"10.1.0.0/24", "10.0.0.0/8"}}, "10.1.0.0/24"},
		"a hub":                     {[][2]string{{"10.0.0.0/8", "10.2.0.0/24"}}, ""},
		"a spoke's prefix at a hub": {[][2]string{{"10.3.0.0/24", "10.0.0.0/8"}, {"172.16.0.0/24", "10.3.0.0/24"}}, ""},
		"a peer inside an enclave":  {[][2]string{{"10.1.0.0/23", "10.0.0.0/8"}, {"10.1.0.0/23", "10.1.1.0/24"}}, "10.1.0.0/24"},
		"everything":                {[][2]string{{"10.1.0.0/24", "0.0.0.0/0"}}, "10.1.0.0/24 127.0.0.0/8 224.0.0.0/4 255.255.255.255/32"},
	} {
		var g Gateway
		for _, conn := range c.connections {
			g.Connections = append(g.Connections, model.Connection{LocalCIDRs: prefixes(conn[0]), PeerCIDRs: prefixes(conn[1])})
		}
		if _, got := g.Bypass(false); !slices.Equal(got, prefixes(c.want)) {
			t.Errorf("%s: the bypass is for %v, want %s", name, got, c.want)
		}
	}
}

func TestErrorAboutPacketTo(t *testing.T) {
	for prefix, want := range map[string]string{
		"10.1.0.0/23":       `-p icmp -m u32 --u32 "0x0>>0x16&0x3c@0x0>>0x18=0x3:0x5,0xb:0xc&&0x0>>0x16&0x3c@0x18&0xfffffe00=0xa010000"`,
		"fd00:1:200::/40":   `-p ipv6-icmp -m u32 --u32 "0x28>>0x18=0x1:0x4&&0x48&0xffffffff=0xfd000001&&0x4c&0xff000000=0x2000000"`,
		"2001:db8:0:0::/32": `-p ipv6-icmp -m u32 --u32 "0x28>>0x18=0x1:0x4&&0x48&0xffffffff=0x20010db8"`,
	} {
		if got := errorAboutPacketTo(netip.MustParsePrefix(prefix)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", prefix, got, want)
		}
	}
}

func TestLocalAddress(t *testing.T) {
	var g Gateway
	g.External.Addresses = prefixes("192.0.2.1/24 2001:db8::1/64 198.51.100.1/24")
	for peer, want := range map[string]string{"203.0.113.9": "192.0.2.1", "198.51.100.9": "198.51.100.1", "2001:db8:9::9": "2001:db8::1"} {
		if got := fmt.Sprint(g.LocalAddress(netip.MustParseAddr(peer))); got != want {
			t.Errorf("%s is called from %s, want %s", peer, got, want)
		}
	}
}
