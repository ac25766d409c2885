package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

// These times are in heartbeats.
const (
	// A server that takes longer is left for another, before the others miss us.
	callBeats = 2
	// A host schedules once it has watched the others for this long. New routers
	// also wait this long after a host has joined, for more that start with it.
	settleBeats = 3
	// They wait no longer than this, for files to agree and hosts to stop coming.
	rolloutBeats = 2 * beatsPerPatience
)

// resident is a member that stays: it beats, watches the others and schedules.
type resident struct {
	member
	journal *journal
	now     func() time.Time

	census       census
	retired      []string
	ledgerRead   time.Time
	frozen       time.Time // when most hosts last seemed dead
	waitingSince time.Time // since when routers have awaited a settled cluster
}

func (r *resident) beats(n int) time.Duration { return time.Duration(n) * r.interval() }

// round is one heartbeat and what follows from it. The wish is nil until the
// file is known. Even after an error the ledger may have news.
func (r *resident) round(ctx context.Context, w *wish, reports map[string]report) error {
	if err := r.exchange(ctx, w, reports); err != nil {
		r.census.lostContact()
		r.retired = nil
		return err
	}
	now := r.now()
	r.hosts = rosterOf(r.ledger, r.members, r.DeadAfter)
	r.census.observe(r.hosts, now, r.DeadAfter/2)
	if r.journal.frozen(r.hosts.mostSeemDead()) {
		r.frozen = now
	}
	if w == nil || r.hosts[r.chassis] == nil {
		return nil
	}

	s := &scheduler{ledger: r.ledger.Clone(), hosts: r.hosts, wish: w}
	retired := r.decide(s, now)
	switch err := r.swap(ctx, s.ledger); {
	case errors.Is(err, ovsdb.ErrUnmet): // Another host was first, and has probably decided the same.
		return r.amend(ctx, func(ovn.Ledger) error { return nil })
	case err != nil:
		return err
	}
	r.retired = retired
	r.journal.decided(s)
	return nil
}

// exchange asks both databases at once, so that two silent servers cost one timeout.
func (r *resident) exchange(ctx context.Context, w *wish, reports map[string]report) error {
	if err := r.identify(ctx); err != nil {
		return err
	}
	var south error
	var both sync.WaitGroup
	// A host that cannot read the ledger can learn of no new router, so it had better seem dead.
	if entry := r.entry(w, reports); r.now().Sub(r.ledgerRead) < r.DeadAfter {
		both.Go(func() { r.members, south = r.db.Publish(ctx, entry) })
	} else {
		south = errUnannounced
	}
	ledger, north := r.db.Ledger(ctx)
	if both.Wait(); north == nil {
		r.ledger, r.ledgerRead = ledger, r.now()
		if errors.Is(south, errUnannounced) {
			r.members, south = r.db.Publish(ctx, r.entry(w, reports))
		}
	}
	return cmp.Or(north, south)
}

var errUnannounced = errors.New("no heartbeat was sent")

func (r *resident) decide(s *scheduler, now time.Time) (retired []string) {
	s.pardon()
	s.restore()
	// Hosts that come back one by one each get their full time.
	if now.Sub(r.frozen) >= r.DeadAfter {
		s.judge()
	}
	if !r.knowsOthers(now) {
		return nil
	}
	calm := s.hosts.agree(s.wish) && now.Sub(r.census.lastJoin) >= r.beats(settleBeats)
	overdue := !r.waitingSince.IsZero() && now.Sub(r.waitingSince) >= r.beats(rolloutBeats)
	if waiting := s.schedule(calm || overdue); !waiting && len(s.placements) == 0 {
		r.waitingSince = time.Time{}
	} else if r.waitingSince.IsZero() {
		r.waitingSince = now
	}
	return s.retire(s.hosts[r.chassis])
}

func (r *resident) knowsOthers(now time.Time) bool {
	return !r.census.contactSince.IsZero() && now.Sub(r.census.contactSince) >= r.beats(settleBeats)
}

// scheduler works on a ledger that is newer than the last round's.
func (r *resident) scheduler(ledger ovn.Ledger, w *wish) *scheduler {
	hosts := rosterOf(ledger, r.members, r.DeadAfter)
	for chassis, h := range hosts {
		if seen := r.hosts[chassis]; seen != nil {
			h.silence, h.heard = seen.silence, seen.heard
		}
	}
	return &scheduler{ledger: ledger, hosts: hosts, wish: w}
}
