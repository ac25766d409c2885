package engine

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// A write can have side effects in the kernel, so a pass plans again after it.
	writeRounds = 3
	passTimeout = 2 * time.Minute
)

// Result is the outcome of one pass over one scope.
type Result struct {
	Scope    string
	Orphan   bool   // the scope is no longer wanted
	audited  bool   // the scope is the stock agent's, and the steps are its drift
	Yielded  bool   // the stock agent's work is in the way, and goes on
	Steps    []Step // done, or in a dry run planned
	Problems []Problem
	Owned    []Resource // as last observed

	provides provision // nil if the scope's intent was never reached
	withheld []Key     // deferred, and in need of a write
	tend     func(context.Context) time.Duration
}

// terms is what one pass is told beyond its spec.
type terms struct {
	upstream provision
	deferred []Key // not to be written in this pass
	dryRun   bool
	audit    bool
}

// Tend nudges the scope's service; see [Desired.TendWith].
func (r *Result) Tend(ctx context.Context) time.Duration {
	if r.tend == nil {
		return 0
	}
	defer r.survivePanic()
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	return r.tend(ctx)
}

// survivePanic, when deferred, makes a panic the scope's own problem.
func (r *Result) survivePanic() {
	if panicked := recover(); panicked != nil {
		r.fail(Failed, fmt.Errorf("internal error: %v", panicked))
	}
}

func (r *Result) fail(t ProblemType, err error) {
	r.Problems = append(r.Problems, newProblem(r.Scope, Key{}, t, err))
}

func (r *Result) has(types ...ProblemType) bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return slices.Contains(types, p.Type) })
}

func (r *Result) deleted() bool {
	return slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Action == Delete })
}

// pass brings one scope to its spec, or in a dry run stops at the first plan.
// A spec without Compile is an orphan's.
func (e *Engine) pass(ctx context.Context, spec Spec, t terms) (r Result) {
	r = Result{Scope: spec.Name, Orphan: spec.Compile == nil}
	defer r.survivePanic()
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()

	desired := &Desired{}
	if !r.Orphan {
		var err error
		if desired, err = spec.Compile(ctx); err != nil {
			r.fail(Unknown, err)
			return r
		}
	}
	g, err := newGraph(e.kinds, desired, t.upstream)
	if err != nil {
		r.fail(Invalid, err)
		return r
	}
	if !t.dryRun {
		r.tend = desired.tend
	}
	t.audit = t.audit && !spec.Unaudited
	e.converge(ctx, g, spec, t, &r)
	return r
}

func (e *Engine) converge(ctx context.Context, g *graph, spec Spec, t terms, r *Result) {
	e.marks.add(e.kinds, r.Scope, g.order)
	s := Scope{Instance: e.instance, Name: r.Scope, adopts: spec.Adopts || t.audit, marked: e.marks.of(r.Scope)}
	for round := 0; ; round++ {
		seen := observe(ctx, e.kinds, s, g)
		p := plan(e.kinds, s.Name, g, seen, nil)
		if r.withheld = p.writesAmong(t.deferred); len(r.withheld) > 0 {
			p = plan(e.kinds, s.Name, g, seen, r.withheld)
		}
		stock := len(seen.adopted) > 0 || t.audit && g.traceless && len(seen.owned) == 0
		r.Yielded = seen.yielded
		if r.audited = stock && !spec.Adopts; r.audited {
			p = p.audit(g)
		} else if len(seen.adopted) > 0 && p.blocksAny(g.order) {
			p = plan(e.kinds, s.Name, g, seen, slices.Concat(r.withheld, seen.adopted)).postponing(p, s.Name)
			r.Yielded = true
		}
		r.Problems, r.Owned, r.provides = p.problems, seen.values(), provision{}
		for _, key := range g.order {
			r.provides[key] = !p.blocked[key]
		}

		switch loss := slices.IndexFunc(p.operations, func(op operation) bool { return op.Action == Delete }); {
		case t.dryRun:
			r.Steps = p.steps()
			return
		case len(p.operations) == 0:
			if len(seen.unknown) == 0 {
				e.marks.set(e.kinds, r.Scope, seen.owned)
			}
			return
		case spec.Provisional && loss >= 0:
			r.fail(Waiting, fmt.Errorf("the input lacks %s, so nothing is changed until it is known to be whole", p.operations[loss].Key()))
			return
		case round == writeRounds:
			r.Problems = append(r.Problems, notConverging(p.steps()[0]))
			return
		}

		s.owned, s.found = seen.owned, seen.found
		x := execute(ctx, e.kinds, s, p.operations)
		r.Steps = append(r.Steps, x.done...)
		if len(x.problems) > 0 {
			r.Problems = slices.Concat(r.Problems, x.problems)
			for key := range x.unmet {
				r.provides[key] = false
			}
			return
		}
	}
}

func notConverging(step Step) Problem {
	detail := "it still needs to be " + pastTense(step.Action)
	if len(step.Fields) > 0 && step.Action.modifies() {
		field := step.Fields[0]
		detail = fmt.Sprintf("%s is still %s", field.Field, shown(field.Old))
	}
	return step.failure(fmt.Errorf("%s does not converge: after %d rounds %s", step.Key(), writeRounds, detail))
}
