package octavia

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/octavia/record"
	"github.com/plumbline/plumbline/state/octavia/store"
)

const (
	// Only asking shows what other controllers have written.
	pollServer = 100 * time.Millisecond
	pollFile   = time.Second

	heartbeat = 10 * time.Second
	// An agent that has been silent for this long may be replaced.
	silence = 3 * heartbeat
)

var errRival = errors.New("only one controller may run an agent: give the others --no-agent")

// follower starts, wakes and ends keepers as the store's load balancers come, change and go.
type follower struct {
	*Source
	running sync.WaitGroup
	clock   int64
	heard   time.Time
}

func (s *Source) follow(ctx context.Context) error {
	f := &follower{Source: s, clock: -1}
	defer f.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for failing := ""; ; {
		err := f.attend(ctx)
		if err == nil {
			err = f.poll(ctx)
		}
		if ctx.Err() != nil {
			return nil
		} else if errors.Is(err, errRival) || errors.Is(err, store.ErrNewerSchema) {
			return err
		} else if now := describe(err); now != failing {
			failing = now
			s.change(func() { s.outage = err })
		}

		pause := pollServer
		if s.Store.Embedded() || err != nil {
			pause = pollFile
		}
		select {
		case <-ctx.Done():
		case <-s.Store.Written():
		case <-time.After(pause):
		}
	}
}

func describe(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// attend keeps two hosts from both putting every VIP on the network.
func (f *follower) attend(ctx context.Context) error {
	if time.Since(f.heard) < heartbeat {
		return nil
	}
	err := f.Store.Update(ctx, func(tx *store.Tx) error {
		agents, err := tx.Agents().List()
		if err != nil {
			return err
		}
		for _, other := range agents {
			if other.Name == f.Agent {
				continue
			} else if time.Since(other.Heard) < silence {
				return fmt.Errorf("%s is served by %s, and %w", f.Store, other.Name, errRival)
			} else if err := tx.Agents().Delete(other.Name); err != nil {
				return err
			}
			f.Log.Warn("taking the place of a silent agent, whose load balancers must not be running still", "agent", other.Name)
		}
		return tx.Agents().Put(f.Agent, store.Agent{Name: f.Agent, Heard: time.Now().UTC()})
	})
	if err == nil {
		f.heard = time.Now()
	}
	return err
}

func (f *follower) poll(ctx context.Context) error {
	var clock int64
	var ticks map[string]int64
	err := f.Store.View(ctx, func(tx *store.Tx) (err error) {
		if clock, err = tx.Clock(); err == nil && clock != f.clock {
			ticks, err = tx.Ticks()
		}
		return err
	})
	if err != nil || clock == f.clock {
		return err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	changed := !f.read
	for id, k := range f.keepers {
		if _, stored := ticks[id]; !stored {
			k.stop()
			delete(f.keepers, id)
			changed = true
		}
	}
	for id, tick := range ticks {
		if k := f.keepers[id]; k == nil {
			f.keepers[id] = f.start(ctx, id, tick)
		} else if k.tick != tick {
			k.tick = tick
			wait.Nudge(k.wake)
		}
	}
	if f.clock, f.read = clock, true; changed {
		f.dirty = true
		wait.Nudge(f.poke)
	}
	return nil
}

func (f *follower) start(ctx context.Context, id string, tick int64) *keeper {
	ctx, stop := context.WithCancel(ctx)
	k := &keeper{Source: f.Source, id: id, log: f.Log.With("loadbalancer", id), wake: make(chan struct{}, 1), stop: stop, tick: tick}
	k.secrets = map[string]record.Secret{}
	f.running.Go(func() { k.run(ctx) })
	return k
}
