package agent

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/cluster"
	"github.com/plumbline/plumbline/state/model"
)

// RunOptions says what a daemon keeps the host to, and how it can be watched.
type RunOptions struct {
	// Sources has one for each service to run.
	Sources map[model.Service]model.Source
	Report  Report // may be nil
	// Cluster is the main service's source again, if it may put the host in a cluster.
	Cluster *cluster.Source
	// Overseer is that source again, if it is the load balancer API.
	Overseer Overseer
	Reload   <-chan os.Signal
	Resync   time.Duration
	Metrics  string // an address to listen on, or empty
	// Collectors add to the metrics.
	Collectors []prometheus.Collector
	Version    string
	Log        *slog.Logger

	// loseHint lets a test show that events are only hints.
	loseHint func() bool
}

// daemon is the state of one [Agent.Run]. None of it outlasts the process.
type daemon struct {
	*Agent
	options RunOptions
	log     *slog.Logger
	loop    *engine.Loop
	hints   *hints
	journal *journal
	metrics *metrics

	mu       sync.Mutex
	feeds    feeds
	wasReady bool
	downed   map[connectionID]bool
	declared map[string]declaration
	vpns     map[string]model.VPN          // by scope; replaced, never changed
	lbs      map[string]model.LoadBalancer // likewise
	progress map[string]model.Progress     // by scope, for an overseer
	revision uint64
}

type connectionID struct{ vpn, connection string }

// declaration is a scope's intent as the loop last got it.
type declaration struct {
	intent   any
	revision uint64
}

// Run keeps the host converged until ctx ends. It tears nothing down then, and
// the next run adopts whatever is running.
func (a *Agent) Run(ctx context.Context, o RunOptions) error {
	a.services = slices.DeleteFunc(a.services, func(s model.Service) bool { return o.Sources[s] == nil })
	lock, err := a.acquire(ctx, daemonRange, func(holder Holder) { o.Log.Info("waiting for the lock", "holder", holder.String()) })
	if err != nil {
		return err
	}
	defer lock.Release()

	d := newDaemon(a, o)
	servers, err := d.listen()
	if err != nil {
		return err
	}
	defer servers.close()
	// Hints outlive the loop, whose last passes still use them.
	if d.hints, err = startHints(context.WithoutCancel(ctx), d); err != nil {
		return err
	}
	defer d.hints.stop()

	d.log.Info("started", "version", o.Version, "instance", a.instance, "source", d.feeds.String())
	if d.loop.Survey(ctx); o.Overseer != nil {
		o.Overseer.Oversee(balancerHost{d})
	}
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return lock.guard(ctx) })
	parts.Go(func() error { return d.watch(ctx) })
	parts.Go(func() error { return servers.serve(ctx) })
	parts.Go(func() error { return notifySystemd(ctx, d.log, d.started, d.loop.Stuck) })
	parts.Go(func() error {
		d.loop.Run(ctx)
		return nil
	})
	err = parts.Wait()
	d.log.Info("stopped; what was running still is")
	return err
}

func newDaemon(a *Agent, o RunOptions) *daemon {
	d := &daemon{Agent: a, options: o, log: o.Log, journal: newJournal(o.Log), downed: map[connectionID]bool{}, progress: map[string]model.Progress{}}
	d.loop = a.engine.NewLoop(o.Resync, d.report)
	d.metrics = newMetrics(d)
	d.feeds = d.newFeeds()
	return d
}

// declare gives the loop the acting intent. Only the scopes whose intent has
// changed get a new revision, and with it a pass.
func (d *daemon) declare() {
	intent := d.withDowned(d.feeds.acting())
	d.vpns, d.lbs = vpnsByScope(intent), balancersByScope(intent)
	intents := map[string]any{model.HostScope: intent.Bridges}
	for _, ns := range intent.Namespaces {
		intents[model.NamespaceScope(ns.Name)] = []any{ns, intent.OVS, intent.OVSTLS}
	}
	for _, router := range intent.Duty.Retired { // unless its VPN is held, below
		intents[model.RouterScope(router)] = []any{intent.Cluster, intent.Duty.Chassis, intent.Duty.Ledger}
	}
	for scope, vpn := range d.vpns {
		intents[scope] = []any{vpn, intent.OVS, intent.OVSTLS}
		intents[model.RouterScope(vpn.Router)] = []any{vpn, intent.Cluster, intent.Duty.Chassis, intent.Duty.Ledger, intent.Duty.Disputed}
	}
	for scope, lb := range d.lbs {
		intents[scope] = []any{lb, intent.OVS, intent.OVSTLS, intent.Cluster, dissenter(intent.Duty, lb)}
	}
	maps.Copy(intents, metadataIntents(intent.MetadataHost))
	for id, policy := range intent.Networks {
		intents[model.NetworkScope(id)] = policy
	}
	for scope, why := range intent.Unknown {
		intents[scope] = why
	}

	ordered := map[string]bool{} // An operator's down is meant, whatever the file may lack.
	for id := range d.downed {
		ordered[model.VPNScope(id.vpn)] = true
	}
	specs, declared := d.specs(intent, d.feeds.of(model.MainService).collect), map[string]declaration{}
	for i, spec := range specs {
		now := d.declared[spec.Name]
		if !reflect.DeepEqual(now.intent, intents[spec.Name]) {
			d.revision++
			now.revision = d.revision
		}
		now.intent = intents[spec.Name]
		declared[spec.Name], specs[i].Revision, specs[i].Provisional = now, now.revision, !d.feeds.of(model.ServiceOf(spec.Name)).vouched && !ordered[spec.Name]
	}
	d.declared = declared
	d.hints.index(intent)
	collecting := map[model.Service]bool{}
	for _, f := range d.feeds {
		collecting[f.service] = f.collect
	}
	collect := func(scope string) bool { return collecting[model.ServiceOf(scope)] }
	d.loop.Declare(specs, collect, d.feeds.moved()...)
	standings := d.loop.Standings()
	_ = d.dropNotes(func(scope string) bool { return collect(scope) && standings[scope].Phase == "" }) // They are advisory.
}

// withDowned disables the connections that an operator has taken down, and
// forgets those that are no longer declared.
func (d *daemon) withDowned(intent model.Intent) model.Intent {
	if len(d.downed) == 0 {
		return intent
	}
	downed := map[connectionID]bool{}
	intent.VPNs = slices.Clone(intent.VPNs)
	for i := range intent.VPNs {
		vpn := &intent.VPNs[i]
		vpn.Connections = slices.Clone(vpn.Connections)
		for j, conn := range vpn.Connections {
			if id := (connectionID{vpn.Name, conn.Name}); d.downed[id] {
				vpn.Connections[j].AdminStateUp, downed[id] = false, true
			}
		}
	}
	d.downed = downed
	return intent
}

// report is given the outcome of each pass.
func (d *daemon) report(r engine.Report) {
	d.mu.Lock()
	vpns, lbs, current := d.vpns, d.lbs, d.declared[r.Scope].revision == r.Revision
	d.mu.Unlock()

	d.hints.follow(r.Result)
	changed := d.journal.pass(r)
	d.metrics.pass(r)
	if err := d.leaveNote(r.Result, vpns, lbs); err != nil {
		d.log.Warn("status will be out of date", "scope", r.Scope, "error", err)
	}
	if current || r.Orphan {
		d.noteProgress(r, lbs[r.Scope])
	}
	if vpn, isVPN := vpns[r.Scope]; isVPN && current && !r.Yielded && d.options.Report != nil && (d.options.Cluster == nil || vpn.Router != "") {
		d.options.Report(vpn.Name, d.gatewayStatus(context.Background(), vpn))
	}
	for _, vpn := range vpns { // Its next pass reports a change in the problems of its router.
		if changed && vpn.Router != "" && r.Scope == model.RouterScope(vpn.Router) {
			d.loop.Wake(model.VPNScope(vpn.Name))
		}
	}
	if r.Orphan {
		d.ike.Forget(r.Scope)
		d.onOVN.Forget(r.Scope)
	}
}
