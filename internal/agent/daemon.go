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
	declared declarations                  // as the loop last got them; replaced, never changed
	vpns     map[string]model.VPN          // by scope, and likewise
	lbs      map[string]model.LoadBalancer // likewise
	progress map[string]outcome            // by scope, for an overseer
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
	d := &daemon{Agent: a, options: o, log: o.Log, journal: newJournal(o.Log), downed: map[connectionID]bool{}, progress: map[string]outcome{}}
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
	ordered := map[string]bool{} // An operator's down is meant, whatever the file may lack.
	for id := range d.downed {
		ordered[model.VPNScope(id.vpn)] = true
	}
	declared := d.declarations(intent, d.feeds.of(model.MainService).collect)
	for scope, now := range declared {
		was := d.declared[scope]
		if now.Revision = was.Revision; !reflect.DeepEqual(now.inputs, was.inputs) {
			d.revision++
			now.Revision = d.revision
			delete(d.progress, scope)
		}
		now.Provisional = !d.feeds.of(model.ServiceOf(scope)).vouched && !ordered[scope]
		declared[scope] = now
	}
	d.declared = declared
	d.hints.index(declared)
	collecting := map[model.Service]bool{}
	for _, f := range d.feeds {
		collecting[f.service] = f.collect
	}
	collect := func(scope string) bool { return collecting[model.ServiceOf(scope)] }
	d.loop.Declare(declared.specs(), func(scope string) bool { return collect(scope) && !d.overseen(scope) }, append(d.feeds.moved(), d.parted()...)...)
	standings := d.loop.Standings()
	maps.DeleteFunc(d.progress, func(scope string, _ outcome) bool { return standings[scope].Phase == "" })
	_ = d.dropNotes(func(scope string) bool { return collect(scope) && standings[scope].Phase == "" }) // They are advisory.
}

// report is given the outcome of each pass.
func (d *daemon) report(r engine.Report) {
	d.mu.Lock()
	vpns, lbs, declared := d.vpns, d.lbs, d.declared[r.Scope]
	d.mu.Unlock()
	current := declared.Revision == r.Revision

	d.hints.follow(r.Result)
	changed := d.journal.pass(r)
	d.metrics.pass(r)
	if err := d.leaveNote(r.Result, declared); err != nil {
		d.log.Warn("status will be out of date", "scope", r.Scope, "error", err)
	}
	if current || r.Orphan {
		d.noteProgress(r, lbs[r.Scope], declared.parting)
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
