package strongswan

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/state/model"
)

func loggedConnections() map[string]ike.Connection {
	return map[string]ike.Connection{
		"v1": {Name: "v1", IKE: model.IKEPolicy{Version: 1}, Remote: netip.MustParseAddr("192.0.2.2"), Children: make([]ike.Child, 2)},
		"v2": {Name: "v2", IKE: model.IKEPolicy{Version: 2}, Remote: netip.MustParseAddr("192.0.2.3"), Children: make([]ike.Child, 1)},
	}
}

type story struct {
	conn  string
	want  model.Cause
	words string
	lines []string
}

// log has a line every half minute.
func (s story) log() []byte {
	var log []byte
	for i, line := range s.lines {
		at := time.Unix(0, 0).UTC().Add(time.Duration(i) * 30 * time.Second)
		log = fmt.Appendf(log, "%s 07[IKE] %s\n", at.Format(time.DateTime), line)
	}
	return log
}

func stories() map[string]story {
	const (
		up      = "IKE_SA x[1] established between a[a]...b[b]"
		refused = "<v1|1> received NO_PROPOSAL_CHOSEN error notify"
		denied  = "<v2|1> received AUTHENTICATION_FAILED notify error"
		silence = "retransmit 1 of request with message ID 0"
	)
	return map[string]story{
		"phase 1":                  {"v1", model.CauseNoProposal, "ikepolicy", []string{refused}},
		"phase 2, in like words":   {"v1", model.CauseNoProposal, "only one PFS", []string{"<v1|1> " + up, refused}},
		"a refusal outlives rekey": {"v1", model.CauseNoProposal, "ipsecpolicy", []string{"<v1|1> " + up, refused, "<v1|2> " + up, "<v1|2> " + silence}},
		"another child comes up":   {"v1", model.CauseNoProposal, "", []string{"<v1|1> " + up, refused, "<v1|1> CHILD_SA a{1} established"}},
		"every child comes up": {"v1", "", "", []string{
			"<v1|1> " + up, refused, "<v1|1> CHILD_SA a{1} established", "<v1|1> CHILD_SA b{2} established",
		}},
		"silence after a refusal": {"v1", model.CauseKeyRefused, "", []string{"<v1|1> could not decrypt payloads", "<v1|1> " + silence}},
		"a peer that sulks":       {"v2", model.CauseKeyRefused, "", []string{denied, "<v2|2> " + silence}},
		"lasting silence":         {"v2", model.CauseNoAnswer, "", []string{denied, "<v2|2> " + silence, "<v2|2> " + silence}},
		"a log cut short":         {"v1", model.CauseNoProposal, "ipsecpolicy", []string{"<v1|1> generating QUICK_MODE request 1 [ HASH ]", refused}},
		"success":                 {"v2", "", "", []string{"<v2|1> " + silence, "<v2|1> " + up}},
		"a reload":                {"v2", "", "", []string{"<v2|1> " + silence, "replaced vici connection: v2"}},
		"a restart":               {"v2", "", "", []string{"<v2|1> " + silence, "Starting IKE charon daemon (strongSwan)"}},
		"a caller":                {"v2", model.CauseIDMismatch, "", []string{"<4> 192.0.2.3 is initiating an IKE_SA", "<4> no matching peer config found"}},
		"a stranger":              {"v2", "", "", []string{"<4> 192.0.2.9 is initiating an IKE_SA", "<4> no matching peer config found"}},
		"both ids":                {"v1", model.CauseIDMismatch, "itself b, but peer_id is c", []string{"<v1|1> IDir 'b' does not match to 'c'"}},
	}
}

func TestDiagnose(t *testing.T) {
	for name, s := range stories() {
		if got := (Backend{}).Diagnose(s.log(), loggedConnections())[s.conn]; got.Cause != s.want || !strings.Contains(got.Reason, s.words) {
			t.Errorf("%s: got %q, want %q with %q", name, got, s.want, s.words)
		}
	}
}

// A peer has a say in what charon logs.
func FuzzDiagnose(f *testing.F) {
	for _, s := range stories() {
		f.Add(s.log())
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		for conn, v := range (Backend{}).Diagnose(log, loggedConnections()) {
			if conn == "" || v.Cause == "" || v.Reason == "" || strings.Contains(v.Reason, "\n") {
				t.Errorf("the verdict on %q is %q", conn, v)
			}
		}
	})
}
