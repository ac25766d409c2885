package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// Overseer is a source that wants to know what becomes of its load balancers.
type Overseer interface {
	// Oversee is called before Watch.
	Oversee(model.BalancerHost)
	// Passed says that the host's progress may have changed. It must not block.
	Passed()
}

// balancerHost implements [model.BalancerHost].
type balancerHost struct{ d *daemon }

func (h balancerHost) Progress() (map[string]model.Progress, error) {
	h.d.mu.Lock()
	defer h.d.mu.Unlock()
	all := map[string]model.Progress{}
	for scope := range h.d.loop.Standings() {
		if id, isBalancer := strings.CutPrefix(scope, model.LoadBalancerScope("")); isBalancer {
			all[id] = h.d.progress[scope]
		}
	}
	return all, h.d.loop.SurveyError()
}

func (h balancerHost) Status(ctx context.Context, id string) model.LoadBalancerStatus {
	return h.d.balancerStatus(ctx, model.LoadBalancerScope(id))
}

// noteProgress is given a pass that acted on the load balancer, which is zero if it is not declared.
func (d *daemon) noteProgress(r engine.Report, lb model.LoadBalancer) {
	if d.options.Overseer == nil || !strings.HasPrefix(r.Scope, model.LoadBalancerScope("")) {
		return
	}
	defer d.options.Overseer.Passed()
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(r.Problems) == 0 && r.Orphan {
		delete(d.progress, r.Scope)
		return
	}
	p := model.Progress{Revision: lb.Revision}
	if len(r.Problems) > 0 {
		invalid := slices.IndexFunc(r.Problems, func(p engine.Problem) bool { return p.Type == engine.Invalid })
		p.Problem, p.Hopeless = r.Problems[max(invalid, 0)].Message, invalid >= 0
	}
	d.progress[r.Scope] = p
}
