package engine

import (
	"hash/fnv"
	"time"
)

// entry is a scope's place in a [Loop]. It holds no timer: the loop has one,
// set for the earliest entry.
type entry struct {
	spec    Spec      // without Compile if the scope is not declared
	fresh   bool      // its intent has had no pass yet
	dirty   time.Time // since when an event has awaited a pass; zero if none has
	tendAt  time.Time
	sweepAt time.Time // of the next resync
	pace    pace
	paused  bool

	running *runningPass
	last    Result
}

type runningPass struct {
	began time.Time
	fresh bool
	ended chan struct{}
}

// due returns when the entry wants a pass, and its rank among those that do:
// the earlier, the sooner. A resync ranks as if it were due much later, so it
// yields to real changes, but not for ever.
func (e *entry) due(resync time.Duration) (at, rank time.Time) {
	at, rank = e.sweepAt, e.sweepAt.Add(resync)
	for _, urgent := range [...]time.Time{e.dirty, e.tendAt, e.pace.retryAt} {
		if !urgent.IsZero() {
			at, rank = earlier(at, urgent), earlier(rank, urgent)
		}
	}
	if at.Before(e.pace.notBefore) {
		at = e.pace.notBefore
	}
	return at, rank
}

func (e *entry) touch(now time.Time) {
	if e.dirty.IsZero() {
		e.dirty = now
	}
}

// settling reports whether those that come after the scope should wait for it.
func (e *entry) settling() bool {
	return e.spec.Compile != nil && !e.paused && (e.fresh || e.running != nil && e.running.fresh)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// nextSweep spreads the scopes over the period by their names. They fall on a
// few shared instants, because waking up costs about as much as a pass.
func nextSweep(scope string, began, now time.Time, period time.Duration) time.Time {
	const slots = 12
	hash := fnv.New32a()
	hash.Write([]byte(scope))
	offset := period / slots * time.Duration(hash.Sum32()%slots)
	return now.Add(period - (now.Sub(began)+period-offset)%period)
}
