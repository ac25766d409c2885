package keepalived_test

import (
	"net/netip"
	"testing"

	"github.com/plumbline/plumbline/drivers/keepalived"
)

func TestVRRPRefusesWhatKeepalivedWouldMisread(t *testing.T) {
	for name, spoil := range map[string]func(*keepalived.VRRP){
		"nothing":              nil,
		"a line end":           func(v *keepalived.VRRP) { v.Link = "vip\nnotify /bin/sh" },
		"a variable":           func(v *keepalived.VRRP) { v.Link = "$x" },
		"a zone":               func(v *keepalived.VRRP) { v.Peer = v.Peer.WithZone("x }") },
		"no peer":              func(v *keepalived.VRRP) { v.Peer = netip.Addr{} },
		"two families":         func(v *keepalived.VRRP) { v.Peer = netip.MustParseAddr("10.1.0.2") },
		"nothing to advertise": func(v *keepalived.VRRP) { v.Addresses[0] = netip.MustParsePrefix("10.1.0.100/24") },
	} {
		v := keepalived.VRRP{
			Link: "vip", Self: netip.MustParseAddr("fd00::1"), Peer: netip.MustParseAddr("fd00::2"),
			Addresses: []netip.Prefix{netip.MustParsePrefix("fd00::100/64")},
		}
		if spoil != nil {
			spoil(&v)
		}
		if _, err := v.Process("ns", "keepalived-1"); (err != nil) != (spoil != nil) {
			t.Errorf("with %s wrong: %v", name, err)
		}
	}
}
