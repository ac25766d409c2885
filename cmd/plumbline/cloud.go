package main

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/model"
)

// runInCloud is a one-shot run on what Neutron wants. A dry run goes on to audit
// what surrounds it, and any other to report how it went.
func (o *oneShot) runInCloud(cmd *cobra.Command) error {
	if !slices.Equal(o.services, serviceList{model.VPNService}) {
		return fmt.Errorf("--service %s is not supported", &o.services)
	}
	settings, err := o.settings()
	if err != nil {
		return err
	}
	source, err := o.openCloud(settings, o.dryRun, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer source.Close()

	return o.run(cmd, job{cloud: true, load: source.Load, after: func(ctx context.Context, a *agent.Agent, intent model.Intent, results []engine.Result) []engine.Problem {
		if o.dryRun {
			return slices.DeleteFunc(a.Audit(ctx, source, intent, settings.StateDir), func(p engine.Problem) bool { return !o.concerns(p.Scope) })
		} else if !source.ReportsStatus() {
			return nil
		}
		a.Report(ctx, intent, results, source.Report)
		if err := source.Flush(ctx); err != nil {
			return []engine.Problem{{Type: engine.Failed, Scope: model.HostScope, Message: err.Error()}}
		}
		return nil
	}})
}
