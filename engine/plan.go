package engine

import (
	"fmt"
	"slices"
)

// Action is what a step does.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	Adopt   Action = "adopt" // mark as ours, and update
)

// modifies reports whether the action's fields have an old and a new value.
func (a Action) modifies() bool { return a != Create && a != Delete }

// Step is one change to one resource.
type Step struct {
	Action Action   `json:"action"`
	Kind   string   `json:"kind"`
	Name   string   `json:"name"`
	Scope  string   `json:"scope"`
	Netns  string   `json:"namespace,omitempty"`
	Fields []Change `json:"fields"`
	Reason string   `json:"reason,omitempty"` // of a replacement or a deletion
}

// Key is the key of the step's resource.
func (s Step) Key() Key { return Key{Kind: s.Kind, Netns: s.Netns, Name: s.Name} }

// operation is one call of a handler. A replacement is two with the same Step.
type operation struct {
	Step
	have Resource // nil to create
	want Resource // nil to delete
	deps []Dep
}

// completes reports whether the step is done once this operation is.
func (op operation) completes() bool { return op.want != nil || op.Action == Delete }

// scopePlan is what one scope needs done, in order.
type scopePlan struct {
	operations []operation
	problems   []Problem
	blocked    map[Key]bool // wanted or held, and not to be had
}

// planner computes a [scopePlan]. It reads nothing and writes nothing.
type planner struct {
	scopePlan
	kinds kinds
	scope string
	graph *graph
	seen  observation
	// withheld keys are left as they are, and block their dependents.
	withheld []Key

	teardown []Key // what the scope owns, dependents first
	changes  map[Key][]Change
	doomed   map[Key]string // deleted before anything is made, and why
}

func plan(ks kinds, scope string, g *graph, seen observation, withheld []Key) scopePlan {
	p := planner{
		scopePlan: scopePlan{blocked: map[Key]bool{}},
		kinds:     ks, scope: scope, graph: g, seen: seen, withheld: withheld,
		changes: map[Key][]Change{}, doomed: map[Key]string{},
	}
	p.teardown = p.teardownOrder()
	p.reportUnknown()
	for _, key := range g.order {
		p.blocked[key] = !p.attainable(key)
	}
	p.compare()
	obsolete := p.obsolete()
	p.doom(obsolete)

	for _, key := range p.teardown {
		if reason, isDoomed := p.doomed[key]; isDoomed {
			p.remove(key, reason)
		}
	}
	for _, key := range g.order {
		p.apply(key)
	}
	for _, key := range p.teardown {
		if _, isDoomed := p.doomed[key]; obsolete[key] && !isDoomed {
			p.remove(key, notWanted)
		}
	}
	return p.scopePlan
}

const notWanted = "no longer declared"

func (p *planner) report(key Key, t ProblemType, err error) {
	p.problems = append(p.problems, newProblem(p.scope, key, t, err))
}

func (p *planner) reportUnknown() {
	for _, kind := range p.kinds {
		if err := p.seen.unknown[kind.name]; err != nil {
			p.report(Key{Kind: kind.name}, Unknown, fmt.Errorf("%s: %w", kind.name, err))
		}
	}
	for _, err := range p.graph.faults {
		p.report(Key{}, Unknown, err)
	}
	for _, h := range p.graph.holds {
		if h.err != nil {
			p.report(h.key, Unknown, fmt.Errorf("%s: %w", h.key, h.err))
		}
		p.blocked[h.key] = !p.seen.owns(h.key)
	}
}

// attainable reports only root causes: what a blocked resource blocks in turn
// is no further problem.
func (p *planner) attainable(key Key) bool {
	if p.seen.unknown[key.Kind] != nil || slices.Contains(p.withheld, key) {
		return false
	}
	for _, dep := range p.graph.wanted[key].deps {
		if p.blocked[dep.key] {
			return false
		}
		if there, shared := p.graph.upstream[dep.key]; shared && !there && !p.graph.has(dep.key) {
			p.report(key, Waiting, fmt.Errorf("%s waits for %s, which another scope has not provided", key, dep.key))
			return false
		}
	}
	if err := p.seen.found[key].Err; err != nil {
		p.report(key, Unknown, fmt.Errorf("%s: %w", key, err))
		return false
	}
	if why := p.seen.found[key].Foreign; why != "" {
		p.report(key, Conflict, fmt.Errorf("%s %s", key, why))
		return false
	}
	return true
}

func (p *planner) compare() {
	for _, key := range p.graph.order {
		if p.blocked[key] || !p.seen.owns(key) {
			continue
		}
		changes := p.kinds.of(key).diff(p.seen.found[key].Value, p.graph.wanted[key].Resource)
		p.changes[key] = changes
		if i := slices.IndexFunc(changes, func(c Change) bool { return c.Effect == Recreate }); i >= 0 {
			p.doomed[key] = fmt.Sprintf("its %s is %s", changes[i].Field, shown(changes[i].Old))
		}
	}
}

// obsolete returns what is ours, unwanted, and safe to delete.
func (p *planner) obsolete() map[Key]bool {
	// A kind may contain those registered after it, so it stays while one of
	// those is unobserved or must stay.
	floor := 0
	for name := range p.seen.unknown {
		floor = max(floor, p.kinds.rank(name))
	}
	awaited := map[string]bool{}
	for _, key := range p.graph.order {
		awaited[key.Kind] = awaited[key.Kind] || p.blocked[key]
	}

	obsolete := map[Key]bool{}
	for _, key := range p.teardown {
		switch pinned := p.seen.found[key].Pinned; {
		case p.graph.has(key), p.kinds.rank(key.Kind) < floor:
		case awaited[key.Kind] && !p.kinds.of(key).exclusive: // Its successor may be the one that is blocked.
		case slices.Contains(p.withheld, key):
			floor = p.kinds.rank(key.Kind)
		case pinned != "":
			p.report(key, Conflict, fmt.Errorf("%s %s", key, pinned))
			floor = p.kinds.rank(key.Kind)
		default:
			obsolete[key] = true
		}
	}
	return obsolete
}

// doom adds to what must go first: the obsolete of exclusive kinds, and all
// that lives on something that is gone or about to go.
func (p *planner) doom(obsolete map[Key]bool) {
	for key := range obsolete {
		if p.kinds.of(key).exclusive {
			p.doomed[key] = notWanted
		}
	}
	for _, key := range slices.Backward(p.teardown) {
		if _, isDoomed := p.doomed[key]; isDoomed {
			continue
		}
		for _, dep := range p.observedDeps(key) {
			_, going := p.doomed[dep.key]
			_, isWanted := p.graph.wanted[dep.key]
			gone := isWanted && !p.blocked[dep.key] && !p.seen.owns(dep.key) && slices.Contains(p.seen.found[key].Value.Needs(), dep)
			if dep.livesOn && obsolete[key] && going {
				p.doomed[key] = notWanted
			} else if dep.livesOn && (going || gone) {
				p.doomed[key] = "it lives on " + dep.key.String()
			}
		}
	}
}

func (p *planner) observedDeps(key Key) []Dep {
	return slices.Concat(p.seen.found[key].Value.Needs(), p.graph.wanted[key].deps)
}

func (p *planner) teardownOrder() []Key {
	order, _ := ordered(slices.SortedFunc(slices.Values(p.seen.owned), p.kinds.compare), p.observedDeps)
	slices.Reverse(order)
	return order
}

func (p *planner) step(action Action, key Key, fields []Change, reason string) Step {
	return Step{
		Action: action, Kind: key.Kind, Netns: key.Netns, Name: key.Name, Scope: p.scope,
		Fields: append([]Change{}, fields...), Reason: reason,
	}
}

func (p *planner) remove(key Key, reason string) {
	have := p.seen.found[key].Value
	op := operation{Step: p.step(Replace, key, p.changes[key], reason), have: have}
	if _, isWanted := p.graph.wanted[key]; !isWanted || p.blocked[key] {
		op.Step = p.step(Delete, key, p.describe(have), reason)
		for i, field := range op.Fields {
			op.Fields[i] = Change{Field: field.Field, Old: field.New}
		}
	}
	p.operations = append(p.operations, op)
}

func (p *planner) apply(key Key) {
	w := p.graph.wanted[key]
	op := operation{want: w.Resource, deps: w.deps}
	switch reason, isDoomed := p.doomed[key]; {
	case p.blocked[key]:
		return
	case isDoomed:
		op.Step = p.step(Replace, key, p.changes[key], reason)
	case !p.seen.owns(key):
		op.Step = p.step(Create, key, p.describe(w.Resource), "")
	case p.seen.found[key].Adoptable:
		op.Step, op.have = p.step(Adopt, key, p.changes[key], ""), p.seen.found[key].Value
	case len(p.changes[key]) > 0:
		op.Step, op.have = p.step(Update, key, p.changes[key], ""), p.seen.found[key].Value
	default:
		return
	}
	p.operations = append(p.operations, op)
}

// describe lists the fields that a resource sets.
func (p *planner) describe(r Resource) []Change {
	var fields []Change
	for _, change := range p.kinds.of(r.Key()).diff(nil, r) {
		if change.New != "" {
			fields = append(fields, Change{Field: change.Field, New: change.New})
		}
	}
	return fields
}

func (p scopePlan) writesAmong(keys []Key) []Key {
	var written []Key
	for _, step := range p.steps() {
		if slices.Contains(keys, step.Key()) {
			written = append(written, step.Key())
		}
	}
	return written
}

func (p scopePlan) steps() []Step {
	var steps []Step
	for _, op := range p.operations {
		if op.completes() {
			steps = append(steps, op.Step)
		}
	}
	return steps
}
