package host

import (
	"errors"
	"reflect"
	"strings"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/state/model"
)

// Why a load balancer is left as it is.
const (
	// Its record would be the last of it to go, so this is another store, or an old copy.
	notStored = "the store has no such load balancer, so it is left as it is"
	unowned   = "its rows are left as they are while no leader answers, since another host may be writing them"
)

// intentOf leaves out what only says how to report to a leader. That changes
// as each load balancer is finished, and must not cost work for all the others.
func intentOf(a *hostapi.Assignment) hostapi.Assignment {
	intent := *a
	intent.Version, intent.Watched, intent.Heartbeat = "", nil, heartbeat.Orders{}
	return intent
}

// sameIntent takes nil for either.
func sameIntent(a, b *hostapi.Assignment) bool {
	return a == b || a != nil && b != nil && reflect.DeepEqual(intentOf(a), intentOf(b))
}

// readsAs reports whether both give the same reading.
func (g grounds) readsAs(other grounds) bool {
	return g.site == other.site && g.outage == other.outage && sameIntent(g.assigned, other.assigned)
}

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
