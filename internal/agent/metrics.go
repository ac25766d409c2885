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
	m.collectHealth(out, status.DaemonStatus)
}

func (m *metrics) collectHealth(out samples, daemon DaemonStatus) {
	m.mu.Lock()
	defer m.mu.Unlock()
	health := newStatus()
	m.daemon.addHealth(context.Background(), &health, slices.Collect(maps.Keys(daemon.Scopes)))
	for _, f := range families() {
		if f.measure != nil {
			f.measure(m, out, health)
		}
	}
}
