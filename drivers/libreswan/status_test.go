package libreswan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/state/model"
)

const tunnelStatus = `"vpn/to-b/to-b":   %soriented; local: 192.0.2.1;
"vpn/to-b/to-b":   conn serial: $3;
"vpn/to-b/to-b":   IKEv2 algorithm newest: AES_GCM_16_256-HMAC_SHA2_256-DH19
"vpn/to-b/to-b":   ESP algorithm newest: AES_CBC_128-HMAC_SHA1_96; pfsgroup=<Phase1>
Total IPsec connections: loaded 1, active 1
#1: "vpn/to-b/to-b"%[2]s:500 %[3]s; REKEY in 700s; REPLACE in 900s; newest; idle;
#2: "vpn/to-b/to-b"%[2]s:500 %[4]s; REKEY in 10s; REPLACE in 20s; IKE SA #1; idle;
#2: "vpn/to-b/to-b"%[2]s esp.1@192.0.2.2 esp.2@192.0.2.1 tun.0@192.0.2.2 tun.0@192.0.2.1 Traffic: ESPin=0B ESPout=0B
#3: "vpn/to-b/to-b"%[2]s:500 %[4]s; LIVENESS in 3s; REKEY in 70s; REPLACE in 90s; newest; eroute owner; IKE SA #1; idle;
#3: "vpn/to-b/to-b"%[2]s esp.abc@192.0.2.2 esp.c0ffee00@192.0.2.1 tun.0@192.0.2.2 tun.0@192.0.2.1 Traffic: ESPin=1KB ESPout=0B
Bare Shunt list:
`

// Field report: the status is DOWN while traffic flows, since its wording has
// changed (LP 2089252, LP 1781354).
func TestTheWordingOfEachRelease(t *testing.T) {
	want := []ike.SA{{
		IKESA: model.IKESA{Version: 2, Algorithms: "AES_GCM_16-256/HMAC_SHA2_256/ECP_256", RekeyIn: 700},
		ID:    "1", Phase: ike.Established, RemoteHost: "192.0.2.2", Lingers: true,
		Children: []ike.ChildSA{{Name: "to-b", ID: "3", ChildSA: model.ChildSA{
			LocalCIDRs: []string{"10.1.0.0/24"}, PeerCIDRs: []string{"10.2.0.0/24"},
			Protocol: "ESP", Algorithms: "AES_CBC-128/HMAC_SHA1_96", SPIIn: "c0ffee00", SPIOut: "00000abc", RekeyIn: 70,
		}}},
	}}
	for _, r := range []struct{ release, code, host, ike, child string }{
		{"4.15", "000 ", "", "STATE_V2_ESTABLISHED_IKE_SA (established IKE SA)", "STATE_V2_ESTABLISHED_CHILD_SA (established Child SA)"},
		{"4.15", "000 ", "", "STATE_MAIN_I4 (IKE SA established)", "STATE_QUICK_I2 (IPsec SA established)"},
		{"5.3", "", "host: ", "ESTABLISHED_IKE_SA (established IKE SA)", "ESTABLISHED_CHILD_SA (established Child SA)"},
		{"5.3", "", "host: ", "STATE_MAIN_I4 (ISAKMP SA established)", "STATE_QUICK_R2 (IPsec SA established)"},
		{"5.4", "", "host: ", "established IKE SA", "established Child SA"},
		{"5.4", "", "host: ", "ISAKMP SA established", "IPsec SA established"},
	} {
		for _, instance := range []string{"", "[1] 192.0.2.2", "[1][2] 2001:db8::2"} {
			text := r.code + strings.ReplaceAll(fmt.Sprintf(tunnelStatus, r.host, instance, r.ike, r.child), "\n", "\n"+r.code)
			if strings.Contains(instance, ":") {
				text = strings.NewReplacer("esp.", "esp:", "@192.0.2.", "@2001:db8::").Replace(text)
			}
			l, err := parseStatus(withoutCodes(text))
			if err != nil {
				t.Fatal(err)
			}
			if c := l.conns["vpn/to-b/to-b"]; !c.oriented || c.serial != "3" {
				t.Errorf("%s: the conn reads as %+v", r.release, c)
			}
			if diff := cmp.Diff(want, l.sas(example())); diff != "" {
				t.Errorf("%s, %s%s:\n%s", r.release, r.ike, instance, diff)
			}
		}
	}
}

func TestAStatusCutShortIsNotAnEmptyOne(t *testing.T) {
	for _, end := range []string{"Total", "#3", "Bare"} {
		start, _, _ := strings.Cut(tunnelStatus, end)
		if _, err := parseStatus(start); err == nil {
			t.Errorf("a status that ends before %s was taken", end)
		}
	}
}
