package ike

import (
	"testing"

	"github.com/plumbline/plumbline/state/model"
)

func TestExplain(t *testing.T) {
	var (
		down    model.ConnectionStatus
		partial = model.ConnectionStatus{Children: make([]model.ChildSA, 1)}
		closed  = Verdict{model.CauseClosed, "closed"}
		calling = Child{Initiates: true}
	)
	for name, c := range map[string]struct {
		got  Verdict
		want model.Cause
	}{
		"a call under way":                {explain(down, calling, make([]SA, 1), Verdict{}), model.CauseNegotiating},
		"no call yet":                     {explain(down, calling, nil, Verdict{}), model.CauseNegotiating},
		"response-only":                   {explain(down, Child{}, nil, Verdict{}), model.CauseAwaitingPeer},
		"closed":                          {explain(down, calling, nil, closed), model.CauseClosed},
		"a rekey closed the older IKE SA": {explain(partial, Child{}, make([]SA, 1), closed), model.CauseAwaitingPeer},
		"a further child is refused":      {explain(partial, calling, make([]SA, 1), Verdict{model.CauseNoProposal, NoESPProposal}), model.CauseNoProposal},
	} {
		if c.got.Cause != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}
