// Package balancer serves load balancers with whichever provider each one
// names. It has all that does not depend on the provider, which is mostly
// Octavia's rules for status.
package balancer

import (
	"context"

	"github.com/plumbline/plumbline/drivers/network"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// Provider implements load balancers. Each has the scope [model.LoadBalancerScope].
type Provider interface {
	// Capabilities names the provider and what it can do. It is handed no load balancer that asks for more.
	Capabilities() model.Capabilities
	// Compile turns a load balancer into its resources, and writes nothing.
	Compile(ctx context.Context, host network.Host, lb model.LoadBalancer) (*engine.Desired, error)
	// Status asks the data plane, and needs no file and no daemon. The load
	// balancer is as it was last declared, without certificates and keys.
	Status(ctx context.Context, s engine.Scope, lb model.LoadBalancer) Report
}

// Report is what a data plane says of itself. Its maps are by ID, and may leave
// out whatever is not being served. It draws no conclusions about the load balancer.
type Report struct {
	Listeners map[string]ListenerReport
	Pools     map[string]PoolReport
	Amphorae  map[string]model.AmphoraStatus
	// Reason says why listeners are missing, if any are.
	Reason string
	// Unknown means that the data plane could not be asked, and may well be serving.
	Unknown bool
}

// ListenerReport is of a listener that takes traffic, or has statistics from when it did.
type ListenerReport struct {
	Closed bool             // it takes none now
	Full   bool             // it is at its connection limit
	Stats  model.Statistics // over all of its amphorae
}

// PoolReport is of a pool that a listener uses.
type PoolReport struct {
	Down    bool // it has members, and none that can take a new connection
	Members map[string]MemberReport
}

// MemberReport is of one member.
type MemberReport struct {
	Status model.OperatingStatus
	Reason string // what its last check found, if that failed
}
