package model

import (
	"slices"
	"time"
)

// The defaults of a [Cluster].
const (
	DefaultDeadAfter    = 5 * time.Second
	DefaultRestartGrace = 30 * time.Second
)

// RouterScope names the scope of a logical router's rows in OVN.
func RouterScope(name string) string { return "router/" + name }

// Cluster is how hosts share VPNs through OVN's databases.
type Cluster struct {
	Northbound, Southbound string // OVSDB endpoints, with commas between them
	TLS                    TLS    // for ssl: endpoints
	// DeadAfter is how long a host may be silent before its routers move.
	// RestartGrace takes its place for a daemon that has stopped in good order.
	DeadAfter, RestartGrace time.Duration
	// Withdraws has a host remove its gateways when it loses the databases.
	Withdraws bool
}

// Duty is what the scheduler asks of this host, beyond running its gateways.
type Duty struct {
	// Chassis is this host. It is empty for a run that clears the whole cluster.
	Chassis string
	// Ledger identifies the record of placements, which each write to OVN checks.
	Ledger string
	// Disputed means that another live host may have other peer prefixes in its file.
	Disputed bool
	// Retired names the routers that no host wants, and whose rows are to go.
	Retired []string
	// Others is of the other hosts that have a say, and nil while they are not known.
	Others Declarations
	// Leaving means that the host is going, and leaves to the Others what they declare.
	Leaving bool
	// Cleared names the load balancers whose rows are to go, whoever made them.
	Cleared []string
	// Left names those whose rows another host writes now.
	Left []string
}

// Eligibility limits the hosts of a gateway. An empty list is no limit.
type Eligibility struct {
	Chassis []string // by chassis name or host name
	Zones   []string
}

// Allows reports whether a host meets both limits.
func (e Eligibility) Allows(chassis, hostname string, zones []string) bool {
	named := len(e.Chassis) == 0 || slices.Contains(e.Chassis, chassis) || slices.Contains(e.Chassis, hostname)
	return named && (len(e.Zones) == 0 || slices.ContainsFunc(zones, func(zone string) bool { return slices.Contains(e.Zones, zone) }))
}

// Liveness is what the other hosts make of one.
type Liveness string

// The kinds of liveness.
const (
	Alive   Liveness = "alive"
	Silent  Liveness = "silent"  // it has missed heartbeats, and keeps its routers for now
	Stopped Liveness = "stopped" // its daemon has ended in good order, or it only ran reconcile
	Dead    Liveness = "dead"
)

// ClusterStatus is how all the hosts of an instance are doing, by OVN's databases.
type ClusterStatus struct {
	Hosts   map[string]HostStatus   `json:"hosts"` // by chassis
	Routers map[string]RouterStatus `json:"routers"`
}

// HostStatus is how one host of a cluster is doing.
type HostStatus struct {
	Liveness  Liveness  `json:"liveness"`
	Hostname  string    `json:"hostname,omitempty"`
	Zones     []string  `json:"availability_zones,omitempty"`
	Drained   bool      `json:"drained"`
	Routers   int       `json:"routers"`
	Heartbeat time.Time `json:"heartbeat,omitzero"`
	// Intent is the same on hosts whose files have the same routers, limits on hosts and peer prefixes.
	Intent string `json:"intent,omitempty"`
}

// RouterStatus is where a router's gateway is, and what that host last said of it.
type RouterStatus struct {
	Chassis     string                       `json:"chassis"` // empty if no host may take it
	VPN         string                       `json:"vpn,omitempty"`
	Status      State                        `json:"status"`
	Reason      string                       `json:"reason,omitempty"`
	Connections map[string]ConnectionSummary `json:"connections"`
}

// ConnectionSummary is as much of a [ConnectionStatus] as other hosts get to see.
type ConnectionSummary struct {
	Status State `json:"status"`
	Cause  Cause `json:"cause,omitempty"`
}
