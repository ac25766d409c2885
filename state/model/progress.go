package model

import "context"

// Progress is how the last pass over a load balancer went. It is zero from when the intent changes until the next.
type Progress struct {
	// Revision is that of the load balancer which it acted on, and 0 if there was none.
	Revision int64 `json:"revision,omitempty"`
	// Problem is empty if the pass left nothing to do.
	Problem string `json:"problem,omitempty"`
	// Hopeless means that only other intent can help.
	Hopeless bool `json:"hopeless,omitempty"`
}

// BalancerHost tells a source what has become of the load balancers that it delivers.
type BalancerHost interface {
	// Progress has an entry, by ID, for each one that the host is given or has
	// anything of. With an error, some of the latter may be missing.
	Progress() (map[string]Progress, error)
	// Spares is the same for spare amphorae, whose revision is 1 once they have had a pass.
	Spares() map[string]Progress
	// Status asks the data plane.
	Status(ctx context.Context, id string) LoadBalancerStatus
}
