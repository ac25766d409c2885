package host

import (
	"errors"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

// Why a load balancer is left as it is.
const (
	// Its record would be the last of it to go, so this is another store, or an old copy.
	notStored = "the store has no such load balancer, so it is left as it is"
	unowned   = "its rows are left as they are while no leader answers, since another host may be writing them"
)

// reading is given the scopes that are here, and that the assignment does not name.
func (g grounds) reading(unnamed []string) model.Reading {
	if g.assigned == nil {
		return model.Reading{Err: errors.New(g.outage)}
	}
	r, a, unknown := *g.site, g.assigned, map[string]string{}
	if g.outage != "" {
		r.Complaint = errors.Join(r.Complaint, errors.New(g.outage))
	}
	r.Independent, r.Moved = true, nil
	r.Intent.LoadBalancers, r.Intent.Spares, r.Intent.Unknown = nil, a.Spares, unknown
	r.Intent.Duty = model.Duty{Others: model.Declarations{}, Left: a.Leave, Cleared: a.Clear}

	for _, lb := range a.LoadBalancers {
		if g.outage != "" && len(lb.Amphorae) == 0 {
			unknown[model.LoadBalancerScope(lb.ID)] = unowned
		} else {
			r.Intent.LoadBalancers = append(r.Intent.LoadBalancers, lb)
		}
	}
	for id, why := range a.Unknown {
		unknown[model.LoadBalancerScope(id)] = why
	}
	for _, id := range a.Remove {
		r.Moved = append(r.Moved, model.LoadBalancerScope(id))
	}
	for _, scope := range unnamed {
		if strings.HasPrefix(scope, model.SpareScope("")) {
			r.Moved = append(r.Moved, scope)
		} else {
			unknown[scope] = notStored
		}
	}
	return r
}
