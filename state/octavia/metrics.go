package octavia

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

func newFailoverCounter() *prometheus.CounterVec {
	counter := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "plumbline_api_failovers_total", Help: "Amphorae that this controller has begun to replace, by cause.",
	}, []string{"cause"})
	for _, c := range []cause{failed, requested, misplaced} {
		counter.WithLabelValues(string(c))
	}
	return counter
}

// Collectors have the controller's metrics.
func (c *Controller) Collectors() []prometheus.Collector {
	return []prometheus.Collector{c.beats, c.failovers, storeMetrics{c.o.Store}, prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "plumbline_api_leader", Help: "Whether this controller leads."},
		func() float64 {
			if l, _ := c.standing(); l != nil && l.term.holds() {
				return 1
			}
			return 0
		})}
}

// storeMetrics reads the store when it is scraped.
type storeMetrics struct{ store *store.Store }

// Describe sends nothing, which the library takes for an unchecked collector.
func (storeMetrics) Describe(chan<- *prometheus.Desc) {}

func (m storeMetrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	c, err := takeCensus(ctx, m.store)
	const up, upHelp = "plumbline_api_store_up", "Whether the store answers."
	if err != nil {
		out <- gauge(up, upHelp, 0, nil)
		return
	}
	out <- gauge(up, upHelp, 1, nil)
	out <- gauge("plumbline_api_stuck", "Load balancers that plumbline stuck lists.", len(c.stuck()), nil)
	tally(out, "plumbline_api_loadbalancers", "Stored load balancers, by provisioning status.", "status", c.entries,
		func(e store.Entry) record.Status { return e.ProvisioningStatus },
		record.Active, record.Error, record.PendingCreate, record.PendingUpdate, record.PendingDelete)
	tally(out, "plumbline_api_amphorae", "Stored amphorae, by status.", "status", c.appliances,
		func(a record.Amphora) record.AmphoraStatus { return a.Status }, record.AmphoraStatuses()...)
	tally(out, "plumbline_api_hosts", "Hosts, by what a leader last made of them.", "liveness", c.hosts,
		func(h record.Host) model.Liveness { return h.Liveness }, model.Alive, model.Stopped, model.Silent, model.Dead)
}

func gauge(name, help string, value int, labels prometheus.Labels) prometheus.Metric {
	return prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
}

// tally sends a gauge for each of a label's values, with the number of items that have it.
func tally[T any, V ~string](out chan<- prometheus.Metric, name, help, label string, items []T, valueOf func(T) V, values ...V) {
	counts := map[V]int{}
	for _, item := range items {
		counts[valueOf(item)]++
	}
	for _, value := range values {
		out <- gauge(name, help, counts[value], prometheus.Labels{label: string(value)})
	}
}
