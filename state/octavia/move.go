package octavia

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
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

func (k *keeper) demandOf(r *records, m move) demand {
	d := demand{zone: r.Shape.Zone, peer: r.peerOf(m.role).Host, avoided: k.shunned(), orderly: m.cause == misplaced}
	switch {
	case m.cause == requested:
		d.avoided = append(d.avoided, m.old.Host)
	case m.cause == misplaced || m.optional:
		d.barred = append([]string{m.old.Host}, d.avoided...)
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
		case k.wayBack(m) != "":
			return false
		case k.isSetback(m) && len(k.shunned()) >= setbacksAtMost:
			if !m.optional {
				d.obstacle = fmt.Sprintf("%s; it has been replaced %d times in %.0f minutes, and stays for now", m.reason, setbacksAtMost, shunFor.Minutes())
			}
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
	obstacle := fmt.Sprintf("%s, and no other %s can take over", m.reason, hosts)
	for _, h := range k.roster.conditions() {
		if m.cause == misplaced && h.spoiled != "" {
			return fmt.Sprintf("%s; a move has failed (%s): mend that, and drain again", obstacle, h.spoiled)
		}
	}
	return obstacle
}

// makeMoves is the transaction that begins a failover. All further steps follow from what it has stored.
func (k *keeper) makeMoves(ctx context.Context, moves []move) (d delay, err error) {
	var made []move
	err = k.amend(ctx, func(tx *store.Tx, r *records) error {
		if made = nil; !r.ProvisioningStatus.Pending() || slices.ContainsFunc(moves, func(m move) bool { return m.cause != vacant }) {
			r.beginChange()
		}
		for _, m := range moves {
			a, err := k.successor(tx, r, m)
			if err != nil {
				return err
			} else if a.ID == "" {
				continue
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
		if k.remember(m); m.cause == vacant {
			continue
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

// successor is zero if its peer has just been given the only host that is not late.
func (k *keeper) successor(tx *store.Tx, r *records, m move) (a record.Amphora, err error) {
	if host := k.wayBack(m); host != "" {
		a = record.NewAmphora(host)
		a.Role = m.role
	} else if candidates, _ := k.candidates(k.demandOf(r, m)); len(candidates) > 0 {
		return recruit(tx, m.role, candidates)
	}
	return a, nil
}
