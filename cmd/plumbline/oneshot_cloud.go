package main

import (
	"context"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/neutron"
)

// runInCloud is a one-shot run on what Neutron wants. A dry run goes on to audit
// what surrounds it, and any other to report how it went.
func (o *oneShot) runInCloud(cmd *cobra.Command) error {
	settings, err := o.settings()
	if err != nil {
		return err
	}
	j := job{cloud: true, load: fixed(model.Intent{})}
	if o.services.has(model.MainService) {
		source, err := o.openCloud(settings.vpn, o.dryRun, slog.New(slog.DiscardHandler))
		if err != nil {
			return err
		}
		defer source.Close()
		j.load, j.after = source.Load, o.afterVPNs(source, settings.vpn)
	}
	if o.services.has(model.MetadataService) {
		if err := checkMetadataAgentGone(settings.metadata); err != nil && !o.dryRun {
			return err
		}
		j.load = j.load.withGuests(settings.metadata.Intent)
	}
	if o.services.has(model.MetadataControllerService) {
		closeSource, err := o.openController(settings.controller)
		if err != nil {
			return err
		}
		defer closeSource()
		j.load = j.load.with(model.MetadataControllerService, o.networks.Load)
	}
	return o.run(cmd, j)
}

func (o *oneShot) afterVPNs(source *neutron.Source, settings neutron.Settings) afterRun {
	return func(ctx context.Context, a *agent.Agent, intent model.Intent, results []engine.Result) []engine.Problem {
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
	}
}
