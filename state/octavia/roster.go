package octavia

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// A host that has not called for this long is given nothing new until it does.
	lateAfter = 5 * hostapi.Hold / 2
	// searchTime is how long hosts take to find a new leader.
	searchTime = time.Second
	judgeEvery = 250 * time.Millisecond
)

// roster is the leader's list of hosts: whether each lives, what it is to have, and what it says it has.
type roster struct {
	Options
	health *health.Manager
	// These are called with the roster's lock held.
	wake    func(loadBalancer string)
	wakeAll func()
	edition string        // tells this term's assignments from any other's
	news    chan struct{} // a host's liveness may not be as stored

	mu      sync.Mutex
	hosts   map[string]*host
	begun   bool  // hosts may have their assignments
	version int64 // the latest of any host's
	// attentive is since when this process has been able to hear hosts.
	attentive time.Time
	forgiven  time.Time // no setback before this counts
}

type host struct {
	record.Host                // with its liveness as it is judged now
	stored      model.Liveness // and as the store has it
	called      time.Time      // zero if it has not in this term
	repute

	orders      map[string]order // by load balancer
	spares      []string
	sparesSince int64
	beats       heartbeat.Orders
	version     int64         // of its assignment
	revised     chan struct{} // closed when that changes

	report    hostapi.Report
	confirmed int64 // the version that the report is about, or 0
}

// enlist is given all the hosts that the store has.
func (r *roster) enlist(stored []record.Host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	removed, changed := maps.Clone(r.hosts), false
	for _, s := range stored {
		delete(removed, s.Name)
		h := r.hosts[s.Name]
		if h == nil {
			h = &host{Host: s, orders: map[string]order{}, revised: make(chan struct{})}
			r.hosts[s.Name], h.sparesSince, changed = h, r.revise(h), true
			r.setLiveness(h, r.livenessOf(h))
			if h.Liveness == model.Stopped {
				r.health.Stopping(h.Name)
			}
		}
		if s.Drains != h.Drains {
			h.Drains, changed = s.Drains, true
			r.forgive()
		}
		changed = changed || h.Zone != s.Zone || h.Drained != s.Drained
		h.Zone, h.Drained, h.stored = s.Zone, s.Drained, s.Liveness
	}
	for name, h := range removed {
		delete(r.hosts, name)
		r.revise(h)
		r.health.Dismiss(name)
	}
	if changed || len(removed) > 0 {
		r.wakeAll()
	}
}

// livenessOf is Silent for a host that has no way to this leader, and so cannot be judged.
func (r *roster) livenessOf(h *host) model.Liveness {
	quiet := min(time.Since(h.called), time.Since(r.attentive)-searchTime)
	switch {
	case h.Liveness == model.Dead:
		return model.Dead
	case r.Address == "" && h.Name != r.Host:
		return model.Silent
	case h.Liveness == model.Stopped && quiet < health.RestartGrace:
		return model.Stopped
	case quiet < max(r.Health.Timeout, lateAfter):
		return model.Alive
	}
	return model.Dead
}

func (r *roster) setLiveness(h *host, now model.Liveness) {
	if h.Liveness == now {
		return
	} else if h.Liveness = now; now == model.Dead || now == model.Silent {
		r.Log.Warn(h.condition().absence())
	} else {
		r.Log.Info("a host is "+string(now), "host", h.Name)
	}
	wait.Nudge(r.news)
	r.wakeAll()
}

// watch judges the hosts, and stores that for operators and for the next leader.
func (r *roster) watch(ctx context.Context) {
	var recording sync.WaitGroup
	defer recording.Wait()
	recording.Go(func() {
		for ctx.Err() == nil {
			_ = r.record(ctx) // The next round tries again.
			select {
			case <-ctx.Done():
			case <-r.news:
			case <-time.After(retryEvery):
			}
		}
	})
	for last := time.Now(); wait.For(ctx, judgeEvery); last = time.Now() {
		r.mu.Lock()
		if time.Since(last) > lateAfter/2 { // The silence was ours.
			r.attentive = time.Now()
		}
		for _, h := range r.hosts {
			r.setLiveness(h, r.livenessOf(h))
		}
		r.mu.Unlock()
	}
}

func (r *roster) unrecorded() map[string]model.Liveness {
	r.mu.Lock()
	defer r.mu.Unlock()
	changed := map[string]model.Liveness{}
	for name, h := range r.hosts {
		if h.Liveness != h.stored {
			changed[name] = h.Liveness
		}
	}
	return changed
}

func (r *roster) record(ctx context.Context) error {
	if len(r.unrecorded()) == 0 {
		return nil
	}
	return r.Store.Update(ctx, func(tx *store.Tx) error {
		for name, liveness := range r.unrecorded() { // It is asked again in turn, so that the later judgement wins.
			if err := tx.SetLiveness(name, liveness); err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
		return nil
	})
}

// condition is how a host is doing. One that has been removed has only its name.
type condition struct {
	record.Host
	// punctual means that it is alive, and has called just now.
	punctual bool
	repute
}

func (h *host) condition() condition {
	return condition{h.Host, h.Liveness == model.Alive && time.Since(h.called) < lateAfter, h.repute}
}

func (r *roster) condition(name string) condition {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h := r.hosts[name]; h != nil {
		return h.condition()
	}
	return condition{Host: record.Host{Name: name}}
}

// conditions lists those of all hosts, by name.
func (r *roster) conditions() (all []condition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.hosts)) {
		all = append(all, r.hosts[name].condition())
	}
	return all
}

func (c condition) removed() bool { return c.Liveness == "" }

// lost means that nothing is to wait for the host.
func (c condition) lost() bool { return c.removed() || c.Liveness == model.Dead }

// absence is empty unless there is no telling when the host will next follow an order.
func (c condition) absence() string {
	switch {
	case c.removed():
		return fmt.Sprintf("host %s has been removed", c.Name)
	case c.Liveness == model.Dead:
		return fmt.Sprintf("host %s does not call the leader", c.Name)
	case c.Liveness == model.Silent:
		return fmt.Sprintf("host %s cannot reach the leader, which has no --listen-hosts; if it is gone or renamed, run plumbline host remove %[1]s", c.Name)
	}
	return ""
}
