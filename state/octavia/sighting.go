package octavia

import (
	"slices"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/state/model"
)

// sighting is what a host has of a load balancer or a spare, by a report on its latest order.
// Until there is such a report it has only the host's condition.
type sighting struct {
	condition
	task
	hostapi.Progress
	// gone means that the host has nothing of it.
	gone bool
}

// inPlace reports whether the host serves a revision, and has nothing left to do for it.
func (s sighting) inPlace(revision int64) bool {
	return s.action == serve && s.Revision == revision && s.Problem == ""
}

// trouble is empty unless something keeps the host from following the order.
func (s sighting) trouble() string {
	if s.absence() != "" || s.Problem == "" {
		return s.absence()
	}
	return "host " + s.Name + ": " + s.Problem
}

// statusOf is empty unless the host has just told of the amphora.
func (s sighting) statusOf(amphora string) model.State {
	if s.Status == nil {
		return ""
	}
	return s.Status.Amphorae[amphora].Status
}

func (r *roster) sighting(name, id string) sighting {
	return r.look(name, func(h *host) (order, map[string]hostapi.Progress) { return h.orders[id], h.report.LoadBalancers }, id)
}

func (r *roster) spareSighting(name, id string) sighting {
	return r.look(name, func(h *host) (order, map[string]hostapi.Progress) {
		if slices.Contains(h.spares, id) {
			return order{task: task{action: serve}, since: h.sparesSince}, h.report.Spares
		}
		return order{task: task{action: remove}, since: h.sparesSince}, h.report.Spares
	}, id)
}

func (r *roster) look(name string, at func(*host) (order, map[string]hostapi.Progress), id string) (s sighting) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.hosts[name]
	if s.Name = name; h == nil {
		return s
	}
	o, reported := at(h)
	if s.condition = h.condition(); o.action == 0 || h.confirmed < o.since {
		return s
	}
	progress, present := reported[id]
	if !present {
		progress.Problem = h.report.Unsurveyed
	}
	s.task, s.Progress, s.gone = o.task, progress, !present && h.report.Unsurveyed == ""
	return s
}

// holders lists the hosts that say that they have anything of a load balancer.
func (r *roster) holders(id string) (names []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, h := range r.hosts {
		if _, has := h.report.LoadBalancers[id]; has {
			names = append(names, name)
		}
	}
	return names
}

func (r *roster) holds(name, id string) bool { return slices.Contains(r.holders(id), name) }
