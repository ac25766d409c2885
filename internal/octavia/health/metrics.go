package health

import "github.com/prometheus/client_golang/prometheus"

// outcome is what became of a datagram.
type outcome string

const (
	accepted   outcome = "accepted"
	unknownKey outcome = "unknown_key" // as after a change of leader, or a host's restart
	forged     outcome = "forged"
	malformed  outcome = "malformed"
	unexpected outcome = "unexpected" // for an amphora that its host does not have
	replayed   outcome = "replayed"
)

// Metrics is a collector that outlasts a manager.
type Metrics struct {
	beats   *prometheus.CounterVec
	breaker prometheus.Gauge
}

// NewMetrics has counted nothing.
func NewMetrics() *Metrics {
	m := &Metrics{
		beats: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "plumbline_api_heartbeats_total", Help: "Datagrams that this controller has had as the leader, by what became of them.",
		}, []string{"outcome"}),
		breaker: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "plumbline_api_failover_suspended", Help: "Whether the circuit breaker keeps all amphorae from failing over.",
		}),
	}
	for _, o := range []outcome{accepted, unknownKey, forged, malformed, unexpected, replayed} {
		m.beats.WithLabelValues(string(o))
	}
	return m
}

func (m *Metrics) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(m, out) }

func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	m.beats.Collect(out)
	m.breaker.Collect(out)
}
