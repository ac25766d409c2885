package octavia

import (
	"context"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/wait"
)

// Only asking shows what other processes have written.
const pollServer, pollFile = 100 * time.Millisecond, time.Second

// follower starts, wakes and ends keepers as the store's load balancers come,
// change and go, and keeps the roster's hosts as they are stored.
type follower struct {
	*leader
	clock int64
}

func (f *follower) follow(ctx context.Context) error {
	pause := pollServer
	if f.Store.Embedded() {
		pause = pollFile
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-f.Store.Written():
		case <-time.After(pause):
		}
		if err := f.poll(ctx); err != nil {
			return err
		}
	}
}

func (f *follower) poll(ctx context.Context) error {
	var clock int64
	var ticks map[string]int64
	var hosts []record.Host
	err := f.Store.View(ctx, func(tx *store.Tx) (err error) {
		if clock, err = tx.Clock(); err != nil || clock == f.clock {
			return err
		} else if lease, err := tx.Lease(); err != nil {
			return err
		} else if lease.Term != f.term.number {
			return store.ErrDeposed
		} else if hosts, err = tx.Hosts().List(); err != nil {
			return err
		}
		ticks, err = tx.Ticks()
		return err
	})
	if err != nil || clock == f.clock {
		return err
	}
	f.clock = clock
	f.roster.enlist(hosts) // A keeper takes a host that is not listed for one that was removed.

	f.mu.Lock()
	defer f.mu.Unlock()
	for id, k := range f.keepers {
		if _, stored := ticks[id]; !stored {
			k.stop(errForgotten)
			delete(f.keepers, id)
		}
	}
	for id, tick := range ticks {
		if k := f.keepers[id]; k == nil {
			f.keepers[id] = f.start(ctx, id, tick)
		} else if k.tick != tick {
			k.tick = tick
			k.unread.Store(true)
			wait.Nudge(k.woken)
		}
	}
	return nil
}

func (f *follower) start(ctx context.Context, id string, tick int64) *keeper {
	k := newKeeper(f.leader, id)
	ctx, k.stop = context.WithCancelCause(ctx)
	k.tick = tick
	f.running.Go(func() { k.run(ctx) })
	return k
}
