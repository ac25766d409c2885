package strongswan

import (
	"testing"

	"github.com/plumbline/plumbline/state/model"
)

func TestExplain(t *testing.T) {
	var (
		down    model.ConnectionStatus
		partial = model.ConnectionStatus{Children: make([]model.ChildSA, 1)}
		closed  = verdict{model.CauseClosed, "closed"}
		calling = child{Initiates: true}
	)
	for name, c := range map[string]struct {
		got  verdict
		want model.Cause
	}{
		"a call under way":                {explain(down, calling, make([]ikeSA, 1), verdict{}), model.CauseNegotiating},
		"no call yet":                     {explain(down, calling, nil, verdict{}), model.CauseNegotiating},
		"response-only":                   {explain(down, child{}, nil, verdict{}), model.CauseAwaitingPeer},
		"closed":                          {explain(down, calling, nil, closed), model.CauseClosed},
		"a rekey closed the older IKE SA": {explain(partial, child{}, make([]ikeSA, 1), closed), model.CauseAwaitingPeer},
		"a further child is refused":      {explain(partial, calling, make([]ikeSA, 1), verdict{model.CauseNoProposal, noESPProposal}), model.CauseNoProposal},
	} {
		if c.got.cause != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}
