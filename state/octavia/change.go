package octavia

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// A change fails once a host has had trouble with it for this long, or a service has been away.
	hostPatience    = 30 * time.Second
	servicePatience = 5 * time.Minute
	// A change that is in place is ACTIVE once it takes traffic, or after this long.
	trafficPatience = 10 * time.Second
)

// attempt is how long one change has been in each of its states.
type attempt struct {
	revision int64
	told     time.Time // its hosts
	inPlace  time.Time
	// troubled is by patience, so that the wait for a service does not use up the hosts'.
	troubled map[time.Duration]time.Time
}

func (k *keeper) currentAttempt() *attempt {
	if k.attempt.troubled == nil || k.attempt.revision != k.Revision {
		k.attempt = attempt{revision: k.Revision, troubled: map[time.Duration]time.Time{}}
	}
	return &k.attempt
}

// carryOut takes a pending change as far as it can go. A failover is one like any other.
func (k *keeper) carryOut(ctx context.Context, d delay) (time.Duration, error) {
	condemned := slices.ContainsFunc(k.amphorae, func(a record.Amphora) bool { return a.Condemned })
	if len(k.wanted()) < len(k.Roles()) || condemned && !k.hasAny(record.AmphoraBooting) { // A move must come first.
		if d.obstacle != "" {
			return k.endure(ctx, d.obstacle, hostPatience)
		}
		return cmp.Or(d.pause, soon), nil
	} else if err := k.prepare(ctx); err != nil {
		return k.endure(ctx, err.Error(), patienceWith(err))
	}
	attempt := k.currentAttempt()
	attempt.told = cmp.Or(attempt.told, time.Now())
	awaited := slices.DeleteFunc(k.wanted(), func(a record.Amphora) bool { return a.Condemned && k.sighting(a).trouble() != "" })
	for _, a := range awaited {
		if s := k.sighting(a); s.Hopeless && s.Revision == k.Revision {
			return k.endure(ctx, s.trouble(), 0)
		} else if s.trouble() != "" {
			return k.endure(ctx, cmp.Or(d.obstacle, s.trouble()), hostPatience)
		}
	}
	for _, a := range awaited {
		if !k.built(a) {
			return k.await(ctx, a.Host)
		} else if a.Unbuilt() {
			k.roster.redeem(a.Host)
		}
	}

	attempt.inPlace = cmp.Or(attempt.inPlace, time.Now())
	status, ready := k.readiness(awaited)
	if left := trafficPatience - time.Since(attempt.inPlace); !ready && left > 0 {
		return left, nil
	} else if condemned {
		return k.passTurn(ctx, awaited)
	}
	err := k.end(ctx, func(r *records) {
		r.Succeed()
		health.Apply(r.LoadBalancer, status)
	})
	if err == nil {
		k.prepared.stage = k.stage() // What is served is the same.
		k.log.Info("the change is done", "revision", k.Revision)
	}
	return 0, err
}

// passTurn lets the next amphora of a pair be replaced, unless the last one's successor could not take over from it.
func (k *keeper) passTurn(ctx context.Context, amphorae []record.Amphora) (time.Duration, error) {
	for _, a := range amphorae {
		if s := k.sighting(a); a.Unbuilt() && s.statusOf(a.ID) == model.Down {
			return k.endure(ctx, "host "+a.Host+": the new amphora is down: "+s.Status.Amphorae[a.ID].Reason, 0)
		}
	}
	return 0, k.edit(ctx, k.commission)
}

// readiness says whether the amphorae take traffic, with each new one able to,
// and returns the load balancer's status as the holder of the VIP sees it.
func (k *keeper) readiness(amphorae []record.Amphora) (status model.LoadBalancerStatus, ready bool) {
	status.Unknown = true
	held, fit := false, true
	for _, a := range amphorae {
		s := k.sighting(a)
		if s.Status == nil {
			return model.LoadBalancerStatus{Unknown: true}, false
		}
		state := s.statusOf(a.ID)
		if state == model.Active || status.Unknown {
			status = *s.Status
		}
		held = held || state == model.Active || !a.IsAppliance()
		fit = fit && (a.Status != record.AmphoraBooting || state != model.Down)
	}
	return status, (held && fit || !k.AdminStateUp) && listens(status)
}

// listens does not ask whether the members are well.
func listens(status model.LoadBalancerStatus) bool {
	for _, pool := range status.Pools {
		if pool.OperatingStatus == model.OperatingError { // Without amphorae, its listeners then are too.
			return true
		}
	}
	for _, l := range status.Listeners {
		if l.OperatingStatus == model.OperatingError {
			return false
		}
	}
	return true
}

// commission puts the new amphorae that have been built into service.
func (k *keeper) commission(r *records) {
	for i, a := range r.amphorae {
		if a.Unbuilt() && k.built(a) {
			r.amphorae[i].Become(record.AmphoraAllocated)
		}
	}
	k.plan.notePorts(r)
}

// await is for a host that tells of no trouble, and has not finished.
func (k *keeper) await(ctx context.Context, host string) (time.Duration, error) {
	attempt := k.currentAttempt()
	if attempt.told = cmp.Or(attempt.told, time.Now()); time.Since(attempt.told) < stuckAfter {
		return retryEvery, nil
	}
	return k.endure(ctx, unfinished(host), servicePatience)
}

func unfinished(host string) string {
	return "host " + host + " has not finished with it: see plumbline status there"
}

func patienceWith(err error) time.Duration {
	if errors.Is(err, tenant.ErrUnavailable) {
		return servicePatience
	}
	return 0
}

// endure notes what is in a change's way, and fails the change once patience has run out.
func (k *keeper) endure(ctx context.Context, obstacle string, patience time.Duration) (time.Duration, error) {
	attempt := k.currentAttempt()
	attempt.troubled[patience] = cmp.Or(attempt.troubled[patience], time.Now())
	if time.Since(attempt.troubled[patience]) < patience {
		return retryEvery, k.note(ctx, obstacle, func(*records) {})
	}
	err := k.end(ctx, func(r *records) {
		r.Withheld = r.Withheld || r.ProvisioningStatus == record.PendingDelete // Its ports may be gone.
		r.Failure = obstacle
		r.Fail()
	})
	if err == nil {
		k.log.Error("the change has failed", "revision", attempt.revision, "reason", obstacle)
	}
	return 0, err
}

// end concludes a change. A failover that is unfinished then has failed.
func (k *keeper) end(ctx context.Context, conclude func(*records)) error {
	return k.edit(ctx, func(r *records) {
		k.commission(r)
		conclude(r)
		for i := range r.amphorae {
			a := &r.amphorae[i]
			if a.Status == record.AmphoraBooting {
				a.Become(record.AmphoraError)
			}
			if a.Status == record.AmphoraError || a.Condemned {
				r.ProvisioningStatus, a.Condemned = record.Error, false
			}
		}
		if r.Obstacle = ""; len(inError(r.LoadBalancer)) == 0 {
			r.Failure = ""
		}
	})
}
