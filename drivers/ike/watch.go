package ike

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/resources/process"
)

// No event tells of a frozen daemon or an unloaded connection, so each daemon
// is asked. The mean rate is bounded, so that a large host pays no more. All are
// asked together, since waking up costs more than asking.
const (
	pulseEvery    = time.Second // at most
	pulsesASecond = 16
	pulsesAtOnce  = 16
	pulseTimeout  = 300 * time.Millisecond
)

// Listener is told of what happens in the gateways. It must not block.
type Listener interface {
	Wake(scope string)
	Tunnel(scope, child string, up bool)
}

// Watcher keeps a subscription to each gateway's daemon.
type Watcher struct {
	ctx      context.Context
	driver   *Driver
	listener Listener

	mu            sync.Mutex
	subscriptions map[string]*subscription // by scope
	readers       sync.WaitGroup
}

type subscription struct {
	Subscription
	daemon process.Identity
	loaded []string // what the last pass saw; guarded by the watcher's mutex
}

// NewWatcher returns a watcher that works until ctx ends.
func (dr *Driver) NewWatcher(ctx context.Context, listener Listener) *Watcher {
	return &Watcher{ctx: ctx, driver: dr, listener: listener, subscriptions: map[string]*subscription{}}
}

// Follow subscribes to the daemon among what a scope was seen to own.
func (w *Watcher) Follow(s engine.Scope, owned []engine.Resource) {
	var processes []process.Process
	var loaded, up []string
	for _, r := range owned {
		if p, ok := r.(process.Process); ok {
			processes = append(processes, p)
		} else if c, ok := r.(Connection); ok && c.seen.fault != notLoaded {
			loaded, up = append(loaded, c.Name), append(up, c.seen.up...)
		}
	}
	slices.Sort(loaded)
	b, daemon := w.driver.runningAmong(processes)

	w.mu.Lock()
	old := w.subscriptions[s.Name]
	if old != nil {
		old.loaded = loaded
	}
	w.mu.Unlock()
	if old != nil && old.daemon == daemon.Identity {
		old.Saw(up)
		return
	} else if old != nil {
		old.Saw(nil)
		old.Close()
	}
	if b != nil {
		w.subscribe(s, b, daemon, &subscription{daemon: daemon.Identity, loaded: loaded})
	}
}

// subscribe leaves a failure to the next pass.
func (w *Watcher) subscribe(s engine.Scope, b Backend, p process.Process, sub *subscription) {
	var err error
	if sub.Subscription, err = b.Subscribe(w.ctx, s, p, w.listener); err != nil {
		return
	}
	w.mu.Lock()
	w.subscriptions[s.Name] = sub
	w.mu.Unlock()
	w.listener.Wake(s.Name) // for whatever happened since the pass looked

	w.readers.Go(func() {
		defer context.AfterFunc(w.ctx, sub.Close)()
		sub.Relay()
		sub.Close()
		w.mu.Lock()
		if w.subscriptions[s.Name] == sub {
			delete(w.subscriptions, s.Name)
		}
		w.mu.Unlock()
		w.listener.Wake(s.Name)
	})
}

// Run takes the daemons' pulses, and returns when the watcher's context has
// ended. Follow must not be called after that.
func (w *Watcher) Run() {
	defer w.readers.Wait()
	for pause := pulseEvery; wait.For(w.ctx, pause); {
		w.mu.Lock()
		scopes := slices.Collect(maps.Keys(w.subscriptions))
		w.mu.Unlock()

		var pulses errgroup.Group
		pulses.SetLimit(pulsesAtOnce)
		for _, scope := range scopes {
			pulses.Go(func() error {
				w.pulse(scope)
				return nil
			})
		}
		_ = pulses.Wait()
		pause = max(pulseEvery, time.Duration(len(scopes))*time.Second/pulsesASecond)
	}
}

func (w *Watcher) pulse(scope string) {
	w.mu.Lock()
	sub := w.subscriptions[scope]
	if sub == nil {
		w.mu.Unlock()
		return
	}
	loaded := sub.loaded
	w.mu.Unlock()
	ctx, cancel := context.WithTimeout(w.ctx, pulseTimeout)
	defer cancel()
	if !sub.Steady(ctx, loaded) {
		w.listener.Wake(scope)
	}
}
