package strongswan

import (
	"regexp"
	"time"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/state/model"
)

// symptom is a line of charon's log and what it means. charon reports a failed
// negotiation nowhere else, and the log is there whether or not we were.
type symptom struct {
	line        *regexp.Regexp
	version     int // of IKE; 0 for both
	ike.Verdict     // the reason may refer to the line's groups
	// A vague symptom does not replace what the same SA has shown before.
	vague bool
}

var (
	logLine = regexp.MustCompile(`^(\S+ \S+) \d+\[\w+\] (?:<(?:(.*?)\|)?(\d+)> )?(.*)$`)
	// The lines that tell whose an SA is before charon has named it.
	caller = regexp.MustCompile(`^(\S+) is initiating an? |^no IKE config found for \S+\.\.\.(\S+),`)
	// The lines after which the past no longer counts.
	started = regexp.MustCompile(`^Starting IKE charon daemon`)
	loaded  = regexp.MustCompile(`^(?:added|replaced|updated) vici connection: (.*)`)
	ikeUp   = regexp.MustCompile(`^IKE_SA \S+ established between`)
	childUp = regexp.MustCompile(`^(?:inbound |outbound )?CHILD_SA (\S+)\{\d+\} established`)
	// This shows an established IKE SA whose start is no longer in the log.
	childExchange = regexp.MustCompile(`^(?:generating|parsed) (?:QUICK_MODE|CREATE_CHILD_SA) `)
)

// A peer that has refused a few calls ignores the next ones for a while: charon
// for 30 seconds. Such silence is no news.
const sulking = 45 * time.Second

var symptoms = func() []symptom {
	s := func(line string, version int, cause model.Cause, reason string) symptom {
		return symptom{line: regexp.MustCompile(line), version: version, Verdict: ike.Verdict{Cause: cause, Reason: reason}}
	}
	vague := func(s symptom) symptom { s.vague = true; return s }
	return []symptom{
		s(`^received AUTHENTICATION_FAILED`, 2, model.CauseKeyRefused,
			"the peer refused our pre-shared key, or there is an id mismatch: IKEv2 answers the same to a wrong key, local_id or peer_id"),
		s(`^received AUTHENTICATION_FAILED`, 1, model.CauseIDMismatch,
			"id mismatch: the peer does not know our local_id, or it refused our pre-shared key or negotiation mode"),
		s(`but MAC mismatched`, 0, model.CauseKeyRefused, "key refused: the peer's pre-shared key differs from ours"),
		s(`^calculated HASH does not match`, 1, model.CauseKeyRefused, "key refused: the peer's pre-shared key differs from ours"),
		s(`decryption failed\?|^could not decrypt payloads`, 1, model.CauseKeyRefused, ike.KeysDiffer),
		// The caller's refusal is encrypted, and charon does not read it before the exchange is over.
		s(`^queueing INFORMATIONAL_V1 request as tasks still active`, 1, model.CauseKeyRefused,
			"the peer refused our pre-shared key, or there is an id mismatch: it breaks off aggressive mode without saying which"),
		s(`^IDir '(.*)' does not match to '(.*)'`, 0, model.CauseIDMismatch, "id mismatch: the peer calls itself $1, but peer_id is $2"),
		s(`^constraint check failed: identity '(.*)' required`, 0, model.CauseIDMismatch, "id mismatch: the peer does not call itself $1"),
		s(`^no (?:matching )?peer config found`, 0, model.CauseIDMismatch,
			"id mismatch: the peer's id is not our peer_id, or it expects another local_id of us"),
		s(`^no shared key found`, 0, model.CauseIDMismatch, "id mismatch: we have no key for the ids that the peer uses"),
		s(`^received NO_PROPOSAL_CHOSEN notify, no CHILD_SA built|^no acceptable proposal found|^no matching proposal found, sending NO_PROPOSAL_CHOSEN`,
			0, model.CauseNoProposal, ike.NoESPProposal),
		s(`^received NO_PROPOSAL_CHOSEN|^received proposals unacceptable|^no proposal found|^no IKE config found`, 0, model.CauseNoProposal, ike.NoIKEProposal),
		s(`^received (?:TS_UNACCEPTABLE|INVALID_ID_INFORMATION|SINGLE_PAIR_REQUIRED)`, 0, model.CausePrefixesRefused,
			"prefixes refused: the peer does not accept our local_cidrs and peer_cidrs"),
		s(`^traffic selectors (.*?) +=== (.*?) +[ui]nacceptable`, 0, model.CausePrefixesRefused, "prefixes refused: the peer asks for $1 === $2, which is not declared here"),
		s(`^no acceptable traffic selectors found|^no matching CHILD_SA config found|^peer selected invalid traffic selectors`, 0, model.CausePrefixesRefused,
			"prefixes refused: the peer asks for others than our local_cidrs and peer_cidrs"),
		s(`^received NO_ADDITIONAL_SAS`, 0, model.CausePrefixesRefused, "prefixes refused: the peer takes no further SA; use one prefix that covers them all"),
		s(`^error installing route with policy (\S+)`, 0, model.CauseNotInstalled,
			"userspace ESP needs an address of the gateway's inside $1: widen that prefix, or use a kernel with ESP"),
		vague(s(`^unable to install .*`, 0, model.CauseNotInstalled, "the SA was agreed, but charon is $0")),
		vague(s(`^received DELETE for IKE_SA`, 0, model.CauseClosed, "the peer closed the connection")),
		vague(s(`^(?:sending )?retransmit \d+ of request|^giving up after|^DPD check timed out|^unable to resolve|^error writing to socket`, 0, model.CauseNoAnswer,
			"no answer from the peer: check peer_address, the route to it, and that UDP ports 500 and 4500 are open")),
	}
}()
