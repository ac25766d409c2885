package engine

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	backoffFirst = 250 * time.Millisecond
	backoffLimit = time.Minute

	// This many repairs within the window are made at once.
	sparedRepairs = 5
	repairWindow  = time.Minute
	// Drift that returns this soon after we were free to repair it is a fight.
	fightWithin = 10 * time.Second

	// Between two passes over one scope, so that a storm of events is not one of passes.
	breath = 20 * time.Millisecond
)

// pace is how soon a scope may and must have its next pass, and which of its
// resources are to be left alone for now. Writes back off one resource at a
// time, so that a daemon which keeps dying never delays its firewall's repair.
//
// New intent starts the pace afresh. Events do not, or a failing write would
// wake itself in a loop.
type pace struct {
	notBefore time.Time
	retryAt   time.Time // zero if only an event or a resync will help
	troubled  int       // passes in a row that were kept from something
	keys      map[Key]*keyPace
}

type keyPace struct {
	notBefore time.Time

	failures int
	problem  Problem // of the last failure

	repairs  []time.Time
	strikes  int // repairs beyond the spared ones, in the present fight
	fightEnd time.Time
	drift    Step
}

// deferred lists the keys that must not be written now.
func (p *pace) deferred(now time.Time) []Key {
	var keys []Key
	for key, k := range p.keys {
		if now.Before(k.notBefore) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (p *pace) of(key Key) *keyPace {
	if p.keys == nil {
		p.keys = map[Key]*keyPace{}
	}
	if p.keys[key] == nil {
		p.keys[key] = &keyPace{}
	}
	return p.keys[key]
}

// record takes in a pass, and adds to it the failures that it did not retry.
func (p *pace) record(r *Report, now time.Time) {
	p.notBefore, p.retryAt = now.Add(breath), time.Time{}
	if r.Repair {
		p.of(r.Steps[0].Key()).repaired(r.Steps[0], now) // The other steps mostly follow from the first.
	}

	unfinished, troubled := slices.Clone(r.withheld), false
	for _, problem := range r.Problems {
		if problem.written && problem.Type != Waiting {
			p.of(problem.Key).failed(problem, now)
			unfinished = append(unfinished, problem.Key)
		} else {
			troubled = troubled || problem.Type != Conflict && problem.Type != Invalid
		}
	}
	if troubled {
		p.retryBy(now.Add(backoff(p.troubled)))
		p.troubled++
	} else {
		p.troubled = 0
	}
	if slices.ContainsFunc(r.Problems, func(problem Problem) bool { return problem.Type == Failed && !problem.written }) {
		p.notBefore = p.retryAt // After a panic nothing is known of what was written.
	}

	for _, key := range r.withheld {
		if k := p.of(key); k.failures > 0 {
			r.Problems = append(r.Problems, k.problem)
		}
	}
	for key, k := range p.keys {
		if slices.Contains(unfinished, key) {
			p.retryBy(k.notBefore)
		} else if k.mended(now) {
			delete(p.keys, key)
		}
	}
}

func (p *pace) retryBy(at time.Time) {
	if p.retryAt.IsZero() || at.Before(p.retryAt) {
		p.retryAt = at
	}
}

// slowed returns the drift that keeps coming back, if its repairs are held back.
func (p *pace) slowed(now time.Time) (drift string) {
	for _, k := range p.keys {
		if k.strikes > 1 && !now.After(k.fightEnd) {
			drift = max(drift, k.drift.Summary())
		}
	}
	return drift
}

func (k *keyPace) failed(problem Problem, now time.Time) {
	k.notBefore, k.problem = now.Add(backoff(k.failures)), problem
	k.failures++
}

func (k *keyPace) repaired(step Step, now time.Time) {
	k.repairs = append(slices.DeleteFunc(k.repairs, func(t time.Time) bool { return now.Sub(t) >= repairWindow }), now)
	if k.drift = step; now.After(k.fightEnd) {
		k.strikes = 0
	}
	if k.strikes > 0 || len(k.repairs) >= sparedRepairs {
		k.notBefore = now.Add(backoff(k.strikes))
		k.fightEnd = k.notBefore.Add(fightWithin)
		k.strikes++
	}
}

// mended notes that the resource needs nothing, and reports whether its past
// can be forgotten.
func (k *keyPace) mended(now time.Time) bool {
	k.failures = 0
	return now.After(k.fightEnd) && (len(k.repairs) == 0 || now.Sub(k.repairs[len(k.repairs)-1]) >= repairWindow)
}

// backoff doubles with each attempt, less up to a quarter at random.
func backoff(attempt int) time.Duration {
	delay := min(backoffFirst<<min(attempt, 16), backoffLimit)
	return delay - rand.N(delay/4)
}
