// Package health is the health manager. It hears amphorae's heartbeats, and says
// which have failed and how their load balancers are doing. It only judges:
// failovers, and all writes about them, are its caller's.
//
// A manager lasts for one term of a leader and keeps all in memory. It gives each
// host a key of its own, so that a beat from before its time means nothing to it,
// and no host can speak for another.
package health

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/internal/wait"
)

// Options is what a [Manager] works with.
type Options struct {
	Settings
	// Wake is told of each load balancer that has an amphora with a new verdict. It must not block.
	Wake func(loadBalancer string)
	// Metrics may be nil.
	Metrics *Metrics
	Log     *slog.Logger
}

// Manager may be used from several goroutines. It holds no lock while it calls [Options.Wake].
type Manager struct {
	options Options
	store   *store.Store

	mu        sync.Mutex
	stored    secret.Secret // the key in the store
	hosts     map[string]*host
	keys      map[heartbeat.Epoch]*host
	amphorae  map[string]*amphora
	balancers map[string]*balancer
	// attentive is since when nothing on our side can have kept a beat from counting.
	attentive time.Time
	judged    time.Time
	breaker   breaker
	complain  time.Time // when a refused datagram may next be logged
}

// formerKept is enough for both of a pair to be replaced in one change.
const formerKept = 2

// balancer is a load balancer that is watched.
type balancer struct {
	id       string
	revision int64 // the last that its status was asked for
	amphorae []*amphora
	// former has those that were last replaced, for their last counts.
	former []*amphora
}

type amphora struct {
	id       string
	host     *host
	balancer *balancer
	// serving is since when it has been expected to work, and zero while it is being built.
	serving time.Time

	seq         uint64    // of its last beat
	heard, well time.Time // its last beat, and its last without a fault
	fault       string
	picture     heartbeat.Picture
	verdict     Verdict
}

// Open returns the manager of a leader that has just begun.
func Open(ctx context.Context, s *store.Store, o Options) (*Manager, error) {
	m := newManager(o)
	m.store = s
	if err := m.readKey(ctx); err != nil {
		return nil, err
	}
	return m, nil
}

func newManager(o Options) *Manager {
	if o.Metrics == nil {
		o.Metrics = NewMetrics()
	}
	return &Manager{
		options: o, attentive: time.Now().Add(searchTime),
		hosts: map[string]*host{}, keys: map[heartbeat.Epoch]*host{}, amphorae: map[string]*amphora{}, balancers: map[string]*balancer{},
	}
}

// Run judges, and follows the key in the store, until ctx ends.
func (m *Manager) Run(ctx context.Context) {
	var following sync.WaitGroup
	defer following.Wait()
	defer m.options.Metrics.breaker.Set(0)
	if m.store != nil {
		following.Go(func() { m.followKey(ctx) })
	}
	for wait.For(ctx, m.options.CheckEvery) {
		for _, id := range m.judge() {
			m.options.Wake(id)
		}
	}
}

// Watch is given all the records of a load balancer's amphorae, whenever they may
// have changed, and none once it is gone. Those that are wanted are to beat. Those
// that are also in service are judged, beginning with a whole timeout.
func (m *Manager) Watch(loadBalancer string, records []record.Amphora) {
	m.mu.Lock()
	defer m.mu.Unlock()
	b := m.balancers[loadBalancer]
	if b == nil {
		b = &balancer{id: loadBalancer}
	}
	before := b.amphorae
	b.amphorae = nil
	for _, r := range records {
		if r.Wanted() {
			b.amphorae = append(b.amphorae, m.expect(b, r))
		}
	}
	slices.SortFunc(b.amphorae, func(x, y *amphora) int { return strings.Compare(x.id, y.id) })
	for _, a := range before {
		if !slices.Contains(b.amphorae, a) {
			b.former = append(b.former, a)
			delete(m.amphorae, a.id)
			delete(a.host.amphorae, a.id)
		}
	}
	// One that is watched again must not count twice.
	b.former = slices.DeleteFunc(b.former, func(a *amphora) bool { return m.amphorae[a.id] != nil })
	b.former = slices.Delete(b.former, 0, max(0, len(b.former)-formerKept))
	if m.balancers[loadBalancer] = b; len(records) == 0 {
		delete(m.balancers, loadBalancer)
	}
}

func (m *Manager) expect(b *balancer, r record.Amphora) *amphora {
	a := m.amphorae[r.ID]
	if a == nil {
		h := m.host(r.Host)
		a = &amphora{id: r.ID, host: h, balancer: b, seq: h.seq}
		m.amphorae[r.ID], h.amphorae[r.ID] = a, a
		if r.Status == record.AmphoraFailoverStopped {
			a.verdict = Verdict{Stopped, "its failover was stopped, and it has not been heard since"}
		}
	}
	if r.Status != record.AmphoraAllocated && r.Status != record.AmphoraFailoverStopped {
		a.serving, a.verdict = time.Time{}, Verdict{}
	} else if a.serving.IsZero() {
		a.serving = time.Now()
	}
	return a
}
