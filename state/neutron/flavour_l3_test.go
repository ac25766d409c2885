package neutron

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/state/model"
)

func inRouter(address string, conns ...connection) model.Intent {
	c := cloudWith(conns...)
	c.services[0].ExternalV4, c.links = address, nil
	return intentOf(c, Settings{Backend: "strongswan", L3: true})
}

func TestWhatARouterCarriesAndWhatItBars(t *testing.T) {
	for changes, want := range map[string]struct{ refusal, barred string }{
		`"local_cidrs": ["fd00:1::/64"], "peer_cidrs": ["fd00:2::/64"]`: {"", "[]"},

		`"psk": ""`:                          {"the key is empty", "[{10.1.0.0/24 10.2.0.0/24}]"},
		`"psk": "", "admin_state_up": false`: {"", "[{10.1.0.0/24 10.2.0.0/24}]"},
		`"peer_address": "2001:db8::2"`:      {"the VPN service has no IPv6 address", "[{10.1.0.0/24 10.2.0.0/24}]"},
		`"peer_address": "192.0.2.1"`:        {"own address", "[{10.1.0.0/24 10.2.0.0/24}]"},
		// To bar this would cut the subnet off from its router.
		`"peer_cidrs": ["10.1.0.0/24"]`: {"both sides", "[]"},
	} {
		vpn := inRouter("192.0.2.1", usual(t, "a", changes)).VPNs[0]
		if !strings.Contains(fmt.Sprint(vpn.Refused), want.refusal) || (want.refusal == "") != (vpn.Refused == nil) || fmt.Sprint(vpn.Barred) != want.barred {
			t.Errorf("%s: refused %v, barred %v; want %v", changes, vpn.Refused, vpn.Barred, want)
		}
	}
}

func TestARouterWithNoAddressIsLeftAsItIs(t *testing.T) {
	if intent := inRouter("", usual(t, "a", "")); len(intent.VPNs) > 0 || !strings.Contains(intent.Unknown["vpn/router"], "no external address") {
		t.Errorf("the intent is %+v", intent)
	}
}

func TestAnEmptyAnswerIsDoubtedWhileARouterIsStillHere(t *testing.T) {
	f, w := newL3Flavour("host"), &watch{Source: &Source{}}
	after := func(events ...namespaceEvent) evidence {
		f.look(t.Context(), w, mail{namespaces: events})
		return f.evidence()
	}
	if after() != agrees {
		t.Error("a host that had no VPN doubts")
	}
	w.doubt.hosted = []string{"one", "two"}
	if after(namespaceEvent{"one", false}) != contradicts {
		t.Error("the second router would lose its firewall")
	}
	if after(namespaceEvent{"two", false}) != agrees {
		t.Error("the doubt outlasts the routers")
	}
}

func TestOnlyANamespaceThatTheLastAnswerDidNotForetellCostsAFetch(t *testing.T) {
	w := &watch{Source: &Source{cloud: cloudWith(usual(t, "a", ""))}}
	for event, fetches := range map[namespaceEvent]bool{
		{"router", true}: false, {"router", false}: true, {"another", true}: true, {"another", false}: false,
	} {
		f := newL3Flavour("host")
		if got := f.look(t.Context(), w, mail{namespaces: []namespaceEvent{event}}); got != fetches || (len(f.departed()) == 0) != event.made {
			t.Errorf("%+v: fetches %v, departed %v", event, got, f.departed())
		}
	}
}
