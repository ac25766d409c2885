package libreswan

import (
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/state/model"
)

// TestRecordedLogs reads what both ends logged of each mistake, under each
// version. Connection N runs from 198.18.N.1 to 198.18.N.2.
func TestRecordedLogs(t *testing.T) {
	const key, id, proposal, prefixes = model.CauseKeyRefused, model.CauseIDMismatch, model.CauseNoProposal, model.CausePrefixesRefused
	mistakes := []struct {
		name             string
		n                byte
		caller, answerer model.Cause
		words            string
	}{
		{"key-v2", 0, key, key, "key"},
		{"key-main", 1, key, key, "key"},
		{"key-aggr", 2, key, key, "key"},
		{"local-id-v2", 3, key, id, "local_id"},
		{"local-id-main", 4, id, id, "local_id"},
		{"local-id-aggr", 5, model.CauseNoAnswer, id, ""},
		{"ike-v2", 9, proposal, proposal, "ikepolicy"},
		{"ike-main", 10, proposal, proposal, "ikepolicy"},
		{"ike-aggr", 11, proposal, proposal, "ikepolicy"},
		{"esp-v2", 12, proposal, proposal, "ipsecpolicy"},
		{"esp-main", 13, proposal, proposal, "ipsecpolicy"},
		{"esp-aggr", 14, proposal, proposal, "ipsecpolicy"},
		{"prefixes-v2", 15, prefixes, prefixes, "peer_cidrs"},
		{"prefixes-main", 16, prefixes, prefixes, "peer_cidrs"},
		{"prefixes-aggr", 17, prefixes, prefixes, "peer_cidrs"},
		{"address-v2", 18, model.CauseNoAnswer, "", ""},
		{"address-main", 19, model.CauseNoAnswer, "", ""},
	}
	diagnose := func(file string, peer byte) map[string]ike.Verdict {
		log, err := os.ReadFile("testdata/" + file + ".log")
		if err != nil {
			t.Fatal(err)
		}
		conns := map[string]ike.Connection{}
		for _, m := range mistakes {
			c := ike.Connection{Name: m.name, Remote: netip.AddrFrom4([4]byte{198, 18, m.n, peer}), IKE: model.IKEPolicy{Version: 1}}
			if strings.HasSuffix(m.name, "-v2") {
				c.IKE.Version = 2
			}
			conns[m.name] = c
		}
		return Backend{}.Diagnose(log, conns)
	}
	for _, version := range []string{"4", "5"} {
		caller, answerer := diagnose("caller-"+version, 2), diagnose("answerer-"+version, 1)
		for _, m := range mistakes {
			if c, a := caller[m.name], answerer[m.name]; c.Cause != m.caller || a.Cause != m.answerer || !strings.Contains(c.Reason, m.words) {
				t.Errorf("%s under version %s: the caller says %v and the answerer %v", m.name, version, c, a)
			}
		}
	}
}

func TestAVerdictEnds(t *testing.T) {
	const refused = `Jan  2 03:04:05.000006: "vpn/to-b/to-b" #2: IKE_AUTH response rejected Child SA with TS_UNACCEPTABLE` + "\n"
	for next, want := range map[string]model.Cause{
		`"vpn/to-b/to-b" #3: initiator established IKE SA; authenticated peer`: model.CausePrefixesRefused,
		`"vpn/to-b/other" #3: initiator established Child SA using #1`:         model.CausePrefixesRefused,
		`"vpn/to-b/to-b" #3: initiator established Child SA using #1`:          "",
		`"vpn/to-b/to-b": added IKEv2 connection`:                              "",
		`"vpn/to-b/to-b": added oriented IKEv2 connection`:                     "",
		`Starting Pluto (Libreswan Version 5.2)`:                               "",
	} {
		log := refused + "Jan  2 03:04:06.000006: " + next + "\n"
		if got := (Backend{}).Diagnose([]byte(log), map[string]ike.Connection{"to-b": example()})["to-b"]; got.Cause != want {
			t.Errorf("after %s the verdict is %v", next, got)
		}
	}
}
