package octavia

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// buildTime is how long a machine takes over each assignment.
const buildTime = 100 * time.Millisecond

// machine is a simulated host. What it has outlasts its agent, and is under the world's lock.
type machine struct {
	*world
	name string
	// kill ends its agent without a word, as a crash or a cut cable does.
	kill     func()
	farewell func()

	assigned   hostapi.Assignment
	balancers  map[string]model.LoadBalancer
	spares     []string
	problem    string // keeps it from building or changing anything
	refused    string // is the name of any load balancer that HAProxy refuses
	unsurveyed string
	deaf       bool // it calls, and cannot read its assignments
	unplugged  bool // the networks cannot reach it
	ailing     bool // what it builds is down
	slow       bool // to answer for the status
	removed    bool
	holds      bool     // its amphorae of pairs have the VIP
	built      []string // the amphorae that it has made from nothing
}

func (w *world) join(name, zone string) {
	w.update(func(tx *store.Tx) error { return tx.Enrol(name, zone) })
	m := &machine{world: w, name: name, balancers: map[string]model.LoadBalancer{}}
	w.with(func() { w.machines[name] = m })
	m.start()
	time.Sleep(2 * time.Second)
}

func (m *machine) start() {
	sender := heartbeat.NewSender(m.log)
	m.with(func() { m.assigned.Version = "" })
	m.kill = m.background(func(ctx context.Context) {
		var beating sync.WaitGroup
		defer beating.Wait()
		beating.Go(func() { sender.Run(ctx, m.ask) })
		for ctx.Err() == nil {
			c, a, err := m.call(ctx, m.report(sender, false))
			if err != nil {
				wait.For(ctx, 250*time.Millisecond)
			} else if a != nil && wait.For(ctx, buildTime) {
				m.follow(*a)
				sender.Obey(a.Heartbeat, heartbeat.Route{InProcess: c.Heartbeat})
			}
		}
	})
	m.farewell = func() {
		m.kill()
		_, _, err := m.call(m.Context(), m.report(sender, true))
		m.must(err)
	}
}

func (m *machine) call(ctx context.Context, report hostapi.Report) (c *running, a *hostapi.Assignment, err error) {
	var all []*running
	m.with(func() { all = m.controllers })
	for _, c = range all {
		if a, err = c.Sync(ctx, m.name, report); err == nil {
			break
		}
	}
	return c, a, err
}

func (m *machine) follow(a hostapi.Assignment) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.deaf {
		m.assigned = a
		m.converge()
	}
}

func (m *machine) converge() {
	a := m.assigned
	for _, lb := range a.LoadBalancers {
		if m.problem != "" || m.refused != "" && lb.Name == m.refused {
			continue
		}
		for _, amphora := range lb.AmphoraeHere() {
			if !slices.Contains(m.spares, amphora.ID) && !slices.Contains(m.built, amphora.ID) && !slices.Contains(m.inventory(), m.name+" has "+amphora.ID) {
				m.built = append(m.built, amphora.ID)
			}
		}
		if m.balancers[lb.ID] = lb; len(lb.Amphorae) == 0 {
			m.rows[lb.ID] = true
		}
	}
	if m.spares = a.Spares; m.unsurveyed != "" {
		return
	}
	for _, id := range slices.Concat(a.Remove, a.Leave, a.Clear) {
		delete(m.balancers, id)
	}
	for _, id := range a.Clear {
		delete(m.rows, id)
	}
}

func (m *machine) report(sender *heartbeat.Sender, stopping bool) hostapi.Report {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.assigned.Version != "" {
		m.converge()
	}
	r := hostapi.Report{
		Version: m.assigned.Version, Run: sender.RunID(), Wait: true, Stopping: stopping, Unsurveyed: m.unsurveyed,
		LoadBalancers: map[string]hostapi.Progress{}, Spares: map[string]hostapi.Progress{},
	}
	if m.unsurveyed == "" {
		for id := range m.balancers {
			r.LoadBalancers[id] = hostapi.Progress{}
		}
	}
	for _, lb := range m.assigned.LoadBalancers {
		p := hostapi.Progress{Progress: model.Progress{Revision: lb.Revision, Problem: m.problem}}
		if m.refused != "" && lb.Name == m.refused {
			p.Problem, p.Hopeless = "HAProxy refuses it", true
		}
		if slices.Contains(m.assigned.Watched, lb.ID) && !m.slow {
			p.Status = new(m.statusOf(lb.ID))
		}
		r.LoadBalancers[lb.ID] = p
	}
	for _, id := range m.spares {
		r.Spares[id] = hostapi.Progress{Progress: model.Progress{Revision: 1}}
	}
	return r
}

func (m *machine) ask(_ context.Context, id string) model.LoadBalancerStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.statusOf(id)
}

// statusOf has each amphora that it is asked about ACTIVE, unless another machine holds the VIPs.
func (m *machine) statusOf(id string) model.LoadBalancerStatus {
	status := model.LoadBalancerStatus{OperatingStatus: model.OperatingOnline, AdminStateUp: true, Amphorae: map[string]model.AmphoraStatus{}}
	lb := m.balancers[id]
	status.Provider = lb.Provider
	for _, a := range lb.AmphoraeHere() {
		status.Amphorae[a.ID] = model.AmphoraStatus{Status: model.Active}
		if m.ailing {
			status.Amphorae[a.ID] = model.AmphoraStatus{Status: model.Down, Reason: "HAProxy is not running"}
		} else if slices.ContainsFunc(lb.Amphorae, func(peer model.Amphora) bool { return peer.Elsewhere && m.machines[peer.Host].holds }) {
			status.Amphorae[a.ID] = model.AmphoraStatus{Status: model.Standby}
		}
	}
	return status
}

func (m *machine) inventory() (items []string) {
	for _, id := range m.spares {
		items = append(items, m.name+" has "+id)
	}
	for lb := range maps.Values(m.balancers) {
		if len(lb.Amphorae) == 0 {
			items = append(items, m.name+" writes "+lb.ID)
		}
		for _, a := range lb.AmphoraeHere() {
			items = append(items, m.name+" has "+a.ID)
		}
	}
	return items
}
