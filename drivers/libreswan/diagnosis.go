package libreswan

import (
	"regexp"
	"strings"
	"time"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/state/model"
)

var (
	// A line is about a conn and perhaps one of its states, or about a stranger.
	logLine = regexp.MustCompile(`^(\w+ +\d+ [\d:]+)\.\d+: (?:ERROR: )?(?:"([^"]+)"(?:(?:\[\d+\])+ \S+?)?(?: #(\d+))?: |packet from \[?(\S+?)\]?:\d+: )?(.*)`)
	loaded  = regexp.MustCompile(`^added (?:\w+ )?IKEv\d connection`)
	childUp = regexp.MustCompile(`^(?:\w+ (?:established|rekeyed) Child SA|IPsec SA established)`)
	ikeUp   = regexp.MustCompile(`^(?:\w+ established IKE SA|(?:IKE|ISAKMP) SA established)`)
)

var symptoms = []ike.Symptom{
	ike.Sure(`rejected by peer: AUTHENTICATION_FAILED`, 2, model.CauseKeyRefused, ike.KeyOrIDRefused),
	ike.Sure(`informational payload AUTHENTICATION_FAILED`, 1, model.CauseIDMismatch, ike.OurIDRefused),
	ike.Sure(`computed hash does not match|Hash Payload does not match`, 0, model.CauseKeyRefused, ike.WrongKey),
	ike.Sure(`(?:of|in) ISAKMP Identification Payload|probable authentication failure`, 1, model.CauseKeyRefused, ike.KeysDiffer),
	ike.Sure(`^Informational Exchange message must be encrypted`, 1, model.CauseKeyRefused, ike.AggressiveBrokenOff),
	ike.Sure(`(?i)Peer ID (?:is \w+: )?'(.*?)'.* mismatched|^we require (?:IKEv\d )?peer to have ID .* but peer declares '(.*)'`, 0, model.CauseIDMismatch,
		"id mismatch: the peer calls itself $1$2, which is not our peer_id, or it expects another local_id of us"),
	ike.Sure(`^initial Aggressive Mode message .* but no `, 1, model.CauseIDMismatch, ike.UnknownCaller),
	ike.Sure(`(?:rejected Child SA with|failed with error notification) NO_PROPOSAL_CHOSEN|^no local proposal matches remote proposals \d+:(?:ESP|AH)|`+
		`^no acceptable Proposal in IPsec SA|^we require PFS`, 0, model.CauseNoProposal, ike.NoESPProposal),
	ike.Sure(`^CREATE_CHILD_SA failed with error notification INVALID_KE_PAYLOAD`, 2, model.CauseNoProposal,
		ike.NoESPProposal+"; pluto tries only one of the listed groups, so name the peer's in pfs"),
	ike.Sure(`(?:payload|containing) NO_PROPOSAL_CHOSEN|^no local proposal matches|^no acceptable Oakley|^initial Main Mode message .* but no |`+
		`message received on .* but no suitable connection`, 0, model.CauseNoProposal, ike.NoIKEProposal),
	ike.Sure(`(?:rejected Child SA with|failed with error notification) (?:TS_UNACCEPTABLE|SINGLE_PAIR_REQUIRED)`, 2, model.CausePrefixesRefused, ike.OurPrefixesRefused),
	ike.Sure(`informational payload INVALID_ID_INFORMATION`, 1, model.CauseIDMismatch, ike.OurIDRefused),
	ike.Sure(`(?i)connection found with compatible Traffic Selectors|^cannot respond to IPsec SA request|response .*Traffic Selectors.* (?:unacceptable|not)`,
		0, model.CausePrefixesRefused, ike.OtherPrefixesAsked),
	ike.Sure(`^netlink response for Add SA \S+: (.*)`, 0, model.CauseNotInstalled, "the SA was agreed, but the kernel refuses it: $1"),
	ike.Vague(`^received Delete SA payload: \S*deleting ISAKMP|^deleting IKE SA \(established IKE SA\)$|^deleting state \(STATE_V2_ESTABLISHED_IKE_SA\) .* NOT sending`,
		0, model.CauseClosed, ike.ClosedByPeer),
	ike.Vague(`^responding to IKE_AUTH .* AUTHENTICATION_FAILED`, 2, model.CauseIDMismatch, ike.UnknownCaller),
	// A peer that cannot decrypt our first encrypted message has no way to say so.
	ike.Vague(`MAIN_I3: (?:retransmission|\d+ second timeout)`, 1, model.CauseKeyRefused,
		"the peer falls silent at the first encrypted message, as it does when its pre-shared key differs from ours"),
	ike.Vague(`: retransmission; will wait|second timeout exceeded|^DPD action|^liveness action`, 0, model.CauseNoAnswer, ike.NoAnswer),
}

// trail is what the log has shown of one connection.
type trail struct {
	verdict     ike.Verdict
	conn, state string    // that the verdict is about
	refusedAt   time.Time // zero if the verdict is vague
	established bool
}

// Diagnose implements [ike.Backend].
func (Backend) Diagnose(log []byte, conns map[string]ike.Connection) map[string]ike.Verdict {
	trails := map[string]*trail{}
	for line := range strings.Lines(string(log)) {
		m := logLine.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil {
			continue
		}
		conn, state, stranger, text := m[2], m[3], m[4], m[5]
		group := groupOf(conn)
		if stranger != "" {
			group = ike.ConnectionAt(conns, stranger)
		} else if conn == "" && strings.HasPrefix(text, "Starting Pluto") {
			clear(trails)
		}
		if trails[group] == nil || loaded.MatchString(text) {
			trails[group] = &trail{}
		}
		if c, known := conns[group]; known {
			at, _ := time.Parse(time.Stamp, m[1])
			trails[group].read(at, c.IKE.Version, conn, state, text)
		}
	}
	verdicts := map[string]ike.Verdict{}
	for group, t := range trails {
		verdicts[group] = t.verdict
	}
	return verdicts
}

func (t *trail) read(at time.Time, version int, conn, state, text string) {
	// A new SA does not make another, refused child any more welcome.
	if up := childUp.MatchString(text); up || ikeUp.MatchString(text) {
		if !t.verdict.AboutChild() || up && conn == t.conn {
			*t = trail{}
		}
		t.established = true
		return
	} else if strings.HasPrefix(text, "initiating IKEv") || strings.HasPrefix(text, "responding to Main Mode") {
		t.established = false
		return
	}
	v, vague := ike.Match(symptoms, version, text)
	switch {
	case v.Cause == "":
		return
	case vague && !t.refusedAt.IsZero() && (state == t.state || at.Sub(t.refusedAt) < ike.Sulking):
		return
	case v.Cause == model.CauseClosed && t.verdict.Cause == model.CauseNoAnswer: // We gave it up ourselves.
		return
	case v.Cause == model.CauseKeyRefused && t.verdict.Cause == model.CauseIDMismatch && state == t.state: // What follows a refusal is garbled.
		return
	case v.Reason == ike.OurIDRefused && t.established: // IKEv1 uses the same words in both phases.
		v = ike.Verdict{Cause: model.CausePrefixesRefused, Reason: ike.OurPrefixesRefused}
	}
	t.verdict, t.conn, t.state, t.refusedAt = v.InPhase(version, t.established), conn, state, at
	if vague {
		t.refusedAt = time.Time{}
	}
}
