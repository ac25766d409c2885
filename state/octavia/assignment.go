package octavia

import (
	"maps"
	"slices"
	"strconv"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
)

// action is what a host is to do with a load balancer. Of two for one host, the later here wins.
type action int

const (
	remove    action = iota + 1
	leaveRows        // of the OVN provider, to another host
	clearRows        // likewise, whoever wrote them
	leaveAlone
	serve
)

// task is an action with what it needs.
type task struct {
	action action
	plan   *plan  // what to serve
	why    string // it is to be left alone
}

// order is a keeper's to one host.
type order struct {
	task
	// watched asks for the load balancer's status in each report.
	watched bool
	since   int64 // the first version of the host's assignment that had the task
}

// revise gives a host's assignment a new version, and returns that.
func (r *roster) revise(h *host) int64 {
	r.version++
	close(h.revised)
	h.version, h.revised = r.version, make(chan struct{})
	return h.version
}

func (r *roster) begin() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.begun = true
	for _, h := range r.hosts {
		r.revise(h)
	}
}

// assign replaces a load balancer's tasks, which are by host.
func (r *roster) assign(id string, tasks map[string]task, watched bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, h := range r.hosts {
		old, next := h.orders[id], order{task: tasks[name], watched: watched && tasks[name].action == serve}
		if next.since = old.since; next == old {
			continue
		} else if version := r.revise(h); next.task != old.task {
			next.since = version
		}
		if h.orders[id] = next; next.action == 0 {
			delete(h.orders, id)
		}
	}
}

// assignSpares replaces the IDs of the spares, which are by host.
func (r *roster) assignSpares(spares map[string][]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, h := range r.hosts {
		if !slices.Equal(h.spares, spares[name]) {
			h.spares, h.sparesSince = spares[name], r.revise(h)
		}
	}
}

func (r *roster) versionOf(h *host) string { return r.edition + "." + strconv.FormatInt(h.version, 10) }

// assignment has nothing of a load balancer that is not the host's to serve, but its ID.
func (r *roster) assignment(h *host) *hostapi.Assignment {
	a := &hostapi.Assignment{Version: r.versionOf(h), Heartbeat: h.beats, Unknown: map[string]string{}, Spares: slices.Clone(h.spares)}
	for _, id := range slices.Sorted(maps.Keys(h.orders)) {
		switch o := h.orders[id]; o.action {
		case remove:
			a.Remove = append(a.Remove, id)
		case leaveRows:
			a.Leave = append(a.Leave, id)
		case clearRows:
			a.Clear = append(a.Clear, id)
		case leaveAlone:
			a.Unknown[id] = o.why
		case serve:
			a.LoadBalancers = append(a.LoadBalancers, o.plan.On(h.Name))
			a.Spares = slices.DeleteFunc(a.Spares, o.plan.has)
			if o.watched {
				a.Watched = append(a.Watched, id)
			}
		}
	}
	return a
}
