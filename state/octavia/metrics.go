package octavia

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plumbline/plumbline/state/octavia/record"
	"github.com/plumbline/plumbline/state/octavia/store"
)

// Metrics reads the store when it is scraped.
type Metrics struct{ Store *store.Store }

// Describe sends nothing, which the library takes for an unchecked collector.
func (Metrics) Describe(chan<- *prometheus.Desc) {}

func (m Metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("plumbline_api_"+name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	c, err := takeCensus(ctx, m.Store)
	const upHelp = "Whether the store answers."
	if err != nil {
		gauge("store_up", upHelp, 0, nil)
		return
	}
	gauge("store_up", upHelp, 1, nil)
	gauge("stuck", "Load balancers that plumbline stuck lists.", len(c.stuck()), nil)
	counts := map[record.Status]int{record.Active: 0, record.Error: 0, record.PendingCreate: 0, record.PendingUpdate: 0, record.PendingDelete: 0}
	for _, e := range c.entries {
		counts[e.ProvisioningStatus]++
	}
	for status, n := range counts {
		gauge("loadbalancers", "Stored load balancers, by provisioning status.", n, prometheus.Labels{"status": string(status)})
	}
}
