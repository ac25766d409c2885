package octavia

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

// keeper sees one load balancer through its changes and failovers, and reports on
// it in between. It outlasts the load balancer for as long as an amphora of it may.
type keeper struct {
	*leader
	id      string
	log     *slog.Logger
	woken   chan struct{}
	stepped chan struct{} // closed once its hosts have their first orders

	// These are the follower's.
	stop context.CancelCauseFunc
	tick int64

	unread   atomic.Bool // the store may have other records
	outdated atomic.Bool // the networks or secrets may have changed

	records
	secrets  map[string]record.Secret // by reference
	prepared preparation
	plan     *plan // what its hosts are to serve; nil until that is known, and once it is nothing
	attempt  attempt
	moving   bool                  // it has one of the leader's moves
	choosing time.Time             // since when it has been asking which amphora has the VIP
	setbacks []setback             // oldest first
	origins  map[model.Role]string // the host that a working amphora was last taken from
}

var errForgotten = errors.New("the store has nothing of the load balancer any more")

func newKeeper(l *leader, id string) *keeper {
	k := &keeper{
		leader: l, id: id, log: l.Log.With("loadbalancer", id), woken: make(chan struct{}, 1), stepped: make(chan struct{}),
		secrets: map[string]record.Secret{}, origins: map[model.Role]string{},
	}
	k.unread.Store(true)
	return k
}

func (k *keeper) run(ctx context.Context) {
	defer func() {
		if errors.Is(context.Cause(ctx), errForgotten) { // At the end of a term, hosts must not hear of less.
			k.endMove()
			k.health.Watch(k.id, nil)
			k.roster.assign(k.id, nil, false)
		}
	}()
	stepped := sync.OnceFunc(func() { close(k.stepped) })
	for last := ""; ctx.Err() == nil; {
		pause, err := k.step(ctx)
		if errors.Is(err, errOvertaken) {
			pause, err = soon, nil
		} else if err != nil {
			pause, k.attempt = retryEvery, attempt{}
		}
		if err != nil && err.Error() != last && ctx.Err() == nil && k.term.holds() {
			k.log.Warn("the store has failed for this load balancer, which is left as it is", "error", err)
		}
		last = describe(err)
		k.instruct(last)
		stepped()
		select {
		case <-ctx.Done():
		case <-k.woken:
		case <-time.After(pause):
		}
	}
}

// step does what can be done now, and says how soon there may be more.
func (k *keeper) step(ctx context.Context) (time.Duration, error) {
	if err := k.refresh(ctx); err != nil {
		return 0, err
	}
	k.instruct("")
	switch {
	case k.LoadBalancer == nil:
		return k.outlast(ctx)
	case k.ProvisioningStatus == record.PendingDelete:
		return k.delete(ctx)
	}
	if err := k.bury(ctx); err != nil {
		return 0, err
	} else if k.Withheld && !k.ProvisioningStatus.Pending() {
		return k.withhold(ctx)
	}
	delay, err := k.staff(ctx)
	if err != nil {
		return 0, err
	} else if k.ProvisioningStatus.Pending() {
		return k.carryOut(ctx, delay)
	}
	return k.observe(ctx, delay)
}
