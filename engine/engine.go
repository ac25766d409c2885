package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// Engine converges the scopes of one instance.
type Engine struct {
	// Ignores, if set, picks the scopes that another process answers for. No
	// survey finds them, so they are never orphans. Set it before any use.
	Ignores func(scope string) bool

	instance string
	kinds    kinds
	pool     pool
	marks    markIndex
}

// New returns an engine for the given kinds. Their order is the order in which
// they are observed, and in which they are made where no dependency says
// otherwise: containers come before their contents.
func New(instance string, kinds ...Kind) *Engine {
	return &Engine{instance: instance, kinds: kinds, pool: newPool(), marks: markIndex{byScope: map[string][]Key{}}}
}

// Kinds names the engine's kinds, in order.
func (e *Engine) Kinds() []string {
	names := make([]string, len(e.kinds))
	for i, kind := range e.kinds {
		names[i] = kind.name
	}
	return names
}

// Options vary one [Engine.Converge].
type Options struct {
	// DryRun stops each scope at its plan. No handler is asked to write.
	DryRun bool
	// Audit, in a dry run, judges a scope that the stock agent runs as that
	// agent's work: only what it lacks or has wrong is a step. A spec that
	// adopts gets its whole plan.
	Audit bool
	// Only limits the run to these scopes, if it names any.
	Only []string
	// Progress is told of each scope as it ends, one call at a time.
	Progress func(r Result, done, total int)
}

// Converge makes one pass over each spec, and over each orphan: a scope that
// has marks on the host and no spec. The results are sorted by scope. The
// error is the survey's, after which orphans may have been missed.
func (e *Engine) Converge(ctx context.Context, specs []Spec, o Options) ([]Result, error) {
	marked, err := e.Survey(ctx)
	b := &batch{engine: e, options: o, specs: map[string]Spec{}, results: map[string]Result{}}
	for _, spec := range specs {
		b.specs[spec.Name] = spec
	}
	for _, name := range marked {
		if _, declared := b.specs[name]; !declared {
			b.specs[name] = e.marks.orphan(name, specs)
		}
	}
	names := slices.Sorted(maps.Keys(b.specs))
	if len(o.Only) > 0 {
		names = b.limit(ctx, names)
	}

	b.total = len(names)
	b.run(ctx, names)
	if !o.DryRun {
		b.run(ctx, b.worthAnotherPass(names))
	}

	results := make([]Result, len(names))
	for i, name := range names {
		results[i] = b.results[name]
	}
	return results, err
}

// batch is the state of one [Engine.Converge].
type batch struct {
	engine  *Engine
	options Options
	specs   map[string]Spec

	mu          sync.Mutex
	results     map[string]Result
	done, total int
}

// limit keeps the chosen scopes. Those that they come after are looked at, but
// provide only what they have already.
func (b *batch) limit(ctx context.Context, names []string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(b.options.Only, name) })
	for _, name := range names {
		for _, other := range b.specs[name].After {
			if spec, known := b.specs[other]; known && !slices.Contains(names, other) {
				r := b.engine.pass(ctx, spec, terms{dryRun: true})
				for _, step := range r.Steps {
					if step.Action == Create {
						r.provides[step.Key()] = false
					}
				}
				b.results[other] = r
			}
		}
	}
	return names
}

func (b *batch) run(ctx context.Context, names []string) {
	ended := map[string]chan struct{}{}
	for _, name := range names {
		ended[name] = make(chan struct{})
	}
	var all sync.WaitGroup
	for _, name := range names {
		all.Go(func() {
			defer close(ended[name])
			for _, other := range b.specs[name].After {
				if wait, running := ended[other]; running {
					<-wait
				}
			}
			defer b.engine.pool.enter()()
			r := b.engine.pass(ctx, b.specs[name], terms{upstream: b.upstream(name), dryRun: b.options.DryRun, audit: b.options.DryRun && b.options.Audit})
			r.Tend(ctx)
			b.record(r)
		})
	}
	all.Wait()
}

func (b *batch) upstream(name string) provision {
	b.mu.Lock()
	defer b.mu.Unlock()
	provided := provision{}
	for _, other := range b.specs[name].After {
		maps.Copy(provided, b.results[other].provides)
	}
	return provided
}

func (b *batch) record(r Result) {
	b.mu.Lock()
	defer b.mu.Unlock()
	earlier, again := b.results[r.Scope]
	r.Steps = slices.Concat(earlier.Steps, r.Steps)
	b.results[r.Scope] = r
	if !again {
		b.done++
	}
	if b.options.Progress != nil {
		b.options.Progress(r, b.done, b.total)
	}
}

// worthAnotherPass picks the scopes that were kept from something which
// another scope may since have given up, as when a VPN is renamed.
func (b *batch) worthAnotherPass(names []string) []string {
	var kept []string
	freed := false
	for _, name := range names {
		r := b.results[name]
		freed = freed || r.deleted()
		if r.has(Conflict, Waiting) {
			kept = append(kept, name)
		}
	}
	if !freed {
		return nil
	}
	return kept
}
