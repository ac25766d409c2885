package engine

import (
	"errors"
	"slices"
)

const adoptionHint = "; it is the stock agent's, and --adopt takes it over"

func (p scopePlan) blocksAny(keys []Key) bool {
	return slices.ContainsFunc(keys, func(key Key) bool { return p.blocked[key] })
}

// postponing completes a plan that adopts nothing, because the whole plan could
// not be carried out: that would end what works without replacing it.
func (p scopePlan) postponing(whole scopePlan, scope string) scopePlan {
	why := errors.New("what the stock agent runs is left as it is until all of the scope can be provided")
	p.problems = slices.Concat(whole.problems, []Problem{newProblem(scope, Key{}, Waiting, why)})
	return p
}

// audit reduces a plan that adopts to what the stock agent itself would have to mend.
func (p scopePlan) audit(g *graph) scopePlan {
	var drift []operation
	for _, op := range p.operations {
		op.Fields = slices.DeleteFunc(slices.Clone(op.Fields), func(c Change) bool { return c.Effect == Convention })
		if op.Action == Adopt {
			op.Action = Update
		}
		if op.Action == Delete || slices.Contains(g.audited, op.Key()) && (op.Action != Update || len(op.Fields) > 0) {
			drift = append(drift, op)
		}
	}
	p.operations = drift
	p.problems = slices.DeleteFunc(p.problems, func(problem Problem) bool {
		return problem.Key.Name != "" && !slices.Contains(g.audited, problem.Key)
	})
	return p
}
