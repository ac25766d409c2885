package octavia

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/record"
)

// Each load balancer's status is stored this often, or as many in all allow.
const observeEvery, observePace = time.Second, 25 * time.Millisecond

// memberPace spares the store, which rewrites a whole tree for any news of it.
const memberPace = 2 * time.Millisecond

func membersOf(lb *record.LoadBalancer) (count int) {
	for _, pool := range lb.Pools {
		count += len(pool.Members)
	}
	return count
}

// observe keeps the status of a load balancer that no change is under way for.
func (k *keeper) observe(ctx context.Context, d delay) (time.Duration, error) {
	if !k.check(ctx) {
		d.pause = soon
	}
	obstacle := cmp.Or(d.obstacle, describe(k.prepared.err), describe(k.prepared.unread))
	current := false // Until a host has undone a failed change, what it says is about that.
	for _, a := range k.wanted() {
		s := k.sighting(a)
		if a.Status == record.AmphoraError && k.built(a) {
			return 0, k.edit(ctx, (*records).beginChange) // The failover that had failed can be finished.
		}
		current = current || s.action == serve && s.Revision == s.plan.Revision
		if verdict := k.health.Verdict(a.ID); verdict.Condition == health.Stopped && s.absence() != "" {
			obstacle = cmp.Or(obstacle, s.absence()+", and nothing fails over: "+verdict.Reason)
		} else {
			obstacle = cmp.Or(obstacle, verdict.Reason, s.trouble())
		}
	}
	pause := max(k.paced(observeEvery, observePace), memberPace*time.Duration(membersOf(k.LoadBalancer)))
	return cmp.Or(d.pause, pause), k.note(ctx, obstacle, func(r *records) {
		if current {
			health.Apply(r.LoadBalancer, k.health.Status(k.id, k.plan.Revision))
		}
		r.Counted = k.health.Count(r.LoadBalancer, r.Counted)
		k.plan.notePorts(r)
		k.noteBreaker(r)
	})
}

func (k *keeper) noteBreaker(r *records) {
	for i, a := range r.amphorae {
		switch verdict := k.health.Verdict(a.ID); {
		case a.Status == record.AmphoraAllocated && verdict.Condition == health.Stopped:
			r.amphorae[i].Become(record.AmphoraFailoverStopped)
		case a.Status == record.AmphoraFailoverStopped && verdict.Condition != health.Stopped:
			r.amphorae[i].Become(record.AmphoraAllocated)
		}
	}
}

// note stores an obstacle, and what else has been observed. It writes only what is news.
func (k *keeper) note(ctx context.Context, obstacle string, observed func(*records)) error {
	edit := func(r *records) {
		r.Obstacle = obstacle
		observed(r)
	}
	if obstacle != "" && obstacle != k.Obstacle && ctx.Err() == nil {
		k.log.Warn("the load balancer is not as it is stored", "reason", obstacle)
	}
	before := k.digest()
	if edit(&k.records); reflect.DeepEqual(before, k.digest()) {
		return nil
	}
	return k.edit(ctx, edit)
}

// digest lists all that note can change.
func (r *records) digest() []any {
	digest := []any{r.Obstacle, slices.Clone(r.amphorae)}
	for _, object := range r.Objects() {
		digest = append(digest, object.OperatingStatus)
	}
	for _, l := range r.Listeners {
		digest = append(digest, l.Stats)
	}
	for _, a := range r.amphorae {
		digest = append(digest, r.Counted[a.ID])
	}
	return digest
}
