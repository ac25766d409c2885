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
	return h.d.progressUnder(model.LoadBalancerScope("")), h.d.loop.SurveyError()
}

func (h balancerHost) Spares() map[string]model.Progress {
	return h.d.progressUnder(model.SpareScope(""))
}

func (h balancerHost) Status(ctx context.Context, id string) model.LoadBalancerStatus {
	// A pass's problems are told by Progress. Here they would make what has failed merely OFFLINE.
	scope := model.LoadBalancerScope(id)
	return h.d.balancers.Status(ctx, h.d.scope(scope), h.d.readNote(scope).LoadBalancer, nil)
}

// outcome is that of the last pass over an overseen scope.
type outcome struct {
	model.Progress
	of   uint64 // the revision of the declaration, which is 0 for an orphan
	gone bool   // nothing of the scope is left here
}

// overseen scopes go only when the source names them, never because it does not.
func (d *daemon) overseen(scope string) bool {
	return d.options.Overseer != nil && (strings.HasPrefix(scope, model.LoadBalancerScope("")) || strings.HasPrefix(scope, model.SpareScope("")))
}

func (d *daemon) progressUnder(prefix string) map[string]model.Progress {
	d.mu.Lock()
	defer d.mu.Unlock()
	all := map[string]model.Progress{}
	for scope := range d.loop.Standings() {
		id, under := strings.CutPrefix(scope, prefix)
		declared, isDeclared := d.declared[scope]
		switch last := d.progress[scope]; {
		case !under, last.gone && (!isDeclared || last.of == declared.Revision):
		case last.of == declared.Revision:
			all[id] = last.Progress
		default:
			all[id] = model.Progress{}
		}
	}
	return all
}

// parted lists the scopes that have been seen to their end, and that the loop may forget.
func (d *daemon) parted() (scopes []string) {
	for scope, last := range d.progress {
		if _, isDeclared := d.declared[scope]; last.gone && !isDeclared {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// noteProgress is given a pass that acted on the load balancer, which is zero if it is not declared.
func (d *daemon) noteProgress(r engine.Report, lb model.LoadBalancer, parting bool) {
	if !d.overseen(r.Scope) {
		return
	}
	last := outcome{Progress: model.Progress{Revision: lb.Revision}, of: r.Revision, gone: len(r.Problems) == 0 && (r.Orphan || parting)}
	if !r.Orphan && strings.HasPrefix(r.Scope, model.SpareScope("")) {
		last.Revision = 1
	}
	if len(r.Problems) > 0 {
		invalid := slices.IndexFunc(r.Problems, func(p engine.Problem) bool { return p.Type == engine.Invalid })
		last.Problem, last.Hopeless = r.Problems[max(invalid, 0)].Message, invalid >= 0
	}
	defer d.options.Overseer.Passed()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.declared[r.Scope].Revision == r.Revision {
		d.progress[r.Scope] = last
	}
}
