package proxy

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

func TestEitherWindowRefusesAndRefusalsCount(t *testing.T) {
	limit := &model.RateLimit{
		IPv4: true,
		Base: model.RateWindow{Duration: 60 * time.Second, Requests: 6}, Burst: model.RateWindow{Duration: 10 * time.Second, Requests: 2},
	}
	a, from, start := newAccount(), netip.MustParseAddr("10.0.0.5"), time.Now()
	for i, c := range []struct {
		second   int
		admitted bool
	}{
		{0, true},
		{0, true},
		{1, false},  // the burst
		{11, false}, // most of the last period still counts
		{40, true},
		{40, true},
		{59, false}, // the base, with the two that were refused
		{115, true},
		{500, true},
		{500, true},
		{500, false},
	} {
		if got := a.admit(limit, from, start.Add(time.Duration(c.second)*time.Second)); got != c.admitted {
			t.Errorf("request %d, at second %d: admitted is %v", i, c.second, got)
		}
	}
}

func TestAGuestKeepsItsAccountWhenOthersComeAndGo(t *testing.T) {
	before := newRoster([]model.Guest{{Port: "a"}, {Port: "b"}}, nil)
	after := newRoster([]model.Guest{{Port: "a"}, {Port: "c"}}, before)
	if after.byPort["a"].account != before.byPort["a"].account || after.byPort["c"].account == before.byPort["b"].account {
		t.Error("the accounts have not followed their ports")
	}
}

func TestOverIPv6OnlyAGuestsLinkLocalAddressesCount(t *testing.T) {
	addresses := []netip.Addr{netip.MustParseAddr("fd00::5"), netip.MustParseAddr("fe80::5")}
	r := newRoster([]model.Guest{{Port: "a", MAC: net.HardwareAddr{0xfa, 0x16, 0x3e, 1, 2, 3}, Addresses: addresses}}, nil)
	for from, known := range map[string]bool{"fe80::f816:3eff:fe01:203": true, "fe80::5": true, "fe80::1:f816:3eff:fe01:203": false, "fd00::5": false} {
		if g, whyNot := r.identify(peer{address: netip.MustParseAddr(from)}); (g != nil) != known {
			t.Errorf("%s is %v: %s", from, g, whyNot)
		}
	}
}
