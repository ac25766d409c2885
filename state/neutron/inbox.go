package neutron

import (
	"context"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// A burst of hints is over after this much quiet, or at the latest after that long.
const (
	burstQuiet = 30 * time.Millisecond
	burstLimit = time.Second
)

// mail is all that has happened since the source last looked.
type mail struct {
	refetch     bool
	reconnected bool     // to the broker, whose queue may hold notices of any age
	ports       bool     // a VPN port has changed in OVN
	updated     []string // routers that the server has named
	released    []string // routers that it has taken from this host
	namespaces  []namespaceEvent
	statuses    map[string]model.VPNStatus
}

// inbox gathers mail without ever keeping its senders waiting.
type inbox struct {
	arrived chan struct{}

	mu     sync.Mutex
	mail   mail
	hinted time.Time
}

func newInbox() *inbox { return &inbox{arrived: make(chan struct{}, 1)} }

// post adds a hint.
func (in *inbox) post(add func(*mail)) {
	in.change(func() {
		add(&in.mail)
		in.hinted = time.Now()
	})
}

// report replaces any earlier status of the router's gateway.
func (in *inbox) report(router string, status model.VPNStatus) {
	in.change(func() {
		if in.mail.statuses == nil {
			in.mail.statuses = map[string]model.VPNStatus{}
		}
		in.mail.statuses[router] = status
	})
}

func (in *inbox) change(fn func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	fn()
	wait.Nudge(in.arrived)
}

// take empties the inbox once a burst that is under way has ended.
func (in *inbox) take(ctx context.Context) mail {
	deadline := time.Now().Add(burstLimit)
	in.mu.Lock()
	defer in.mu.Unlock()
	for ctx.Err() == nil {
		left := min(time.Until(in.hinted.Add(burstQuiet)), time.Until(deadline))
		if left <= 0 {
			break
		}
		in.mu.Unlock()
		wait.For(ctx, left)
		in.mu.Lock()
	}
	m := in.mail
	in.mail = mail{}
	return m
}
