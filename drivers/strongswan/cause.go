package strongswan

import (
	"regexp"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/state/model"
)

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

// charon reports a failed negotiation only in its log, which is there whether or
// not we were.
var symptoms = []ike.Symptom{
	ike.Sure(`^received AUTHENTICATION_FAILED`, 2, model.CauseKeyRefused, ike.KeyOrIDRefused),
	ike.Sure(`^received AUTHENTICATION_FAILED`, 1, model.CauseIDMismatch, ike.OurIDRefused),
	ike.Sure(`but MAC mismatched`, 0, model.CauseKeyRefused, ike.WrongKey),
	ike.Sure(`^calculated HASH does not match`, 1, model.CauseKeyRefused, ike.WrongKey),
	ike.Sure(`decryption failed\?|^could not decrypt payloads`, 1, model.CauseKeyRefused, ike.KeysDiffer),
	// The caller's refusal is encrypted, and charon does not read it before the exchange is over.
	ike.Sure(`^queueing INFORMATIONAL_V1 request as tasks still active`, 1, model.CauseKeyRefused, ike.AggressiveBrokenOff),
	ike.Sure(`^IDir '(.*)' does not match to '(.*)'`, 0, model.CauseIDMismatch, "id mismatch: the peer calls itself $1, but peer_id is $2"),
	ike.Sure(`^constraint check failed: identity '(.*)' required`, 0, model.CauseIDMismatch, "id mismatch: the peer does not call itself $1"),
	ike.Sure(`^no (?:matching )?peer config found`, 0, model.CauseIDMismatch, ike.UnknownCaller),
	ike.Sure(`^no shared key found`, 0, model.CauseIDMismatch, "id mismatch: we have no key for the ids that the peer uses"),
	ike.Sure(`^received NO_PROPOSAL_CHOSEN notify, no CHILD_SA built|^no acceptable proposal found|^no matching proposal found, sending NO_PROPOSAL_CHOSEN`,
		0, model.CauseNoProposal, ike.NoESPProposal),
	ike.Sure(`^received NO_PROPOSAL_CHOSEN|^received proposals unacceptable|^no proposal found|^no IKE config found`, 0, model.CauseNoProposal, ike.NoIKEProposal),
	ike.Sure(`^received (?:TS_UNACCEPTABLE|INVALID_ID_INFORMATION|SINGLE_PAIR_REQUIRED)`, 0, model.CausePrefixesRefused, ike.OurPrefixesRefused),
	ike.Sure(`^traffic selectors (.*?) +=== (.*?) +[ui]nacceptable`, 0, model.CausePrefixesRefused, "prefixes refused: the peer asks for $1 === $2, which is not declared here"),
	ike.Sure(`^no acceptable traffic selectors found|^no matching CHILD_SA config found|^peer selected invalid traffic selectors`, 0, model.CausePrefixesRefused, ike.OtherPrefixesAsked),
	ike.Sure(`^received NO_ADDITIONAL_SAS`, 0, model.CausePrefixesRefused, "prefixes refused: the peer takes no further SA; use one prefix that covers them all"),
	ike.Sure(`^error installing route with policy (\S+)`, 0, model.CauseNotInstalled,
		"userspace ESP needs an address of the gateway's inside $1: widen that prefix, or use a kernel with ESP"),
	ike.Vague(`^unable to install .*`, 0, model.CauseNotInstalled, "the SA was agreed, but charon is $0"),
	ike.Vague(`^received DELETE for IKE_SA`, 0, model.CauseClosed, ike.ClosedByPeer),
	ike.Vague(`^(?:sending )?retransmit \d+ of request|^giving up after|^DPD check timed out|^unable to resolve|^error writing to socket`, 0, model.CauseNoAnswer, ike.NoAnswer),
}
