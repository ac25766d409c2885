package cluster

import (
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/plumbline/plumbline/state/model"
)

// journal logs and counts what this host decides, and keeps what it last saw for the metrics.
type journal struct {
	log *slog.Logger

	placements     *prometheus.CounterVec
	hosts, routers *prometheus.GaugeVec
	contact, stuck prometheus.Gauge

	wasFrozen bool
	misplaced map[string]bool // by router
}

func newJournal(log *slog.Logger) *journal {
	gauge := func(name, help string) prometheus.GaugeOpts {
		return prometheus.GaugeOpts{Name: name, Help: help}
	}
	j := &journal{
		log: log,
		placements: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "plumbline_cluster_placements_total", Help: "Placements of routers that this host has written, by cause.",
		}, []string{"cause"}),
		hosts:   prometheus.NewGaugeVec(gauge("plumbline_cluster_hosts", "Hosts of the cluster, by liveness."), []string{"liveness"}),
		routers: prometheus.NewGaugeVec(gauge("plumbline_cluster_routers", "Routers of the file, by where they are placed."), []string{"place"}),
		contact: prometheus.NewGauge(gauge("plumbline_cluster_connected", "Whether the last heartbeat reached both of OVN's databases.")),
		stuck:   prometheus.NewGauge(gauge("plumbline_cluster_failover_suspended", "Whether no host is given up because most seem dead.")),
	}
	for _, why := range reasons() {
		j.placements.WithLabelValues(string(why))
	}
	return j
}

// frozen notes whether most hosts seem dead, and returns it.
func (j *journal) frozen(is bool) bool {
	switch {
	case is && !j.wasFrozen:
		j.log.Error("most hosts seem dead at once, so nothing moves: if they are, drain them")
		j.stuck.Set(1)
	case !is && j.wasFrozen:
		j.log.Info("most hosts are alive again")
		j.stuck.Set(0)
	}
	j.wasFrozen = is
	return is
}

// decided is given a scheduler whose ledger has been written.
func (j *journal) decided(s *scheduler) {
	for _, chassis := range s.givenUp {
		j.log.Warn("host is dead", "chassis", chassis, "silent", s.hosts[chassis].silence.Round(100*time.Millisecond))
	}
	for _, p := range s.placements {
		j.log.Info("placed", "router", p.router, "chassis", p.to, "from", p.from, "reason", p.reason)
		j.placements.WithLabelValues(string(p.reason)).Inc()
	}
}

func (j *journal) observed(r *resident, w *wish, failure error) {
	if failure != nil {
		j.log.Debug("a heartbeat failed", "error", failure)
		j.contact.Set(0)
		return
	}
	j.contact.Set(1)
	hosts := map[model.Liveness]float64{model.Alive: 0, model.Silent: 0, model.Stopped: 0, model.Dead: 0}
	for _, h := range r.hosts {
		hosts[h.liveness()]++
	}
	for liveness, n := range hosts {
		j.hosts.WithLabelValues(string(liveness)).Set(n)
	}
	if w == nil {
		return
	}
	places := map[string]float64{"here": 0, "elsewhere": 0, "nowhere": 0}
	misplaced := map[string]bool{}
	for router := range w.routers {
		if misplaced[router] = r.misplaced(router, w); misplaced[router] && !j.misplaced[router] {
			j.log.Warn(misplacement, "router", router)
		}
		switch h := r.hosts[r.ledger.Routers[router]]; {
		case h == nil || h.dead:
			places["nowhere"]++
		case h.Chassis == r.chassis:
			places["here"]++
		default:
			places["elsewhere"]++
		}
	}
	j.misplaced = misplaced
	for place, n := range places {
		j.routers.WithLabelValues(place).Set(n)
	}
}

// Describe sends nothing, which the library takes for an unchecked collector.
func (*Source) Describe(chan<- *prometheus.Desc) {}

// Collect sends the cluster's metrics, if the host is part of one.
func (s *Source) Collect(out chan<- prometheus.Metric) {
	if now, _, _ := s.inputs(); !now.none() {
		j := s.journal
		for _, c := range []prometheus.Collector{j.placements, j.hosts, j.routers, j.contact, j.stuck} {
			c.Collect(out)
		}
	}
}
