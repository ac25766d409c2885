package ike

import (
	"regexp"
	"strings"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

// Verdict is why a connection is down.
type Verdict struct {
	Cause  model.Cause
	Reason string
}

// AboutChild reports whether the IKE SA itself was agreed.
func (v Verdict) AboutChild() bool {
	return v.Cause == model.CausePrefixesRefused || v.Cause == model.CauseNotInstalled || strings.HasPrefix(v.Reason, NoESPProposal)
}

// InPhase sharpens a verdict by whether the IKE SA was established: IKEv1
// refuses a proposal with the same words in both phases.
func (v Verdict) InPhase(version int, established bool) Verdict {
	if v.Reason == NoIKEProposal && established {
		v.Reason = NoESPProposal
	}
	if v.Reason == NoESPProposal && version == 1 {
		v.Reason += onePFSGroup
	}
	return v
}

// Sulking is how long silence is no news. A peer that has refused a few calls
// ignores the next ones for a while: charon for 30 seconds.
const Sulking = 45 * time.Second

// Symptom is a line of a daemon's log and what it means.
type Symptom struct {
	line    *regexp.Regexp
	version int
	verdict Verdict
	vague   bool
}

// Sure makes a symptom for one IKE version, or with 0 for both. The reason may
// refer to the line's groups.
func Sure(line string, version int, cause model.Cause, reason string) Symptom {
	return Symptom{line: regexp.MustCompile(line), version: version, verdict: Verdict{cause, reason}}
}

// Vague is [Sure] for a symptom that must not replace a recent sure one.
func Vague(line string, version int, cause model.Cause, reason string) Symptom {
	s := Sure(line, version, cause, reason)
	s.vague = true
	return s
}

// Match returns the verdict of the first symptom that a line shows, if any.
func Match(symptoms []Symptom, version int, text string) (v Verdict, vague bool) {
	for _, s := range symptoms {
		if match := s.line.FindStringSubmatchIndex(text); match != nil && (s.version == 0 || s.version == version) {
			return Verdict{s.verdict.Cause, string(s.line.ExpandString(nil, s.verdict.Reason, text, match))}, s.vague
		}
	}
	return Verdict{}, false
}

// ConnectionAt attributes a caller by its address, if that leaves no doubt.
func ConnectionAt(conns map[string]Connection, address string) string {
	var exact, open []string
	for name, conn := range conns {
		if conn.Remote.String() == address {
			exact = append(exact, name)
		} else if !conn.Remote.IsValid() && !conn.Passes() {
			open = append(open, name)
		}
	}
	if len(exact) == 0 {
		exact = open
	}
	if len(exact) != 1 {
		return ""
	}
	return exact[0]
}

// The reasons that every back end gives in the same words.
const (
	NoIKEProposal       = "no common proposal: the peer accepts none of the algorithms in our ikepolicy, or has no connection for our address and IKE version"
	NoESPProposal       = "no common proposal: the peer accepts none of the algorithms or PFS groups in our ipsecpolicy"
	onePFSGroup         = "; IKEv1 offers only one PFS setting, so name the peer's in pfs"
	KeyOrIDRefused      = "the peer refused our pre-shared key, or there is an id mismatch: IKEv2 answers the same to a wrong key, local_id or peer_id"
	OurIDRefused        = "id mismatch: the peer does not know our local_id, or it refused our pre-shared key or negotiation mode"
	WrongKey            = "key refused: the peer's pre-shared key differs from ours"
	AggressiveBrokenOff = "the peer refused our pre-shared key, or there is an id mismatch: it breaks off aggressive mode without saying which"
	UnknownCaller       = "id mismatch: the peer's id is not our peer_id, or it expects another local_id of us"
	OurPrefixesRefused  = "prefixes refused: the peer does not accept our local_cidrs and peer_cidrs"
	OtherPrefixesAsked  = "prefixes refused: the peer asks for others than our local_cidrs and peer_cidrs"
	ClosedByPeer        = "the peer closed the connection"
	NoAnswer            = "no answer from the peer: check peer_address, the route to it, and that UDP ports 500 and 4500 are open"
	KeysDiffer          = "key refused: the peer's messages do not decrypt, so its pre-shared key differs from ours"
)
