package octavia

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/authority"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/wait"
)

// tempo is that of the lease. Each controller goes by its own clock alone.
type tempo struct {
	look  time.Duration // between a standby's readings
	renew time.Duration // between a leader's renewals
	// A leader stops this long after it began its last renewal, and a standby
	// takes over when it has seen none for the longer time.
	lapse, takeover time.Duration
}

func tempoOf(s *store.Store) tempo {
	if s.Embedded() { // Each renewal is a sync of the disk, and a standby is rare.
		return tempo{look: time.Second, renew: 10 * time.Second, lapse: 25 * time.Second, takeover: 30 * time.Second}
	}
	return tempo{look: 100 * time.Millisecond, renew: 500 * time.Millisecond, lapse: 2500 * time.Millisecond, takeover: 3 * time.Second}
}

// releasePatience is how long a clean stop waits for the store.
const releasePatience = 2 * time.Second

var errLapsed = errors.New("the store has not renewed this controller's lease in time")

// candidate is what a controller knows of the lease.
type candidate struct {
	*Controller
	tempo
	enrolled bool
	seen     store.Lease
	since    time.Time // when it was first seen so
	held     int64     // the last term that was this controller's
}

// Run stands by and leads in turn, until ctx ends. It fails only if the store has a newer schema.
func (c *Controller) Run(ctx context.Context) error {
	if c.o.Host == "" && c.o.Address == "" {
		c.setStanding(nil, hostapi.Standby{})
		return nil
	}
	e := &candidate{Controller: c, tempo: tempoOf(c.o.Store)}
	for last := ""; ; {
		t, err := e.stand(ctx)
		if t != nil {
			last, err = "", e.lead(ctx, t)
		}
		c.setStanding(nil, err)
		switch _, standby := errors.AsType[hostapi.Standby](err); {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, store.ErrNewerSchema):
			return err
		case err.Error() == last:
		case standby:
			c.o.Log.Info("standing by", "leader", e.seen.Holder)
		default:
			c.o.Log.Warn("this controller cannot lead", "reason", err)
		}
		if last = err.Error(); !wait.For(ctx, e.look) {
			return nil
		}
	}
}

// stand takes the lease if it is to be had, or else says why not.
func (e *candidate) stand(ctx context.Context) (*term, error) {
	if e.o.Host != "" && !e.enrolled {
		if err := e.o.Store.Update(ctx, func(tx *store.Tx) error { return authority.EnrolOwn(tx, e.o.Host, e.o.Zone) }); err != nil {
			return nil, err
		}
		e.enrolled = true
	}
	var lease store.Lease
	if err := e.o.Store.View(ctx, func(tx *store.Tx) (err error) {
		lease, err = tx.Lease()
		return err
	}); err != nil {
		return nil, err
	}
	// A file's last leader was on this machine, and most likely this controller before a crash.
	restarted := e.since.IsZero() && e.o.Store.Embedded()
	if e.since.IsZero() || !lease.Same(e.seen) {
		e.seen, e.since = lease, time.Now()
	}
	switch {
	case lease.Holder == "" || lease.Term == e.held || restarted || time.Since(e.since) >= e.takeover:
	case lease.Address == "":
		return nil, fmt.Errorf("%w, and the leader, %s, has no --listen-hosts", hostapi.Standby{}, lease.Holder)
	default:
		return nil, hostapi.Standby{Leader: lease.Address}
	}

	began := time.Now()
	number, err := e.o.Store.TakeLease(ctx, lease, e.o.Name, e.o.Address)
	if errors.Is(err, store.ErrDeposed) {
		return nil, hostapi.Standby{}
	} else if err != nil {
		return nil, err
	}
	e.held = number
	t := &term{number: number}
	t.extend(began.Add(e.lapse))
	return t, nil
}

// lead returns why the term has ended.
func (e *candidate) lead(ctx context.Context, t *term) error {
	work, end := context.WithCancelCause(store.Under(ctx, t.number))
	t.over = work.Done()
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		end(e.keep(work, t))
	}()
	l, err := newLeader(work, e.Controller, t)
	if err == nil {
		e.o.Log.Info("this controller leads", "term", t.number)
		err = l.run(work, func() { e.setStanding(l, nil) })
	}
	end(err)
	<-renewed
	if ctx.Err() == nil {
		return context.Cause(work)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releasePatience)
	defer cancel()
	_ = e.o.Store.ReleaseLease(ctx, t.number) // It lapses otherwise.
	return hostapi.Standby{}
}

// keep renews the lease until that fails.
func (e *candidate) keep(ctx context.Context, t *term) error {
	for wait.For(ctx, e.renew) {
		began := time.Now()
		renewal, cancel := context.WithDeadline(ctx, *t.lapses.Load())
		err := e.o.Store.RenewLease(renewal, t.number)
		if cancel(); !t.holds() {
			return fmt.Errorf("%s: %w", e.o.Store, errLapsed)
		} else if err != nil {
			return err
		}
		t.extend(began.Add(e.lapse))
	}
	return ctx.Err()
}

// term is one controller's time as the leader. The store fences its writes. All else that it does must ask.
type term struct {
	number int64
	lapses atomic.Pointer[time.Time]
	over   <-chan struct{}
}

func (t *term) extend(until time.Time) { t.lapses.Store(&until) }

// holds is false before any other controller can lead, even in a process that has stood still.
func (t *term) holds() bool {
	select {
	case <-t.over:
		return false
	default:
		return time.Now().Before(*t.lapses.Load())
	}
}
