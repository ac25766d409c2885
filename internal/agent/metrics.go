package agent

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// metrics counts passes as they end, and reads all else when it is scraped.
// Only health is labelled by what a scope serves.
type metrics struct {
	daemon   *daemon
	passes   *prometheus.CounterVec
	duration prometheus.Histogram
	repaired *prometheus.CounterVec

	mu      sync.Mutex
	traffic map[connectionID]*odometer
}

// The outcomes of a pass.
const (
	outcomeInSync   = "in_sync"
	outcomeApplied  = "applied"
	outcomeRepaired = "repaired"
	outcomeProblem  = "problem"
)

func newMetrics(d *daemon) *metrics {
	m := &metrics{
		daemon: d,
		passes: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "plumbline_passes_total", Help: "Passes over a scope, by outcome."}, []string{"outcome"}),
		duration: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "plumbline_pass_duration_seconds", Help: "How long a pass over one scope took.", Buckets: prometheus.ExponentialBuckets(0.002, 4, 8),
		}),
		repaired: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "plumbline_drift_repaired_total", Help: "Resources that had drifted and were repaired, by kind.",
		}, []string{"kind"}),
	}
	// A counter that first appears at 1 shows no increase.
	for _, outcome := range []string{outcomeInSync, outcomeApplied, outcomeRepaired, outcomeProblem} {
		m.passes.WithLabelValues(outcome)
	}
	for _, kind := range d.engine.Kinds() {
		m.repaired.WithLabelValues(kind)
	}
	return m
}

func (m *metrics) pass(r engine.Report) {
	outcome := outcomeInSync
	switch {
	case len(r.Problems) > 0:
		outcome = outcomeProblem
	case r.Repair:
		outcome = outcomeRepaired
	case len(r.Steps) > 0:
		outcome = outcomeApplied
	}
	m.passes.WithLabelValues(outcome).Inc()
	m.duration.Observe(r.Took.Seconds())
	for _, step := range r.Steps {
		if r.Repair {
			m.repaired.WithLabelValues(step.Kind).Inc()
		}
	}
}

func (m *metrics) collectors() []prometheus.Collector {
	all := []prometheus.Collector{m.passes, m.duration, m.repaired, m}
	if source := m.daemon.options.Cluster; source != nil {
		all = append(all, source)
	}
	return all
}

// Describe sends nothing, which the library takes for an unchecked collector.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

// samples sends metrics whose labels are given as names and values in turn.
type samples chan<- prometheus.Metric

func (out samples) add(name, help string, value float64, labels ...string) {
	pairs := prometheus.Labels{}
	for i := 0; i < len(labels); i += 2 {
		pairs[labels[i]] = labels[i+1]
	}
	valueType := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		valueType = prometheus.CounterValue
	}
	out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, pairs), valueType, value)
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (m *metrics) Collect(ch chan<- prometheus.Metric) {
	out, status := samples(ch), m.daemon.status()
	age, held := 0.0, 0
	if !status.StaleSince.IsZero() {
		age = time.Since(status.StaleSince).Seconds()
	}
	if status.Held != nil {
		held = len(status.Held.Scopes)
	}
	out.add("plumbline_build_info", "The running version.", 1, "version", m.daemon.options.Version)
	out.add("plumbline_source_valid", "Whether the source was last read without an error.", number(status.StaleSince.IsZero()))
	out.add("plumbline_source_age_seconds", "How long the last good state has stood in for the source; 0 while that is valid.", age)
	out.add("plumbline_removals_held", "Scopes whose removal awaits plumbline confirm.", float64(held))

	phases, slowed := map[engine.Phase]float64{}, 0.0
	for _, standing := range status.Scopes {
		phases[standing.Phase]++
		slowed += number(standing.Slowed != "")
	}
	for _, phase := range engine.Phases() {
		out.add("plumbline_scopes", "Scopes, by phase.", phases[phase], "phase", string(phase))
	}
	out.add("plumbline_scopes_slowed", "Scopes whose repairs are held back because drift keeps returning.", slowed)
	m.collectHealth(out, status)
}

func (m *metrics) collectHealth(out samples, daemon DaemonStatus) {
	m.mu.Lock()
	defer m.mu.Unlock()
	health := newStatus()
	m.daemon.addHealth(context.Background(), &health, slices.Collect(maps.Keys(daemon.Scopes)))

	for name, lb := range health.LoadBalancers {
		out.addBalancer(name, lb)
	}
	for _, status := range health.Metadata {
		collectMetadata(out, status)
	}
	traffic := map[connectionID]*odometer{}
	for name, vpn := range health.VPNs {
		out.add("plumbline_vpn_up", "Whether the gateway is as declared and its IKE daemon answers.", number(vpn.Status == model.Active), "vpn", name)
		for connection, status := range vpn.Connections {
			id := connectionID{name, connection}
			traffic[id] = m.traffic[id].advance(status.Children)
			add := func(metric, help string, value float64, labels ...string) {
				out.add(metric, help, value, append([]string{"vpn", name, "connection", connection}, labels...)...)
			}
			add("plumbline_connection_up", "Whether the connection has a child SA.", number(status.Status == model.Active))
			add("plumbline_connection_enabled", "Whether the connection is meant to be up.", number(status.Cause != model.CauseDisabled && status.Cause != model.CauseStandby))
			const bytesHelp = "Bytes through the connection, summed over its SAs as far as scrapes saw them."
			add("plumbline_connection_bytes_total", bytesHelp, float64(traffic[id].in), "direction", "in")
			add("plumbline_connection_bytes_total", bytesHelp, float64(traffic[id].out), "direction", "out")
			if status.Cause != "" {
				add("plumbline_connection_cause", "Why the connection is down or lacks an SA for some pair.", 1, "cause", string(status.Cause))
			}
		}
	}
	m.traffic = traffic
}

// odometer keeps a connection's bytes counting across rekeys.
type odometer struct {
	in, out uint64
	bySPI   map[string]model.ChildSA
}

func (o *odometer) advance(sas []model.ChildSA) *odometer {
	if o == nil {
		o = &odometer{}
	}
	if len(sas) == 0 {
		return o // They may be there still, behind a daemon that did not answer.
	}
	next := &odometer{in: o.in, out: o.out, bySPI: map[string]model.ChildSA{}}
	for _, sa := range sas {
		was := o.bySPI[sa.SPIIn]
		next.in, next.out = next.in+sa.BytesIn-min(was.BytesIn, sa.BytesIn), next.out+sa.BytesOut-min(was.BytesOut, sa.BytesOut)
		next.bySPI[sa.SPIIn] = sa
	}
	return next
}
