package octavia

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia/health"
	"github.com/plumbline/plumbline/state/octavia/record"
	"github.com/plumbline/plumbline/state/octavia/store"
)

const (
	// orderlyMoves is how many load balancers may be leaving working hosts at once. One whose
	// move has failed keeps its place, so that a drain to a faulty host does little harm.
	orderlyMoves = 4
	// shunFor is how long a host that has failed a load balancer is kept from it.
	shunFor = 10 * time.Minute
	// holderPatience is how long hosts get to say which of a pair has the VIP.
	holderPatience = 2 * time.Second
	soon           = 100 * time.Millisecond
)

// cause is why an amphora is replaced, as the metrics name it.
type cause string

const (
	vacant    cause = ""          // there is none to replace
	failed    cause = "failed"    // or its host is lost
	requested cause = "requested" // by an operator
	misplaced cause = "misplaced" // its host is drained, in another zone, or its peer's
)

// move gives a role a new amphora.
type move struct {
	role   model.Role
	old    record.Amphora // zero for a vacancy
	cause  cause
	reason string
	// optional means that nothing is amiss if no host can take it.
	optional bool
}

// delay is what keeps a move from being made: an obstacle, or something that will pass.
type delay struct {
	obstacle string
	pause    time.Duration
}

// staff sees to it that each role has an amphora, on a host where it belongs. What has
// failed is replaced at once, also in the middle of a change. What works is replaced
// only while its peer does, and so a pair one by one.
func (k *keeper) staff(ctx context.Context) (d delay, err error) {
	var urgent, orderly []move
	for _, role := range k.Roles() {
		a := k.holding(role)
		if a == nil {
			urgent = append(urgent, move{role: role})
		} else if m := k.grievance(*a); m.cause == failed {
			urgent = append(urgent, m)
		} else if m.cause != vacant {
			orderly = append(orderly, m)
		}
	}
	if !k.ProvisioningStatus.Pending() && !k.hasAny(record.AmphoraError) {
		k.endMove()
	}
	if possible, d := k.possible(urgent); len(possible) > 0 {
		return k.makeMoves(ctx, possible)
	} else if d != (delay{}) {
		return d, nil
	}

	orderly, d = k.possible(slices.DeleteFunc(orderly, func(m move) bool { return !k.isTurnOf(m) }))
	if len(orderly) == 0 {
		k.choosing = time.Time{}
		return d, nil
	} else if orderly[0].cause == misplaced && !k.beginMove() {
		return delay{pause: soon}, nil
	} else if next, known := k.standbyOf(orderly); known {
		return k.makeMoves(ctx, []move{next})
	}
	return delay{pause: soon}, nil
}

// grievance has no cause if the amphora is to stay.
func (k *keeper) grievance(a record.Amphora) move {
	m := move{role: a.Role, old: a}
	s, verdict := k.sighting(a), k.health.Verdict(a.ID)
	switch {
	case a.Condemned:
		m.cause, m.reason = requested, "an operator has asked for a failover"
	case s.removed(), s.lost() && a.Unbuilt():
		m.cause, m.reason = failed, s.absence()
	case verdict.Condition == health.Failed && (k.plan != nil || s.lost()): // A host that has no plan cannot be blamed.
		m.cause, m.reason = failed, verdict.Reason
	case a.Status == record.AmphoraError && s.Problem != "" && s.Revision == k.Revision:
		m.cause, m.reason, m.optional = failed, s.trouble(), true
	case s.Drained:
		m.cause, m.reason = misplaced, fmt.Sprintf("host %s is drained", a.Host)
	case k.Shape.Zone != "" && s.Zone != k.Shape.Zone:
		m.cause, m.reason = misplaced, fmt.Sprintf("host %s is not in the zone %q", a.Host, k.Shape.Zone)
	case k.peerOf(a.Role).Host == a.Host:
		m.cause, m.reason, m.optional = misplaced, fmt.Sprintf("both of the pair are on host %s", a.Host), true
	}
	return m
}

// peerOf is zero unless there is a wanted amphora with another role.
func (r *records) peerOf(role model.Role) record.Amphora {
	for _, a := range r.wanted() {
		if a.Role != role {
			return a
		}
	}
	return record.Amphora{}
}

// isTurnOf reports whether an amphora that may be working can be spared now.
func (k *keeper) isTurnOf(m move) bool {
	if m.cause == requested {
		return !k.hasAny(record.AmphoraBooting)
	}
	return !k.ProvisioningStatus.Pending() && k.prepared.err == nil && k.plan != nil && !slices.ContainsFunc(k.wanted(), func(a record.Amphora) bool {
		works := k.built(a) && a.Status == record.AmphoraAllocated
		return !k.sighting(a).punctual || !works && a.ID != m.old.ID
	})
}

func (k *keeper) demandOf(r *records, m move) demand {
	d := demand{zone: r.Shape.Zone, peer: r.peerOf(m.role).Host}
	for host, when := range k.shunned {
		if time.Since(when) < shunFor {
			d.avoided = append(d.avoided, host)
		}
	}
	switch {
	case m.cause == requested:
		d.avoided = append(d.avoided, m.old.Host)
	case m.cause == misplaced || m.optional:
		d.barred = append(d.avoided, m.old.Host)
	default:
		d.barred = []string{m.old.Host}
	}
	return d
}

// possible keeps the moves that a host can be found for, and says what delays the others.
func (k *keeper) possible(moves []move) (_ []move, d delay) {
	return slices.DeleteFunc(moves, func(m move) bool {
		candidates, wait := k.candidates(k.demandOf(&k.records, m))
		switch {
		case len(candidates) > 0:
			return false
		case wait:
			d.pause = retryEvery // A call or a death wakes the keeper sooner.
		case !m.optional:
			d.obstacle = k.homeless(m)
		}
		return true
	}), d
}

func (k *keeper) homeless(m move) string {
	hosts := "host"
	if k.Shape.Zone != "" {
		hosts = fmt.Sprintf("host in the zone %q", k.Shape.Zone)
	}
	if m.cause == vacant {
		return fmt.Sprintf("there is no live %s that is not drained: see plumbline host list", hosts)
	}
	return fmt.Sprintf("%s, and no other %s can take over", m.reason, hosts)
}

// standbyOf picks, of a pair that is both to move, the one without the VIP. Traffic then changes hands only once.
func (k *keeper) standbyOf(moves []move) (_ move, known bool) {
	if len(moves) == 1 {
		return moves[0], true
	}
	k.choosing = cmp.Or(k.choosing, time.Now())
	backup, master := moves[1], moves[0]
	for _, state := range []model.State{model.Down, model.Standby} {
		for _, m := range []move{backup, master} {
			if s := k.sighting(m.old); s.absence() != "" || s.statusOf(m.old.ID) == state {
				return m, true
			}
		}
	}
	return backup, time.Since(k.choosing) > holderPatience
}

// makeMoves is the transaction that begins a failover. All further steps follow from what it has stored.
func (k *keeper) makeMoves(ctx context.Context, moves []move) (d delay, err error) {
	var made []move
	err = k.amend(ctx, func(tx *store.Tx, r *records) error {
		if made = nil; !r.ProvisioningStatus.Pending() || slices.ContainsFunc(moves, func(m move) bool { return m.cause != vacant }) {
			r.beginChange()
		}
		for _, m := range moves {
			candidates, _ := k.candidates(k.demandOf(r, m))
			if len(candidates) == 0 { // Its peer has just been given the only host that is not late.
				continue
			}
			a, err := recruit(tx, m.role, candidates)
			if err != nil {
				return err
			} else if old := r.holding(m.role); old != nil {
				old.Retire(m.reason)
			}
			a.LoadBalancer, a.Since = k.id, r.Revision
			if err := tx.PutAmphora(a); err != nil { // The next one's placement counts it.
				return err
			}
			r.amphorae, made = append(r.amphorae, a), append(made, m)
		}
		return nil
	})
	if err != nil {
		return d, err
	}
	k.choosing = time.Time{}
	k.wake("") // A spare may have been taken.
	for _, m := range made {
		if m.cause == vacant {
			continue
		} else if m.cause == failed && k.sighting(m.old).punctual {
			k.shunned[m.old.Host] = time.Now()
		}
		successor := k.holding(m.role)
		k.failovers.WithLabelValues(string(m.cause)).Inc()
		k.log.Warn("failing over", "reason", m.reason, "amphora", m.old.ID, "from", m.old.Host, "successor", successor.ID, "to", successor.Host)
	}
	if len(k.wanted()) < len(k.Roles()) {
		d.pause = soon
	}
	return d, nil
}

func (k *keeper) beginMove() bool {
	k.moving = k.moving || k.moves.TryAcquire(1)
	return k.moving
}

func (k *keeper) endMove() {
	if k.moving {
		k.moving = false
		k.moves.Release(1)
	}
}
