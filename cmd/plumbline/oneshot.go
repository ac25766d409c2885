package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/internal/octavia/host"
	"github.com/plumbline/plumbline/state/metadata"
	"github.com/plumbline/plumbline/state/model"
)

// oneShot is a run of reconcile or destroy.
type oneShot struct {
	input
	instance, format string
	dryRun, yes      bool
	only             []string
	wait             duration
	progress         progress
}

// job is what a one-shot run converges to.
type job struct {
	cloud bool
	// load is called with the lock held, unless it is a dry run.
	load loader
	// again, if set, may ask for a second round, on what the first has brought about.
	again func(context.Context, model.Intent, []engine.Result) (model.Intent, bool)
	// converged, if set, is called before the lock is given up.
	converged func(context.Context)
	// after, if set, adds to the problems.
	after afterRun
}

type (
	loader   func(context.Context) (model.Intent, error)
	afterRun func(context.Context, *agent.Agent, model.Intent, []engine.Result) []engine.Problem
)

func fixed(intent model.Intent) loader {
	return func(context.Context) (model.Intent, error) { return intent, nil }
}

// with adds a service's part to what is loaded.
func (load loader) with(service model.Service, loadPart func(context.Context) (_ model.Intent, warnings []string)) loader {
	return func(ctx context.Context) (model.Intent, error) {
		intent, err := load(ctx)
		if err != nil {
			return intent, err
		}
		part, warnings := loadPart(ctx)
		for _, warning := range warnings {
			warn(warning)
		}
		return intent.With(service, part), nil
	}
}

// withGuests adds the metadata service's part, by its settings.
func (load loader) withGuests(settings model.Intent) loader {
	return load.with(model.MetadataService, func(ctx context.Context) (model.Intent, []string) { return metadata.Load(ctx, settings) })
}

func (o *oneShot) addRunFlags(cmd *cobra.Command, instanceUsage string) {
	addInstanceFlag(cmd, &o.instance, agent.DefaultInstance, instanceUsage)
	addOutputFlag(cmd, &o.format)
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "print the plan and write nothing; exit 2 if it has changes")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "remove whole scopes without asking")
}

func (o *oneShot) run(cmd *cobra.Command, j job) error {
	if err := needRoot(cmd); err != nil {
		return err
	}
	if cmd.Flags().Changed("only") && len(o.only) == 0 {
		return errors.New("--only names no scope")
	}
	for i, name := range o.only {
		o.only[i] = scopeNamed(name)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400) // Memory that is about to be given back is not worth the time.
	}
	a := o.newAgent(cmd, &o.instance, j.cloud)
	defer a.Close()
	intent, results, err := o.converge(cmd.Context(), a, j)
	if err == nil && o.wait > 0 {
		o.progress.show("waiting up to %s for all to work", &o.wait)
		a.Await(cmd.Context(), results, time.Duration(o.wait))
	}
	if o.progress.clear(); err != nil {
		return err
	}

	if j.after != nil {
		for _, problem := range j.after(cmd.Context(), a, intent, results) {
			results = append(results, engine.Result{Scope: problem.Scope, Problems: []engine.Problem{problem}})
		}
		slices.SortStableFunc(results, func(a, b engine.Result) int { return strings.Compare(a.Scope, b.Scope) })
	}
	plan := engine.PlanOf(results)
	switch err := printPlan(plan, o.format, !o.dryRun); {
	case err != nil:
		return err
	case len(plan.Problems) > 0:
		return exitTrouble
	case o.dryRun && len(plan.Changes) > 0:
		return exitDiffers
	}
	return nil
}

func (o *oneShot) converge(ctx context.Context, a *agent.Agent, j job) (model.Intent, []engine.Result, error) {
	if !o.dryRun {
		lock, err := a.Lock(ctx, func(holder agent.Holder) {
			fmt.Fprintf(os.Stderr, "Waiting for %s, which holds the lock of instance %s.\n", holder, o.instance)
		})
		if err != nil {
			return model.Intent{}, nil, err
		}
		defer lock.Release()
	}
	intent, err := j.load(ctx)
	if err == nil {
		err = o.confirm(ctx, a, intent)
	}
	if err == nil && !o.dryRun && (len(o.services) == 0 || o.services.has(model.MainService)) {
		err = host.Forget(o.instance)
	}
	if err != nil {
		return intent, nil, err
	}
	audit := j.cloud && o.dryRun && !o.adopt
	options := engine.Options{DryRun: o.dryRun, Audit: audit, Only: o.only, Progress: o.progress.scopeDone}
	results, err := a.Converge(ctx, intent, options)
	if err == nil && !o.dryRun && j.again != nil {
		if next, wanted := j.again(ctx, intent, results); wanted {
			first := results
			results, err = a.Converge(ctx, next, options)
			intent, results = next, withStepsOf(first, results)
		}
	}
	if !o.dryRun && o.wait == 0 {
		agent.Settle(ctx, results)
	}
	if err == nil && j.converged != nil {
		j.converged(ctx)
	}
	return intent, results, err
}

// withStepsOf puts what an earlier round did before the results of a later one.
func withStepsOf(earlier, later []engine.Result) []engine.Result {
	for _, r := range earlier {
		if i := slices.IndexFunc(later, func(other engine.Result) bool { return other.Scope == r.Scope }); i >= 0 {
			later[i].Steps = slices.Concat(r.Steps, later[i].Steps)
		} else {
			later = append(later, r)
		}
	}
	slices.SortStableFunc(later, func(a, b engine.Result) int { return strings.Compare(a.Scope, b.Scope) })
	return later
}

func (o *oneShot) concerns(scope string) bool {
	return len(o.only) == 0 || slices.Contains(o.only, scope)
}

// confirm shows the plan and asks, if a whole scope would go and someone is there to ask.
func (o *oneShot) confirm(ctx context.Context, a *agent.Agent, intent model.Intent) error {
	if o.yes || o.dryRun || !isTerminal(os.Stdin) {
		return nil
	}
	doomed := slices.DeleteFunc(a.Orphans(ctx, intent), func(scope string) bool { return !o.concerns(scope) })
	if len(doomed) == 0 {
		return nil
	}
	results, err := a.Converge(ctx, intent, engine.Options{DryRun: true, Only: o.only})
	if err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, engine.PlanOf(results).Text(engine.Style{Colour: wantsColour(os.Stderr)}))
	fmt.Fprintf(os.Stderr, "\nThis removes %s: %s.\nGo ahead? [y/N] ", count(len(doomed), "whole scope"), strings.Join(doomed, ", "))

	answers := make(chan string, 1)
	go func() {
		var answer string
		_, _ = fmt.Scanln(&answer) // No answer is no.
		answers <- strings.ToLower(answer)
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was changed")
}
