package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// When a loop is stopped, the passes under way get this long to finish.
const stopGrace = 10 * time.Second

// Loop keeps scopes converged. Events only say where to look sooner: every
// scope has a pass in each resync period whatever is lost.
type Loop struct {
	engine *Engine
	resync time.Duration
	report func(Report)
	began  time.Time
	poke   chan struct{}

	mu      sync.Mutex
	entries map[string]*entry
	collect func(scope string) bool
	evicted []string
	survey  error
}

// Report is the outcome of one pass of a [Loop].
type Report struct {
	Result
	// Revision is that of the spec which the pass acted on.
	Revision uint64
	// Repair is set if the steps undid drift, rather than followed new intent.
	Repair bool
	// Slowed is set if drift keeps coming back, so that repairs are held back.
	Slowed bool
	Took   time.Duration
}

// NewLoop returns a loop with nothing declared. Report is called after each
// pass, concurrently for different scopes.
func (e *Engine) NewLoop(resync time.Duration, report func(Report)) *Loop {
	return &Loop{
		engine: e, resync: resync, report: report, began: time.Now(), poke: make(chan struct{}, 1),
		entries: map[string]*entry{}, collect: func(string) bool { return false },
	}
}

// Declare replaces what is wanted. A scope that has marks and no spec is
// removed if collect says so or it is evicted, and otherwise left alone. An
// eviction ends a pause.
func (l *Loop) Declare(specs []Spec, collect func(scope string) bool, evicted ...string) {
	l.change(func(now time.Time) {
		declared := map[string]Spec{}
		for _, spec := range specs {
			declared[spec.Name] = spec
			l.admit(spec.Name, now)
		}
		for name, e := range l.entries {
			spec, isDeclared := declared[name]
			if !isDeclared {
				spec = l.engine.marks.orphan(name, specs)
			}
			vouchedFor := e.spec.Provisional && !spec.Provisional && (e.last.has(Waiting, Conflict) || e.running != nil && e.running.fresh)
			if vouchedFor || spec.Revision != e.spec.Revision || isDeclared != (e.spec.Compile != nil) {
				e.fresh, e.pace = true, pace{}
				e.touch(now)
			}
			e.spec, e.paused = spec, e.paused && (isDeclared || !slices.Contains(evicted, name))
		}
		l.collect, l.evicted = collect, evicted
	})
}

// keeps reports whether a scope is undeclared, and yet not to be removed.
func (l *Loop) keeps(e *entry) bool {
	return e.spec.Compile == nil && !l.collect(e.spec.Name) && !slices.Contains(l.evicted, e.spec.Name)
}

// Wake asks for a pass over a scope, if the loop has one of that name.
func (l *Loop) Wake(scope string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e := l.entries[scope]; e != nil && e.dirty.IsZero() {
		e.touch(time.Now())
		l.signal()
	}
}

// Resync brings forward the resync of every scope, for when events were lost.
func (l *Loop) Resync() {
	l.change(func(now time.Time) {
		for _, e := range l.entries {
			e.sweepAt = earlier(e.sweepAt, now)
		}
	})
}

func (l *Loop) change(fn func(now time.Time)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fn(time.Now())
	l.signal()
}

func (l *Loop) signal() {
	select {
	case l.poke <- struct{}{}:
	default:
	}
}

func (l *Loop) admit(name string, now time.Time) {
	if l.entries[name] == nil {
		l.entries[name] = &entry{spec: Spec{Name: name}, fresh: true, dirty: now, sweepAt: now}
	}
}

// Survey looks for the scopes that have marks. Call it once before Run, which
// then repeats it in each resync period.
func (l *Loop) Survey(ctx context.Context) {
	marked, err := l.engine.Survey(ctx)
	l.change(func(now time.Time) {
		for _, name := range marked {
			l.admit(name, now)
		}
		l.survey = err
	})
}

// Run returns once ctx has ended and the passes under way have. It tears
// nothing down.
func (l *Loop) Run(ctx context.Context) {
	passCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	var work sync.WaitGroup
	work.Go(func() {
		for sleep(ctx, l.resync, nil) {
			l.Survey(ctx)
		}
	})

	for ctx.Err() == nil {
		// The choice is made once there is room, so that it is a fresh one.
		leave := l.engine.pool.enter()
		pass, wait := l.next(passCtx)
		if pass == nil {
			leave()
			sleep(ctx, wait, l.poke)
			continue
		}
		work.Go(func() {
			defer leave()
			pass()
		})
	}
	defer time.AfterFunc(stopGrace, abort).Stop()
	work.Wait()
}

func sleep(ctx context.Context, d time.Duration, poke <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-poke:
	case <-time.After(d):
	}
	return true
}

// next takes the most urgent pass that is due, or says how long none will be.
func (l *Loop) next(ctx context.Context) (pass func(), wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	var best *entry
	var bestRank time.Time
	wait = l.resync
	for _, e := range l.entries {
		if e.running != nil || e.paused || l.keeps(e) {
			continue
		}
		if at, rank := e.due(l.resync); at.After(now) {
			wait = min(wait, at.Sub(now))
		} else if (best == nil || cmp.Or(rank.Compare(bestRank), cmp.Compare(e.spec.Name, best.spec.Name)) < 0) && !l.awaitsUpstream(e) {
			best, bestRank = e, rank
		}
	}
	if best == nil {
		return nil, wait
	}
	return l.start(ctx, best, now), 0
}

func (l *Loop) awaitsUpstream(e *entry) bool {
	for _, name := range e.spec.After {
		if other := l.entries[name]; other != nil && other.settling() {
			return true
		}
	}
	return false
}

func (l *Loop) start(ctx context.Context, e *entry, now time.Time) func() {
	spec, running := e.spec, &runningPass{began: now, fresh: e.fresh, ended: make(chan struct{})}
	e.running, e.fresh, e.dirty, e.sweepAt = running, false, time.Time{}, nextSweep(spec.Name, l.began, now, l.resync)
	t := terms{upstream: provision{}, deferred: e.pace.deferred(now)}
	for _, name := range spec.After {
		if other := l.entries[name]; other != nil {
			maps.Copy(t.upstream, other.last.provides)
		}
	}

	return func() {
		r := Report{Result: l.engine.pass(ctx, spec, t), Revision: spec.Revision}
		again := r.Tend(ctx)
		r.Took = time.Since(now)
		l.change(func(now time.Time) { l.record(e, &r, again, now) })
		l.report(r)
		l.change(func(time.Time) {
			e.running = nil
			if r.Orphan && len(r.Problems) == 0 && !e.fresh {
				delete(l.entries, spec.Name)
			}
			close(running.ended)
		})
	}
}

func (l *Loop) record(e *entry, r *Report, tendIn time.Duration, now time.Time) {
	r.Repair = len(r.Steps) > 0 && !e.running.fresh && !r.Orphan
	if !e.fresh {
		e.pace.record(r, now)
	}
	r.Slowed = e.pace.slowed(now) != ""
	if e.tendAt = (time.Time{}); tendIn > 0 {
		e.tendAt = now.Add(tendIn)
	}
	e.last = Result{Problems: r.Problems, provides: r.provides, withheld: r.withheld}

	if len(r.Steps) > 0 {
		// It may have made or given up what another scope is kept from.
		for _, other := range l.entries {
			if other != e && other.last.has(Conflict, Waiting) && (r.deleted() || slices.Contains(other.spec.After, r.Scope)) {
				other.touch(now)
			}
		}
	}
}
