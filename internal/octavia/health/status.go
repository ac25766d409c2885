package health

import (
	"cmp"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

// Status returns the operating status of a load balancer and its objects, as the
// amphora with the VIP sees them. Ask only for a revision that its hosts have in place:
// the answer is Unknown until they have read the data plane after the first such question.
func (m *Manager) Status(loadBalancer string, revision int64) model.LoadBalancerStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	unknown := model.LoadBalancerStatus{Unknown: true}
	b := m.balancers[loadBalancer]
	if b == nil {
		return unknown
	}
	b.revision = revision
	var witnesses []*amphora
	var awaited bool
	for _, a := range b.amphorae {
		if a.picture.Whole() && a.picture.Reading.Revision == revision && time.Since(a.heard) < m.options.Timeout {
			witnesses = append(witnesses, a)
		} else if a.verdict.Condition != Failed {
			awaited = true
		}
	}
	if len(witnesses) == 0 {
		return unknown
	}
	rank := func(a *amphora) int {
		return slices.Index([]model.State{model.Standby, model.Active}, a.picture.Reading.State)
	}
	best := slices.MaxFunc(witnesses, func(x, y *amphora) int { return cmp.Compare(rank(x), rank(y)) })
	if rank(best) < 0 && awaited { // Its peer may well be serving.
		return unknown
	}
	return best.picture.Status()
}

// Apply gives each object of a tree its operating status, unless that is unknown.
// What the status does not speak of is OFFLINE.
func Apply(lb *record.LoadBalancer, status model.LoadBalancerStatus) {
	if status.Unknown {
		return
	}
	applied := func(b record.Basics, o record.Object) model.OperatingStatus {
		if b.AdminStateUp && !o.Withheld && lb.AdminStateUp && !lb.Withheld {
			return model.OperatingOnline
		}
		return model.OperatingOffline
	}
	for node, parent := range record.Walk(lb) {
		var now model.OperatingStatus
		switch n := node.(type) {
		case *record.LoadBalancer:
			now = status.OperatingStatus
		case *record.Listener:
			now = status.Listeners[n.ID].OperatingStatus
		case *record.Pool:
			now = status.Pools[n.ID].OperatingStatus
		case *record.Member:
			now = status.Pools[parent.Head().ID].Members[n.ID].OperatingStatus
		case *record.Monitor:
			now = applied(n.Basics, n.Object)
		case *record.Policy:
			now = applied(n.Basics, n.Object)
		case *record.Rule:
			now = applied(n.Basics, n.Object)
		}
		node.Head().OperatingStatus = cmp.Or(now, model.OperatingOffline)
	}
}
