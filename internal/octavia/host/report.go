package host

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// A watched load balancer's data plane is asked this often, or as many in all allow.
const probeEvery, probePace = time.Second, 25 * time.Millisecond

// review makes the report on what has been delivered.
func (s *Source) review(g grounds, probes *probes) {
	a := g.assigned
	report := hostapi.Report{Version: a.Version, LoadBalancers: map[string]hostapi.Progress{}, Spares: map[string]hostapi.Progress{}}
	all, err := s.host.Progress()
	if err != nil {
		report.Unsurveyed = err.Error()
	}
	for _, lb := range a.LoadBalancers {
		if all[lb.ID].Revision != lb.Revision { // The daemon is holding it back.
			all[lb.ID] = model.Progress{}
		}
	}
	for _, id := range a.Clear {
		if _, listed := all[id]; !listed && !g.site.Confirmed { // Likewise.
			all[id] = model.Progress{}
		}
	}
	statuses := probes.follow(a.Watched, all)
	for id, progress := range all {
		report.LoadBalancers[id] = hostapi.Progress{Progress: progress, Status: statuses[id]}
	}
	for id, progress := range s.host.Spares() {
		report.Spares[id] = hostapi.Progress{Progress: progress}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if !reflect.DeepEqual(report, s.report) {
		s.report = report
		wait.Nudge(s.news)
	}
}

// probes asks for the status of each watched load balancer, apart from the others, since any may be slow.
type probes struct {
	ctx     context.Context
	host    model.BalancerHost
	changed func()
	byID    map[string]*probe
	count   atomic.Int64
	running sync.WaitGroup
}

// probe lasts as long as the outcome of a pass, so that its status is never older than that.
type probe struct {
	after  model.Progress
	status atomic.Pointer[model.LoadBalancerStatus]
	stop   func()
}

func newProbes(ctx context.Context, host model.BalancerHost, changed func()) *probes {
	return &probes{ctx: ctx, host: host, changed: changed}
}

// follow starts and ends probes, and returns what they have found.
func (ps *probes) follow(watched []string, all map[string]model.Progress) map[string]*model.LoadBalancerStatus {
	kept, statuses := map[string]*probe{}, map[string]*model.LoadBalancerStatus{}
	for _, id := range watched {
		if p := ps.byID[id]; p != nil && p.after == all[id] {
			kept[id], statuses[id] = p, p.status.Load()
		} else if all[id].Revision != 0 {
			kept[id] = ps.start(id, all[id])
		}
	}
	for id, p := range ps.byID {
		if kept[id] != p {
			p.stop()
		}
	}
	ps.byID = kept
	ps.count.Store(int64(len(kept)))
	return statuses
}

// start asks often at first, because the end of a change waits for a good answer.
func (ps *probes) start(id string, after model.Progress) *probe {
	ctx, stop := context.WithCancel(ps.ctx)
	p, began := &probe{after: after, stop: stop}, time.Now()
	ps.running.Go(func() {
		for {
			status := ps.host.Status(ctx, id)
			if !reflect.DeepEqual(&status, p.status.Swap(&status)) {
				ps.changed()
			}
			pause := max(probeEvery, probePace*time.Duration(ps.count.Load()))
			if !settled(status) {
				pause = min(pause, max(time.Since(began)/4, 10*time.Millisecond))
			}
			if !wait.For(ctx, pause) {
				return
			}
		}
	})
	return p
}

// settled reports whether a leader has nothing better to wait for. A pair never is, since its VIP may move.
func settled(status model.LoadBalancerStatus) bool {
	for _, a := range status.Amphorae {
		if a.Role != model.RoleStandalone || a.Status != model.Active {
			return false
		}
	}
	return !status.Unknown && status.OperatingStatus == model.OperatingOnline
}

// close is called once ctx has ended.
func (ps *probes) close() { ps.running.Wait() }
