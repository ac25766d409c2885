package engine

import (
	"context"
	"fmt"
	"slices"
)

// execution carries out a [scopePlan]. A failure stops what relies on it, and
// nothing else.
type execution struct {
	kinds kinds
	scope Scope

	done     []Step
	problems []Problem
	unmet    map[Key]bool    // failed, or skipped because of a failure
	awaited  map[string]bool // kinds with an unmet resource, whose obsolete ones stay
	floor    int             // kinds ranked lower may contain what could not be deleted
}

func execute(ctx context.Context, ks kinds, s Scope, operations []operation) *execution {
	x := &execution{kinds: ks, scope: s, unmet: map[Key]bool{}, awaited: map[string]bool{}}
	for _, op := range operations {
		key := op.Key()
		if !x.allows(op) {
			x.giveUp(op)
			continue
		}
		if err := x.call(ctx, op); err != nil {
			x.problems = append(x.problems, op.failure(fmt.Errorf("%s %s: %w", op.Action, key, err)))
			x.giveUp(op)
			if ctx.Err() != nil {
				break
			}
		} else if op.completes() {
			x.done = append(x.done, op.Step)
		}
	}
	return x
}

func (s Step) failure(err error) Problem {
	problem := newProblem(s.Scope, s.Key(), Failed, err)
	problem.written = true
	return problem
}

func (x *execution) allows(op operation) bool {
	if op.want == nil {
		return !x.awaited[op.Kind] && x.kinds.rank(op.Kind) >= x.floor
	}
	if op.Action == Adopt && len(x.problems) > 0 {
		return false // What works is not taken over by a scope that may not.
	}
	return !x.unmet[op.Key()] && !slices.ContainsFunc(op.deps, func(dep Dep) bool { return x.unmet[dep.key] })
}

func (x *execution) giveUp(op operation) {
	x.unmet[op.Key()] = true
	if op.want == nil {
		x.floor = max(x.floor, x.kinds.rank(op.Kind))
	} else {
		x.awaited[op.Kind] = true
	}
}

func (x *execution) call(ctx context.Context, op operation) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	key := op.Key()
	others := slices.DeleteFunc(slices.Clone(x.scope.owned), func(k Key) bool { return k == key })
	if op.want == nil {
		if err := x.kinds.of(key).delete(ctx, x.scope, op.have); err != nil {
			return err
		}
		x.scope.owned = others
		return nil
	}
	if err := x.kinds.of(key).apply(ctx, x.scope, op.have, op.want); err != nil {
		return err
	}
	x.scope.owned = slices.Concat(others, []Key{key})
	return nil
}
