package amphora

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/plumbline/plumbline/drivers/haproxy"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// drainInterval is how often old workers are read. What one carries after its
// last reading is never counted.
const drainInterval = 5 * time.Second

// counts are by listener.
type counts map[string]model.Statistics

func (c counts) add(more counts) {
	for id, stats := range more {
		c[id] = c[id].Plus(stats)
	}
}

// ledger keeps a slot's counts from one worker to the next, each of which counts from zero.
type ledger struct {
	Amphora string            `json:"amphora"`
	Ended   counts            `json:"ended"`   // the sum over workers that are gone
	Workers map[string]counts `json:"workers"` // the last reading of each other one
}

func (at slot) ledgerPath(s engine.Scope) string {
	return rundir.Scope(s.Instance, s.Name, "statistics", at.proxy())
}

// readLedger is blank for an amphora that has replaced the one in the ledger. With no ID it takes any.
func (at slot) readLedger(s engine.Scope, amphora string) (ledger, error) {
	blank := func() ledger { return ledger{Amphora: amphora, Ended: counts{}, Workers: map[string]counts{}} }
	l := blank()
	if err := rundir.ReadJSON(at.ledgerPath(s), &l); !rundir.Lost(err) && (l.Amphora == amphora || amphora == "") {
		return l, err
	}
	return blank(), nil
}

// worker is one that is alive.
type worker struct {
	key string // never that of another
	old bool
	haproxy.Stats
}

// workers reads them all, the current one first. An old one that does not
// answer is about to end, and has no Stats.
func (at slot) workers(ctx context.Context, s engine.Scope) ([]worker, error) {
	master, client := process.IdentityOf(s, at.proxy()), at.client(s)
	processes, err := client.Processes(ctx)
	if err != nil {
		return nil, err
	}
	var all []worker
	for i, pid := range append([]int{processes.Worker}, processes.OldWorkers...) {
		w := worker{key: fmt.Sprintf("%d/%d/%d", master.PID, master.Start, pid), old: i > 0}
		if w.Stats, err = client.WorkerStats(ctx, pid); err != nil && !w.old {
			return nil, err
		}
		all = append(all, w)
	}
	if last, err := lastAccepted(s); err != nil {
		return nil, err
	} else if carriesUDP(last.LoadBalancer) {
		kernel, err := at.kernelWorker(s, last)
		return append(all, kernel), err
	}
	return all, nil
}

// counted leaves out the gauge, and listeners that have had no traffic.
func (w worker) counted() counts {
	c := counts{}
	for id, listener := range w.Listeners {
		if listener.Stats.ActiveConnections = 0; listener.Stats != (model.Statistics{}) {
			c[id] = listener.Stats
		}
	}
	return c
}

// record brings the ledger up to date, less the listeners that are gone, and
// reports whether there are old workers. It writes only if something changed.
func (at slot) record(ctx context.Context, s engine.Scope, gone func(listener string) bool) (draining bool, err error) {
	last, err := lastAccepted(s)
	if err != nil {
		return false, err
	}
	was, err := at.readLedger(s, last.amphoraIn(at).ID)
	if err != nil {
		return false, err
	}
	workers, err := at.workers(ctx, s)
	if err != nil {
		return false, err
	}
	now := ledger{Amphora: was.Amphora, Ended: maps.Clone(was.Ended), Workers: map[string]counts{}}
	for key, reading := range was.Workers {
		if slices.ContainsFunc(workers, func(w worker) bool { return w.key == key }) {
			now.Workers[key] = maps.Clone(reading)
		} else {
			now.Ended.add(reading)
		}
	}
	for _, w := range workers {
		if c := w.counted(); len(c) > 0 {
			now.Workers[w.key] = c
		}
	}
	for _, c := range append(slices.Collect(maps.Values(now.Workers)), now.Ended) {
		maps.DeleteFunc(c, func(id string, _ model.Statistics) bool { return gone != nil && gone(id) })
	}
	if !reflect.DeepEqual(was, now) {
		err = rundir.WriteJSON(s.Instance, at.ledgerPath(s), now)
	}
	return slices.ContainsFunc(workers, func(w worker) bool { return w.old }), err
}

// tendStatistics saves what a crash, or the end of an old worker, would lose.
func tendStatistics(ctx context.Context, s engine.Scope, lb model.LoadBalancer) (again time.Duration) {
	gone := func(id string) bool {
		return !slices.ContainsFunc(lb.Listeners, func(l model.Listener) bool { return l.ID == id })
	}
	for _, a := range lb.AmphoraeHere() {
		if draining, _ := slotOf(a).record(ctx, s, gone); draining { // The pass has reported what is wrong.
			again = drainInterval
		}
	}
	return again
}

// total adds the live workers to the ledger. Old ones count as last recorded,
// or the total would fall when they end.
func (l ledger) total(workers []worker) counts {
	sum, readings := counts{}, maps.Clone(l.Workers)
	for _, w := range workers {
		if _, recorded := readings[w.key]; !w.old || !recorded {
			readings[w.key] = w.counted()
		}
		for id, listener := range w.Listeners {
			sum.add(counts{id: {ActiveConnections: listener.Stats.ActiveConnections}})
		}
	}
	sum.add(l.Ended)
	for _, c := range readings {
		sum.add(c)
	}
	return sum
}
