package octavia

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/wait"
)

const (
	// errands is how many load balancers may be asking one service at once. Those that
	// are only being checked get no more than half, so that no change queues behind them.
	errands        = 16
	errandPatience = time.Minute
	// startPatience is how long hosts' first assignments wait for every load balancer to be prepared.
	startPatience = 2 * time.Second
	// What has failed is tried again at the one pace, and what nothing will tell of is looked for at the other.
	retryEvery, soon = time.Second, 100 * time.Millisecond
)

// leader is all that a controller knows in one term. It has a keeper for each
// load balancer, and a roster of the hosts, where the keepers leave their orders.
type leader struct {
	Options
	term                  *term
	started               time.Time // when the controller did
	health                *health.Manager
	failovers             *prometheus.CounterVec
	roster                *roster
	toNetworks, toSecrets *semaphore.Weighted
	checks                *semaphore.Weighted
	moves                 *semaphore.Weighted
	pool                  chan struct{} // wakes the keeper of the spares
	running               sync.WaitGroup

	mu      sync.Mutex
	keepers map[string]*keeper
}

func newLeader(ctx context.Context, c *Controller, t *term) (l *leader, err error) {
	l = &leader{
		Options: c.o, term: t, started: c.started, failovers: c.failovers, keepers: map[string]*keeper{},
		toNetworks: semaphore.NewWeighted(errands), toSecrets: semaphore.NewWeighted(errands), checks: semaphore.NewWeighted(errands / 2),
		moves: semaphore.NewWeighted(orderlyMoves), pool: make(chan struct{}, 1),
	}
	l.health, err = health.Open(ctx, l.Store, health.Options{Settings: l.Health, Wake: l.wake, Metrics: c.beats, Log: l.Log})
	l.roster = &roster{
		Options: c.o, health: l.health, wake: l.wake, wakeAll: l.wakeAll,
		edition: rand.Text()[:12], attentive: time.Now(), hosts: map[string]*host{}, news: make(chan struct{}, 1),
	}
	return l, err
}

// run works until ctx ends or the store fails, and calls open once hosts can be heard.
// Whatever it knows ends with it: after an outage, nothing is judged by what was heard before.
func (l *leader) run(ctx context.Context, open func()) error {
	defer l.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f, spares := &follower{leader: l, clock: -1}, &spares{leader: l}
	if err := f.poll(ctx); err != nil {
		return err
	} else if _, err := spares.list(ctx); err != nil {
		return err
	}
	open()
	for _, part := range []func(context.Context){l.begin, l.health.Run, l.roster.watch, spares.run, l.purge, l.sweepClaims} {
		l.running.Go(func() { part(ctx) })
	}
	return f.follow(ctx)
}

// begin lets hosts have their assignments once those are whole, or nearly.
func (l *leader) begin(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for _, k := range l.allKeepers() {
		select {
		case <-k.stepped:
		case <-ctx.Done():
		}
	}
	l.roster.begin()
}

func (l *leader) allKeepers() (all []*keeper) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, k := range l.keepers {
		all = append(all, k)
	}
	return all
}

// wake rouses a load balancer's keeper, or with no id that of the spares.
func (l *leader) wake(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if k := l.keepers[id]; k != nil {
		wait.Nudge(k.woken)
	} else if id == "" {
		wait.Nudge(l.pool)
	}
}

func (l *leader) wakeAll() {
	for _, k := range l.allKeepers() {
		wait.Nudge(k.woken)
	}
	wait.Nudge(l.pool)
}

func (l *leader) reconsider() {
	for _, k := range l.allKeepers() {
		k.outdated.Store(true)
		wait.Nudge(k.woken)
	}
}

// paced is a period that is long enough for every load balancer to have its turn.
func (l *leader) paced(least, turn time.Duration) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(least, turn*time.Duration(len(l.keepers)))
}

// errand limits the calls to another service, in number and in time.
func (l *leader) errand(ctx context.Context, lane *semaphore.Weighted, run func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, errandPatience)
	defer cancel()
	err := lane.Acquire(ctx, 1)
	if err == nil {
		defer lane.Release(1)
		if err = errLapsed; l.term.holds() {
			err = run(ctx)
		}
	}
	if err != nil && ctx.Err() != nil || errors.Is(err, errLapsed) {
		return tenant.ErrUnavailable.Errorf("%w", err)
	}
	return err
}
