package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

// oneShot is a run of reconcile or destroy.
type oneShot struct {
	instance, format string
	dryRun, yes      bool
	only             []string
	wait             duration
	progress         progress
}

func (o *oneShot) addFlags(cmd *cobra.Command) {
	addInstanceFlag(cmd, &o.instance, agent.DefaultInstance, ownerUsage)
	addOutputFlag(cmd, &o.format)
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "print the plan and write nothing; exit 2 if it has changes")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "remove whole scopes without asking")
}

func reconcileCommand() *cobra.Command {
	var o oneShot
	var path string
	cmd := &cobra.Command{
		Use:   "reconcile -f FILE",
		Short: "Bring the host to the declared state once",
		Long: `Bring the host to the declared state once, and leave its daemons running.

The input is the instance's whole desired state: what the instance owns and the
input no longer names is removed.`,
		Example: "  plumbline reconcile -f site.yaml --dry-run\n  plumbline reconcile -f site.yaml --wait 30s",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			intent, err := load(path, file.Options{})
			if err != nil {
				return err
			}
			return o.run(cmd, intent)
		},
	}
	addFileFlag(cmd, &path)
	o.addFlags(cmd)
	cmd.Flags().Var(&o.wait, "wait", "also wait this long for every enabled connection to work")
	cmd.Flags().StringSliceVar(&o.only, "only", nil, "touch only this `SCOPE`: host, vpn/NAME or namespace/NAME (repeatable)")
	cmd.MarkFlagsMutuallyExclusive("wait", "dry-run")
	return cmd
}

func destroyCommand() *cobra.Command {
	var o oneShot
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Remove all that an instance owns on this host",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return o.run(cmd, model.Intent{}) },
	}
	o.addFlags(cmd)
	return cmd
}

func (o *oneShot) run(cmd *cobra.Command, intent model.Intent) error {
	if err := needRoot(cmd); err != nil {
		return err
	}
	if cmd.Flags().Changed("only") && len(o.only) == 0 {
		return errors.New("--only names no scope")
	}
	for i, name := range o.only {
		o.only[i] = scopeNamed(name)
	}
	a := agent.New(o.instance)
	defer a.Close()
	results, err := o.converge(cmd.Context(), a, intent)
	if err == nil && o.wait > 0 {
		o.progress.show("waiting up to %s for the connections", &o.wait)
		a.Await(cmd.Context(), results, time.Duration(o.wait))
	}
	if o.progress.clear(); err != nil {
		return err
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

func (o *oneShot) converge(ctx context.Context, a *agent.Agent, intent model.Intent) ([]engine.Result, error) {
	options := engine.Options{DryRun: o.dryRun, Only: o.only, Progress: o.progress.scopeDone}
	if o.dryRun {
		return a.Converge(ctx, intent, options)
	}
	lock, err := agent.Acquire(ctx, o.instance, func(holder agent.Holder) {
		fmt.Fprintf(os.Stderr, "Waiting for %s, which holds the lock of instance %s.\n", holder, o.instance)
	})
	if err != nil {
		return nil, err
	}
	defer lock.Release()

	if err := o.confirm(ctx, a, intent); err != nil {
		return nil, err
	}
	results, err := a.Converge(ctx, intent, options)
	if o.wait == 0 {
		agent.Settle(ctx, results)
	}
	return results, err
}

// confirm shows the plan and asks, if a whole scope would go and someone is there to ask.
func (o *oneShot) confirm(ctx context.Context, a *agent.Agent, intent model.Intent) error {
	if o.yes || !isTerminal(os.Stdin) {
		return nil
	}
	doomed := slices.DeleteFunc(a.Orphans(ctx, intent), func(scope string) bool { return len(o.only) > 0 && !slices.Contains(o.only, scope) })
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
