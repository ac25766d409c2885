package balancer

import (
	"context"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/network"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// Driver serves every load balancer of an instance.
type Driver struct{ providers map[model.Provider]Provider }

// New returns a driver with these providers.
func New(providers ...Provider) *Driver {
	dr := &Driver{providers: map[model.Provider]Provider{}}
	for _, p := range providers {
		dr.providers[p.Capabilities().Provider] = p
	}
	return dr
}

// Compile turns a load balancer into its resources.
func (dr *Driver) Compile(ctx context.Context, host network.Host, lb model.LoadBalancer) (*engine.Desired, error) {
	p := dr.providers[lb.Provider]
	if p == nil {
		return nil, engine.Invalid.Errorf("there is no provider named %s", lb.Provider)
	}
	return p.Compile(ctx, host, lb)
}

// Outline returns as much of a load balancer as [Driver.Status] needs. It holds no secret.
func Outline(lb model.LoadBalancer) model.LoadBalancer {
	lb.Listeners, lb.Pools = slices.Clone(lb.Listeners), slices.Clone(lb.Pools)
	for i := range lb.Listeners {
		lb.Listeners[i].TLS = nil
	}
	for i := range lb.Pools {
		lb.Pools[i].TLS = nil
	}
	return lb
}

// Status says how a load balancer is doing, given its [Outline] and the problems
// of its last pass. The outline is zero if it is not known.
func (dr *Driver) Status(ctx context.Context, s engine.Scope, lb model.LoadBalancer, problems []engine.Problem) model.LoadBalancerStatus {
	status := model.LoadBalancerStatus{
		ProvisioningStatus: model.ProvisioningError, OperatingStatus: model.OperatingOffline, AdminStateUp: true, Unknown: true,
		Reason: "nothing is known of it until its next pass", Listeners: map[string]model.ListenerStatus{}, Pools: map[string]model.PoolStatus{},
	}
	if p := dr.providers[lb.Provider]; p != nil {
		status = rollUp(lb, p.Capabilities(), p.Status(ctx, s, lb), len(problems) == 0)
	}
	if status.Instance = s.Instance; len(problems) > 0 {
		status.Reason, _, _ = strings.Cut(problems[0].Message, "\n")
	}
	return status
}
