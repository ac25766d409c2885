package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"

	"github.com/plumbline/plumbline/internal/wait"
)

// Converge makes one pass over every scope, orphans included. Unless it is a
// dry run, the caller holds the [Agent.Lock]. An empty intent removes everything.
func (a *Agent) Converge(ctx context.Context, intent model.Intent, o engine.Options) ([]engine.Result, error) {
	declared := a.declarations(a.withServedUnknown(ctx, intent), true)
	specs := declared.specs()
	if err := a.checkOnly(ctx, specs, o.Only); err != nil {
		return nil, err
	}
	for _, vpn := range intent.VPNs {
		if vpn.Router != "" && slices.Contains(o.Only, model.VPNScope(vpn.Name)) {
			o.Only = append(slices.Clip(o.Only), model.RouterScope(vpn.Router))
		}
	}
	var failures *multierror.Error
	if progress := o.Progress; !o.DryRun {
		o.Progress = func(r engine.Result, done, total int) {
			failures = multierror.Append(failures, a.leaveNote(r, declared[r.Scope]))
			if progress != nil {
				progress(r, done, total)
			}
		}
	}

	results, err := a.engine.Converge(ctx, specs, o)
	if o.DryRun && len(daemonsOf(a.instance)) > 0 {
		a.keepWhatPersists(ctx, specs, o.Audit, results)
	}
	if err == nil && !o.DryRun && len(o.Only) == 0 {
		err = a.dropNotes(func(scope string) bool {
			_, found := slices.BinarySearchFunc(results, scope, func(r engine.Result, scope string) int { return strings.Compare(r.Scope, scope) })
			return !found
		})
	}
	for _, failure := range multierror.Append(failures, err).WrappedErrors() {
		problem := engine.Problem{Type: engine.Unknown, Scope: model.HostScope, Message: failure.Error()}
		results = append(results, engine.Result{Scope: model.HostScope, Problems: []engine.Problem{problem}})
	}
	return results, nil
}

// keepWhatPersists looks again at the scopes that differ, because a daemon may
// have been in the middle of mending them.
func (a *Agent) keepWhatPersists(ctx context.Context, specs []engine.Spec, audit bool, results []engine.Result) {
	differing := map[string]int{}
	for i, r := range results {
		if len(r.Steps)+len(r.Problems) > 0 {
			differing[r.Scope] = i
		}
	}
	if len(differing) == 0 || !wait.For(ctx, secondLookAfter) {
		return
	}
	again, _ := a.engine.Converge(ctx, specs, engine.Options{DryRun: true, Audit: audit, Only: slices.Collect(maps.Keys(differing))})
	for _, i := range differing {
		results[i] = engine.Result{Scope: results[i].Scope} // as for an orphan that has gone since
	}
	for _, r := range again {
		results[differing[r.Scope]] = r
	}
}

func (a *Agent) checkOnly(ctx context.Context, specs []engine.Spec, only []string) error {
	if len(only) == 0 {
		return nil
	}
	known, _ := a.engine.Survey(ctx) // The run reports that failure.
	for _, spec := range specs {
		known = append(known, spec.Name)
	}
	for _, name := range only {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no scope %q, declared or on this host; a scope is named %s", name, ScopeForms())
		}
	}
	return nil
}

// Orphans lists the scopes that converging to the intent would remove whole.
func (a *Agent) Orphans(ctx context.Context, intent model.Intent) []string {
	marked, _ := a.engine.Survey(ctx) // The run reports that failure.
	declared := a.declarations(a.withServedUnknown(ctx, intent), true)
	orphans := slices.DeleteFunc(marked, func(scope string) bool { return declared[scope].Compile != nil })
	for scope, d := range declared {
		if d.removes {
			orphans = append(orphans, scope)
		}
	}
	return sortedSet(orphans)
}
