package agent

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/cluster"
	"github.com/plumbline/plumbline/state/model"
)

func (d *daemon) handleScheduling(mux *http.ServeMux) {
	source := d.options.Cluster
	for verb, carryOut := range map[string]func(context.Context, Order) (cluster.Outcome, error){
		"move":    func(ctx context.Context, o Order) (cluster.Outcome, error) { return source.Move(ctx, o.Router, o.Host) },
		"drain":   func(ctx context.Context, o Order) (cluster.Outcome, error) { return source.Drain(ctx, o.Host) },
		"undrain": func(ctx context.Context, o Order) (cluster.Outcome, error) { return source.Undrain(ctx, o.Host) },
	} {
		handle(d, mux, verb, func(ctx context.Context, o Order) (cluster.Outcome, error) {
			if source == nil {
				return cluster.Outcome{}, errors.New("in a Neutron cloud the server places the routers; for load balancers of the API, see plumbline host --help")
			}
			return carryOut(ctx, o)
		})
	}
}

// addClusterStatus counts a router without a live host as a problem of every host.
func addClusterStatus(ctx context.Context, instance string, status *Status) {
	c, err := cluster.Status(ctx, instance)
	if err != nil {
		status.Problems = append(status.Problems, engine.Problem{Type: engine.Unknown, Scope: model.HostScope, Message: "the cluster cannot be asked: " + err.Error()})
	}
	if c == nil {
		return
	}
	status.Clusters[instance] = *c
	for _, name := range slices.Sorted(maps.Keys(c.Routers)) {
		if router := c.Routers[name]; router.Reason != "" {
			status.Problems = append(status.Problems, engine.Problem{Type: engine.Waiting, Scope: model.RouterScope(name), Message: router.Reason})
		}
	}
}
