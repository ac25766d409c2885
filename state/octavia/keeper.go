package octavia

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia/record"
	"github.com/plumbline/plumbline/state/octavia/store"
	"github.com/plumbline/plumbline/state/octavia/tenant"
)

const (
	// A change fails once the host has had trouble with it for this long, or a service has been away.
	hostPatience    = 30 * time.Second
	servicePatience = 5 * time.Minute
	// A change that is in place is ACTIVE once it takes traffic, or after this long.
	trafficPatience = 10 * time.Second

	retryEvery = time.Second
)

// wish is what a keeper wants of the host: a load balancer, or what it has left alone, or neither.
type wish struct {
	lb      *model.LoadBalancer
	unknown string // why it is to be left alone
}

func (w *wish) isNothing() bool { return w != nil && *w == wish{} }

// sighting is what the host has of a load balancer, once it has been given a wish.
type sighting struct {
	of      *wish
	present bool
	model.Progress
}

// keeper sees one load balancer through its changes, and reports on it in between.
type keeper struct {
	*Source
	id   string
	log  *slog.Logger
	wake chan struct{}
	stop func()

	// These are under the source's lock. Only the keeper sets wish.
	tick     int64 // of the store's entry
	outdated bool  // the site has changed
	wish     *wish // nil until it is known
	seen     sighting

	entry    store.Entry
	secrets  map[string]record.Secret // by reference
	prepared preparation
	attempt  attempt
}

// attempt is how long one change has been in each of its states.
type attempt struct {
	revision int64
	done     time.Time
	// troubled is by patience, so that the wait for a service does not use up the host's.
	troubled map[time.Duration]time.Time
}

func (k *keeper) run(ctx context.Context) {
	for ctx.Err() == nil {
		pause, err := k.step(ctx)
		if err != nil { // It is the store's, and the source reports that.
			k.log.Debug("the store has failed", "error", err)
			pause, k.attempt = retryEvery, attempt{}
		}
		if err != nil && k.wish == nil && ctx.Err() == nil { // The others must not wait for this one.
			k.log.Error("the load balancer cannot be read, and is left as it is", "error", err)
			k.change(func() { k.wish = &wish{unknown: err.Error()} })
		}
		select {
		case <-ctx.Done():
		case <-k.wake:
		case <-time.After(pause):
		}
	}
}

// step does what can be done now, and says how soon there may be more.
func (k *keeper) step(ctx context.Context) (time.Duration, error) {
	if err := k.refresh(ctx); err != nil {
		return 0, err
	}
	if k.attempt.troubled == nil || k.attempt.revision != k.entry.Revision {
		k.attempt = attempt{revision: k.entry.Revision, troubled: map[time.Duration]time.Time{}}
	}
	switch status := k.entry.ProvisioningStatus; {
	case status == record.PendingDelete:
		return k.remove(ctx)
	case status.Pending():
		return k.carryOut(ctx)
	case k.entry.Withheld:
		k.wishNothing()
		return time.Hour, k.note(ctx, k.sighting().Problem, &model.LoadBalancerStatus{})
	}
	return k.observe(ctx)
}

func (k *keeper) refresh(ctx context.Context) error {
	k.mu.Lock()
	current := k.entry.LoadBalancer != nil && k.entry.Tick == k.tick
	k.mu.Unlock()
	if current {
		return nil
	}
	return k.Store.View(ctx, func(tx *store.Tx) error {
		entry, err := tx.Entry(k.id)
		if err == nil {
			k.entry = entry
		}
		return err
	})
}

// sighting is zero until the host has been given the latest wish.
func (k *keeper) sighting() sighting {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.seen.of != k.wish {
		return sighting{}
	}
	return k.seen
}

func (k *keeper) wishNothing() {
	if !k.wish.isNothing() {
		k.change(func() { k.wish = &wish{} })
		k.prepared = preparation{}
	}
}

func (k *keeper) carryOut(ctx context.Context) (time.Duration, error) {
	if err := k.prepare(ctx); err != nil {
		return k.endure(ctx, err.Error(), patienceWith(err))
	}
	switch seen := k.sighting(); {
	case seen.Revision != k.entry.Revision:
		return retryEvery, nil
	case seen.Hopeless:
		return k.endure(ctx, seen.Problem, 0)
	case seen.Problem != "":
		return k.endure(ctx, seen.Problem, hostPatience)
	}

	k.attempt.done = cmp.Or(k.attempt.done, time.Now())
	status, waited := k.host.Status(ctx, k.id), time.Since(k.attempt.done)
	if !takesTraffic(status) && waited < trafficPatience {
		return max(waited/4, 10*time.Millisecond), nil
	}
	ended, err := k.end(ctx, func(e *store.Entry) {
		e.Succeed()
		applyStatus(e, status)
	})
	if ended {
		k.prepared.stage = stageOf(k.entry) // What is served is the same.
		k.log.Info("the change is done", "revision", k.entry.Revision)
	}
	return retryEvery, err
}

// remove gives the ports back only once the host has let go of them, and the record last.
func (k *keeper) remove(ctx context.Context) (time.Duration, error) {
	k.wishNothing()
	switch seen := k.sighting(); {
	case seen.present && seen.Problem != "":
		return k.endure(ctx, seen.Problem, hostPatience)
	case seen.present || seen.of == nil:
		return retryEvery, nil
	}
	k.mu.Lock()
	delete(k.hosted, k.id)
	k.mu.Unlock()
	if err := k.errand(ctx, func(ctx context.Context) error { return k.Networks.Release(ctx, k.id) }); err != nil {
		return k.endure(ctx, err.Error(), patienceWith(err))
	}
	// The end of the record is the end of ctx.
	if err := k.Store.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error { return tx.Delete(k.id) }); err != nil {
		return 0, err
	}
	k.log.Info("the load balancer is deleted")
	k.stop()
	return 0, nil
}

func patienceWith(err error) time.Duration {
	if errors.Is(err, tenant.ErrUnavailable) {
		return servicePatience
	}
	return 0
}

// endure notes what is in a change's way, and fails the change once patience has run out.
func (k *keeper) endure(ctx context.Context, obstacle string, patience time.Duration) (time.Duration, error) {
	k.attempt.troubled[patience] = cmp.Or(k.attempt.troubled[patience], time.Now())
	if time.Since(k.attempt.troubled[patience]) < patience {
		return retryEvery, k.note(ctx, obstacle, nil)
	}
	ended, err := k.end(ctx, func(e *store.Entry) {
		e.Withheld = e.Withheld || e.ProvisioningStatus == record.PendingDelete // Its ports may be gone.
		e.Failure = obstacle
		e.Fail()
	})
	if ended {
		k.log.Error("the change has failed", "revision", k.attempt.revision, "reason", obstacle)
	}
	return 0, err
}

// end reports whether it was this call that ended the change.
func (k *keeper) end(ctx context.Context, conclude func(*store.Entry)) (ended bool, err error) {
	err = k.amend(ctx, func(e *store.Entry) {
		if ended = e.ProvisioningStatus.Pending(); ended {
			conclude(e)
			if e.Obstacle = ""; len(inError(e.LoadBalancer)) == 0 {
				e.Failure = ""
			}
		}
	})
	return ended && err == nil, err
}

// amend edits the stored entry, unless the API has changed it since it was read.
func (k *keeper) amend(ctx context.Context, edit func(*store.Entry)) error {
	var stored store.Entry
	err := k.Store.Update(ctx, func(tx *store.Tx) (err error) {
		if stored, err = tx.Entry(k.id); err != nil || stored.Tick != k.entry.Tick {
			return err
		}
		edit(&stored)
		return tx.PutEntry(stored)
	})
	if err == nil {
		k.entry = stored
	} else {
		k.entry.Tick = -1 // The write may have been made, so the entry is to be read again.
	}
	return err
}
