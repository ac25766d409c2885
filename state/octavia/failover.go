package octavia

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// orderlyMoves is how many load balancers may be leaving working hosts at once. One whose
	// move has failed keeps its place, so that a drain to a faulty host does little harm.
	orderlyMoves = 4
	// holderPatience is how long hosts get to say which of a pair has the VIP.
	holderPatience = 2 * time.Second
)

// cause is why an amphora is replaced, as the metrics name it.
type cause string

const (
	vacant    cause = ""          // there is none to replace
	failed    cause = "failed"    // or its host is lost
	requested cause = "requested" // by an operator
	misplaced cause = "misplaced" // its host is drained, in another zone, or its peer's
)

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
	s, verdict, balk := k.sighting(a), k.health.Verdict(a.ID), k.balk(a)
	switch {
	case a.Condemned:
		m.cause, m.reason = requested, "an operator has asked for a failover"
	case s.removed(), s.lost() && a.Unbuilt():
		m.cause, m.reason = failed, s.absence()
	case verdict.Condition == health.Failed && (k.plan != nil || s.lost()): // A host that has no plan cannot be blamed.
		m.cause, m.reason = failed, verdict.Reason
	case balk != "":
		m.cause, m.reason, m.optional = failed, balk, true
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
		works := k.built(a) && a.Status == record.AmphoraAllocated && k.health.Verdict(a.ID).Condition == health.Well
		return !k.sighting(a).punctual || !works && a.ID != m.old.ID
	})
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
