package record

import (
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

// LoadBalancer is the root of a tree.
type LoadBalancer struct {
	Object
	LoadBalancerSettings
	// Revision grows with each change that the API accepts, and each that is undone.
	Revision  int64          `json:"revision"`
	ProjectID string         `json:"project_id"`
	Provider  model.Provider `json:"provider"`
	FlavorID  Optional       `json:"flavor_id"`
	// AvailabilityZone is the name of a [Zone]. Which hosts that means is in the shape.
	AvailabilityZone Optional    `json:"availability_zone,omitempty"`
	Shape            Shape       `json:"shape"`
	VIP              tenant.VIP  `json:"vip"`
	Listeners        []*Listener `json:"listeners"`
	Pools            []*Pool     `json:"pools"`
}

// LoadBalancerSettings can be changed.
type LoadBalancerSettings struct {
	Basics
	Name        string `json:"name"`
	Description string `json:"description"`
}

// DefaultLoadBalancer has Octavia's defaults.
func DefaultLoadBalancer() LoadBalancerSettings { return LoadBalancerSettings{Basics: defaultBasics()} }

// Shape is what its flavor and availability zone, or else the service's defaults, made of a load balancer.
type Shape struct {
	Topology    model.Topology `json:"topology"`
	MemoryLimit int64          `json:"memory_limit,omitempty"` // bytes for each amphora; 0: the provider's
	ImageTag    string         `json:"image_tag,omitempty"`    // empty: any
	Zone        string         `json:"zone,omitempty"`         // of its hosts; empty: any
}

// Stats is the sum over its listeners.
func (lb *LoadBalancer) Stats() (sum model.Statistics) {
	for _, l := range lb.Listeners {
		sum = sum.Plus(l.Stats)
	}
	return sum
}

// MemberSubnets has the subnet of each served member that names one, by the member's ID.
func (lb *LoadBalancer) MemberSubnets() map[string]string {
	subnets := map[string]string{}
	for _, pool := range those(lb.Pools, (*Object).served) {
		for _, m := range those(pool.Members, (*Object).served) {
			if m.SubnetID != "" {
				subnets[m.ID] = string(m.SubnetID)
			}
		}
	}
	return subnets
}
