package ike

import (
	"strings"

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

// The reasons that every back end gives in the same words.
const (
	NoIKEProposal = "no common proposal: the peer accepts none of the algorithms in our ikepolicy, or has no connection for our address and IKE version"
	NoESPProposal = "no common proposal: the peer accepts none of the algorithms or PFS groups in our ipsecpolicy"
	OnePFSGroup   = "; IKEv1 offers only one PFS setting, so name the peer's in pfs"
	KeysDiffer    = "key refused: the peer's messages do not decrypt, so its pre-shared key differs from ours"
)
