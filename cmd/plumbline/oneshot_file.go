package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/cluster"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/networks"
)

// runOnFile is a one-shot run on this host's share of a file, which outside a cluster is all of it.
func (o *oneShot) runOnFile(cmd *cobra.Command, intent model.Intent, purpose cluster.Purpose) error {
	visit := &cluster.Visit{Instance: o.instance, Purpose: purpose, DryRun: o.dryRun}
	defer visit.Close()
	if len(o.only) > 0 {
		visit.Concerns = o.concerns
	}
	var failure error
	var load loader = func(ctx context.Context) (model.Intent, error) { return visit.Share(ctx, intent) }
	if purpose == cluster.Converge {
		load = load.withGuests(intent)
	}
	j := job{
		load:      load,
		converged: func(ctx context.Context) { failure = visit.Part(ctx) },
		after: func(ctx context.Context, a *agent.Agent, share model.Intent, results []engine.Result) (problems []engine.Problem) {
			for _, f := range visit.Awaited() {
				problems = append(problems, engine.Problem{Type: engine.Waiting, Scope: f.Scope, Message: f.Message})
			}
			if share.Duty.Chassis != "" && !o.dryRun && failure == nil {
				a.Report(ctx, share, results, visit.Report)
				failure = visit.Flush(ctx)
			}
			if failure != nil && purpose == cluster.Leave {
				warn("the other hosts were not told, and will take this one for dead:", failure)
			} else if failure != nil {
				problems = append(problems, engine.Problem{Type: engine.Unknown, Scope: model.HostScope, Message: failure.Error()})
			}
			return problems
		},
	}
	defer o.keepNetworks(&j, intent, purpose)()
	return o.run(cmd, j)
}

// keepNetworks adds the metadata ports on plain OVN to a job. They are the
// cluster's, so a host that only leaves it removes none.
func (o *oneShot) keepNetworks(j *job, declared model.Intent, purpose cluster.Purpose) (closeSource func()) {
	switch purpose {
	case cluster.Converge:
		o.networks = networks.OnFile(declared, o.instance)
	case cluster.Dissolve:
		o.networks = networks.Retire(declared, o.instance)
	default:
		o.networks = networks.Leave(o.instance)
	}
	j.load = j.load.with(model.MetadataControllerService, o.networks.Load)
	converged := j.converged
	j.converged = func(ctx context.Context) {
		if converged(ctx); !o.dryRun && len(o.only) == 0 {
			if err := o.networks.End(ctx); err != nil {
				warn(err)
			}
		}
	}
	// The guests here are served by a port only once OVN has passed it on. And a
	// network may have lost a route that it shared with one that is now off.
	j.again = func(ctx context.Context, intent model.Intent, results []engine.Result) (model.Intent, bool) {
		wrote := func(r engine.Result) bool {
			return len(r.Steps) > 0 && model.ServiceOf(r.Scope) == model.MetadataControllerService
		}
		if purpose != cluster.Converge || declared.Metadata == nil || len(o.only) > 0 || !slices.ContainsFunc(results, wrote) {
			return intent, false
		} else if err := o.networks.Settle(ctx); err != nil {
			warn("guests are served by the changed ports only from the next run:", err)
			return intent, false
		}
		part, _ := o.networks.Load(ctx) // The first round has given the warnings.
		intent, err := fixed(intent.With(model.MetadataControllerService, part)).withGuests(declared)(ctx)
		return intent, err == nil
	}
	return o.networks.Close
}
