package neutron

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/plumbline/plumbline/state/model"
)

// ledger is a server that only takes status, and may fail after it has.
type ledger struct {
	server
	sent string
	err  error
}

func (l *ledger) updateStatus(_ context.Context, reports []serviceReport) error {
	text, _ := json.Marshal(reports)
	l.sent = string(text)
	return l.err
}

func TestStatusIsSentWhenTheServersMayDiffer(t *testing.T) {
	l := &ledger{}
	s := &Source{server: l, cloud: cloudWith(usual(t, "a", ""), usual(t, "unseen", ""))}
	sends := func(state model.State) string {
		l.sent = ""
		s.observed = map[string]model.VPNStatus{"router": {Status: model.Active, Connections: map[string]model.ConnectionStatus{"a": {Status: state}}}}
		if err := s.sendStatus(t.Context()); !errors.Is(err, l.err) {
			t.Fatal(err)
		}
		return l.sent
	}
	const active = `[{"id":"service","status":"ACTIVE","updated_pending_status":true,` +
		`"ipsec_site_connections":{"a":{"status":"ACTIVE","updated_pending_status":true}}}]`
	if got := sends(model.Active); got != active {
		t.Errorf("the first report is %s", got)
	}
	if got := sends(model.Active); got != "" {
		t.Errorf("with no change, %s was sent", got)
	}
	l.err = errors.New("the answer was lost")
	sends(model.Down)
	if l.err = nil; sends(model.Active) != active {
		t.Errorf("after a report that may have arrived, the old value was taken to stand: sent %q", l.sent)
	}
}

func TestARouterThatGivesNoGatewayFailsWhatIsNew(t *testing.T) {
	l := &ledger{}
	s := &Source{server: l, cloud: cloudWith(usual(t, "new", ""), usual(t, "old", `"status": "ACTIVE"`))}
	s.cloud.links, s.cloud.services[0].Status = nil, "ACTIVE"
	s.intent()
	const want = `[{"id":"service","status":"ACTIVE","updated_pending_status":true,` +
		`"ipsec_site_connections":{"new":{"status":"ERROR","updated_pending_status":true}}}]`
	if err := s.sendStatus(t.Context()); err != nil || l.sent != want {
		t.Errorf("sent %s: %v", l.sent, err)
	}
}
