package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/state/cluster"
	"github.com/plumbline/plumbline/state/model"
)

// runOnFile is a one-shot run on this host's share of a file, which outside a cluster is all of it.
func (o *oneShot) runOnFile(cmd *cobra.Command, intent model.Intent, purpose cluster.Purpose) error {
	visit := &cluster.Visit{Instance: o.instance, Purpose: purpose, DryRun: o.dryRun}
	defer visit.Close()
	if len(o.only) > 0 {
		visit.Concerns = o.concerns
	}
	var failure error
	load := func(ctx context.Context) (model.Intent, error) { return visit.Share(ctx, intent) }
	if purpose == cluster.Converge {
		load = withGuests(load, intent)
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
				fmt.Fprintln(os.Stderr, "warning: the other hosts were not told, and will take this one for dead:", failure)
			} else if failure != nil {
				problems = append(problems, engine.Problem{Type: engine.Unknown, Scope: model.HostScope, Message: failure.Error()})
			}
			return problems
		},
	}
	defer o.keepNetworks(&j, intent, purpose)()
	return o.run(cmd, j)
}

func writeCluster(out *strings.Builder, instance string, c model.ClusterStatus) {
	intents := map[string]bool{}
	for _, host := range c.Hosts {
		if host.Liveness == model.Alive {
			intents[host.Intent] = true
		}
	}
	for _, chassis := range slices.Sorted(maps.Keys(c.Hosts)) {
		host := c.Hosts[chassis]
		details := []string{count(host.Routers, "router")}
		add := func(applies bool, detail string) {
			if applies {
				details = append(details, detail)
			}
		}
		add(host.Drained, "drained")
		add(len(host.Zones) > 0, fmt.Sprintf("zones %q", host.Zones))
		add(len(intents) > 1 && host.Intent != "", "intent "+host.Intent)
		add(instance != agent.DefaultInstance, ownedBy(instance))
		if host.Hostname == chassis {
			host.Hostname = ""
		}
		fmt.Fprintf(out, "chassis %s  %s  %s\n", labelled(chassis, host.Hostname), host.Liveness, strings.Join(details, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Routers)) {
		router, details := c.Routers[name], []string{"on no host"}
		if router.Chassis != "" {
			details[0] = "on " + router.Chassis
		}
		if router.VPN != "" {
			details = append(details, model.VPNScope(router.VPN))
		}
		writeHeading(out, model.RouterScope(name), router.Status, "", details)
		for _, name := range slices.Sorted(maps.Keys(router.Connections)) {
			conn := router.Connections[name]
			writeHeading(out, "  "+name, conn.Status, "", []string{string(conn.Cause)})
		}
	}
	out.WriteByte('\n')
}
