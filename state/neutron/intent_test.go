package neutron

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

// usual is a connection with the API's defaults, changed by a JSON object.
func usual(t testing.TB, id, changes string) connection {
	t.Helper()
	policy := suite{Cipher: "aes-128", Hash: "sha1", Group: "group5", Lifetime: 3600, Units: "seconds"}
	conn := connection{
		ID: id, Status: pendingCreate, AdminStateUp: true, ExternalIP: "192.0.2.1", PeerAddress: "192.0.2.2", PeerID: "192.0.2.2",
		PSK: secret.New("key"), LocalCIDRs: []string{"10.1.0.0/24"}, PeerCIDRs: []string{"10.2.0.0/24"}, MTU: 1500,
		Initiator: "bi-directional", DPDAction: "hold", DPDInterval: 30, DPDTimeout: 120,
		IKEPolicy: ikePolicy{policy, "v1", "main"}, IPsecPolicy: ipsecPolicy{policy, "esp", "tunnel"},
	}
	if err := json.Unmarshal([]byte("{"+changes+"}"), &conn); err != nil {
		t.Fatal(err)
	}
	return conn
}

func cloudWith(conns ...connection) cloud {
	links := routerLinks{
		Gateway:       port{"0123456789abcdef", "fa:16:3e:00:00:01", []fixedIP{{"public", "192.0.2.1"}}},
		Transit:       port{"fedcba9876543210", "fa:16:3e:00:00:02", []fixedIP{{"transit", "169.254.0.2"}}},
		RouterAddress: "169.254.0.1", subnets: map[string]subnet{"public": {"192.0.2.0/24", "192.0.2.254"}},
	}
	links.ExternalNetwork.MTU = 1450
	return cloud{
		services: []service{{ID: "service", RouterID: "router", AdminStateUp: true, Status: pendingCreate, Connections: conns}},
		links:    map[string]routerLinks{"router": links},
	}
}

func vpnWith(conns ...connection) model.VPN {
	return intentOf(cloudWith(conns...), Settings{Backend: "strongswan", IntegrationBridge: "br-int"}).VPNs[0]
}

func TestAGatewayIsPluggedInAsTheStockAgentsIs(t *testing.T) {
	vpn := vpnWith(usual(t, "a", ""))
	got := fmt.Sprintln(vpn.Netns(), vpn.External.Name, vpn.External.SwitchName, vpn.External.OVNPort, vpn.External.Addresses, vpn.External.Gateways,
		vpn.External.MTU, vpn.Internal[0].Name, vpn.Internal[0].Addresses, vpn.Routes, vpn.Connections[0].LocalID)
	const want = "qvpn-router vg0123456789ab vg0123456789ab 0123456789abcdef [192.0.2.1/24] [192.0.2.254] " +
		"1450 vrfedcba987654 [169.254.0.2/28] [{10.1.0.0/24 169.254.0.1}] 192.0.2.1\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestWhatTheStockAgentTakesIsTaken(t *testing.T) {
	for changes, holds := range map[string]func(model.Connection) bool{
		`"peer_cidrs": ["10.2.0.5/24", "10.2.0.0/24"]`:  func(c model.Connection) bool { return fmt.Sprint(c.PeerCIDRs) == "[10.2.0.0/24]" },
		`"peer_id": "@@gw", "local_id": "@192.0.2.1"`:   func(c model.Connection) bool { return c.PeerID == "@@gw" && c.LocalID == "@192.0.2.1" },
		`"ikepolicy": {"encryption_algorithm": "3des"}`: func(c model.Connection) bool { return c.IKE.Ciphers[0] == "3des" && c.Lenient },
		`"dpd_interval": 0`:                             func(c model.Connection) bool { return c.DPD.Action == model.DPDDisabled },
		`"dpd_interval": 900000, "dpd_timeout": 900001`: func(c model.Connection) bool { return c.DPD.Timeout == model.MaxDPDTime },
		`"ipsecpolicy": {"lifetime_value": 2147483647}`: func(c model.Connection) bool { return c.IPsec.Lifetime == model.MaxLifetime },
		`"mtu": 0`: func(c model.Connection) bool { return c.MTU == 0 },

		`"ipsecpolicy": {"encapsulation_mode": "transport"}`:                          func(c model.Connection) bool { return !c.IPsec.Transport },
		`"initiator": "response-only", "dpd_action": "restart"`:                       func(c model.Connection) bool { return c.DPD.Action == model.DPDClear },
		`"ikepolicy": {"ike_version": "v2", "phase1_negotiation_mode": "aggressive"}`: func(c model.Connection) bool { return !c.IKE.Aggressive },
	} {
		if vpn := vpnWith(usual(t, "a", changes)); len(vpn.Connections) != 1 || !holds(vpn.Connections[0]) {
			t.Errorf("with %s: %+v, refused %v", changes, vpn.Connections, vpn.Refused)
		}
	}
}

func TestWhatCannotBeBuiltIsRefusedAlone(t *testing.T) {
	const other = `"peer_address": "192.0.2.3", "peer_id": "192.0.2.3", "peer_cidrs": ["10.3.0.0/24"], `
	for changes, reason := range map[string]string{
		`"ipsecpolicy": {"transform_protocol": "ah-esp"}`:         `no IKE daemon negotiates "ah-esp"`,
		`"ikepolicy": {"encryption_algorithm": "aes-128-gcm-16"}`: `ikepolicy.encryption_algorithm: "aes-128-gcm-16" needs IKEv2`,
		`"ikepolicy": {"lifetime_units": "kilobytes"}`:            "not a unit of time",
		`"psk": ""`:                     "psk: the key is empty",
		`"peer_id": "@a\nb"`:            "control character",
		`"peer_cidrs": ["fd00::/64"]`:   "IPv4 only",
		`"peer_cidrs": ["10.1.0.0/24"]`: "cannot be on both sides",
		`"peer_address": "2001:db8::1"`: "no IPv6 address",
		`"peer_address": ""`:            "peer_address",
	} {
		vpn := vpnWith(usual(t, "a", other+changes), usual(t, "b", ""))
		if len(vpn.Connections) != 1 || len(vpn.Refused) != 1 || !strings.Contains(vpn.Refused[0].Reason, reason) {
			t.Errorf("with %s: refused %v, want %q", changes, vpn.Refused, reason)
		}
		if vpn := vpnWith(usual(t, "a", other+changes+`, "admin_state_up": false`)); len(vpn.Refused)+len(vpn.Connections) > 0 {
			t.Errorf("disabled and with %s, it is not left out", changes)
		}
	}
}

func TestANewcomerDisplacesNobody(t *testing.T) {
	for _, status := range []string{pendingCreate, "ERROR"} {
		for _, newcomer := range []string{"a", "z"} {
			vpn := vpnWith(usual(t, newcomer, `"psk": "another", "status": "`+status+`"`), usual(t, "m", `"status": "DOWN"`))
			if len(vpn.Refused) != 1 || vpn.Refused[0].Name != newcomer {
				t.Errorf("%s, which is %s, clashes with m, but refused are %v", newcomer, status, vpn.Refused)
			}
		}
	}
}

func TestSeniorityOutlastsAServerThatIsToldNothing(t *testing.T) {
	s := &Source{settings: Settings{Backend: "strongswan", IntegrationBridge: "br-int"}, cloud: cloudWith(usual(t, "m", ""))}
	s.intent()
	for range 2 {
		s.cloud = cloudWith(usual(t, "a", `"psk": "another"`), usual(t, "m", ""))
		if vpn := s.intent().VPNs[0]; len(vpn.Refused) != 1 || vpn.Refused[0].Name != "a" {
			t.Errorf("refused are %v", vpn.Refused)
		}
	}
}

func TestARefusedConnectionLeavesNoTrace(t *testing.T) {
	inUse := usual(t, "m", `"status": "ACTIVE"`)
	vpn := vpnWith(usual(t, "a", `"dpd_interval": 1, "ikepolicy": {"encryption_algorithm": "3des", "pfs": "group2", "lifetime_value": 60}`), inUse)
	if len(vpn.Refused) != 1 || !reflect.DeepEqual(vpn.Connections, vpnWith(inUse).Connections) {
		t.Errorf("got %+v, refused %v", vpn.Connections, vpn.Refused)
	}
}

func TestAClashDoesNotMultiplyTheCostOfAdmission(t *testing.T) {
	var conns []connection
	for i := range 200 {
		conns = append(conns, usual(t, fmt.Sprint("c", i), fmt.Sprintf(`"peer_address": "198.51.100.%d", "peer_cidrs": ["10.2.%[1]d.0/24"]`, i+1)))
	}
	cost := func() float64 { return testing.AllocsPerRun(1, func() { vpnWith(conns...) }) }
	peaceful := cost()
	for i := range 100 {
		conns[i].PeerCIDRs = conns[199].PeerCIDRs
	}
	if clashing := cost(); clashing > 3*peaceful {
		t.Errorf("%.0f allocations with clashes, and %.0f without", clashing, peaceful)
	}
}

func TestConnectionsToOnePeerAgreeOnTheirIKESA(t *testing.T) {
	vpn := vpnWith(usual(t, "a", `"dpd_action": "disabled"`),
		usual(t, "b", `"peer_cidrs": ["10.3.0.0/24"], "dpd_interval": 5, "ikepolicy": {"pfs": "group14", "lifetime_value": 600}`))
	for _, conn := range vpn.Connections {
		if got := fmt.Sprint(conn.IKE.Groups, conn.IKE.Lifetime, conn.DPD.Interval); got != "[group5 group14] 10m0s 5s" {
			t.Errorf("%s has %s", conn.Name, got)
		}
	}
	if len(vpn.Connections) != 2 {
		t.Errorf("refused %v", vpn.Refused)
	}
}

func TestARouterThatCannotBeReadIsUnknownNotAbsent(t *testing.T) {
	failed, portless := cloudWith(usual(t, "a", "")), cloudWith(usual(t, "a", ""))
	failed.unknown, portless.links = map[string]error{"router": errors.New("the call failed")}, nil
	for _, c := range []cloud{failed, portless} {
		if intent := intentOf(c, Settings{}); len(intent.VPNs) > 0 || intent.Unknown["vpn/router"] == "" {
			t.Errorf("got %+v", intent)
		}
	}
}

// FuzzIntent demands that whatever a server says gives valid intent, and a verdict on each enabled connection.
func FuzzIntent(f *testing.F) {
	f.Add(`{"peer_cidrs": ["10.3.0.0/24"], "dpd_interval": 5}`)
	f.Add(`{"psk": "another", "ikepolicy": {"phase1_negotiation_mode": "aggressive"}}`)
	f.Add(`{"dpd_interval": -1, "mtu": 70000, "peer_id": "%any"}`)
	f.Fuzz(func(t *testing.T, changes string) {
		changed := usual(t, "b", "")
		if json.Unmarshal([]byte(changes), &changed) != nil {
			return
		}
		changed.ID, changed.Status = "b", pendingCreate
		vpn := vpnWith(usual(t, "a", `"status": "ACTIVE"`), changed)
		if violation := violationOf(vpn); violation != "" {
			t.Error(violation)
		}
		if !slices.ContainsFunc(vpn.Connections, func(c model.Connection) bool { return c.Name == "a" }) {
			t.Errorf("the connection in use was displaced: %v", vpn.Refused)
		}
		if changed.AdminStateUp && len(vpn.Connections)+len(vpn.Refused) != 2 {
			t.Error("an enabled connection was lost")
		}
	})
}
