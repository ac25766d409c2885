package model

// ProvisioningStatus is Octavia's word for whether a load balancer is set up as declared.
type ProvisioningStatus string

// The provisioning statuses.
const (
	ProvisioningActive ProvisioningStatus = "ACTIVE"
	ProvisioningError  ProvisioningStatus = "ERROR"
)

// OperatingStatus is Octavia's word for whether an object works.
type OperatingStatus string

// The operating statuses.
const (
	OperatingOnline    OperatingStatus = "ONLINE"
	OperatingDraining  OperatingStatus = "DRAINING"
	OperatingOffline   OperatingStatus = "OFFLINE"
	OperatingDegraded  OperatingStatus = "DEGRADED"
	OperatingError     OperatingStatus = "ERROR"
	OperatingNoMonitor OperatingStatus = "NO_MONITOR"
)

// Serves reports whether a load balancer, listener or pool takes traffic.
func (s OperatingStatus) Serves() bool { return s == OperatingOnline || s == OperatingDegraded }

// LoadBalancerStatus is how a load balancer is doing now. Its maps are by ID.
type LoadBalancerStatus struct {
	Name               string                    `json:"name,omitempty"`
	Revision           int64                     `json:"-"` // of the load balancer that the data plane was compared with
	ProvisioningStatus ProvisioningStatus        `json:"provisioning_status"`
	OperatingStatus    OperatingStatus           `json:"operating_status"`
	Reason             string                    `json:"reason,omitempty"`
	Unknown            bool                      `json:"unknown,omitempty"` // it could not be asked, so no operating status here is to be believed
	AdminStateUp       bool                      `json:"admin_state_up"`
	Instance           string                    `json:"instance"`
	Provider           Provider                  `json:"provider"`
	VIPAddress         string                    `json:"vip_address"`
	AdditionalVIPs     []string                  `json:"additional_vips,omitempty"`
	Stats              *Statistics               `json:"stats,omitempty"` // the sum over its listeners
	Listeners          map[string]ListenerStatus `json:"listeners"`
	Pools              map[string]PoolStatus     `json:"pools"`
	Amphorae           map[string]AmphoraStatus  `json:"amphorae,omitempty"`
}

// Works reports whether the load balancer is disabled, or serves with all of its amphorae.
func (s LoadBalancerStatus) Works() bool {
	for _, amphora := range s.Amphorae {
		if s.AdminStateUp && amphora.Status != Active && amphora.Status != Standby {
			return false
		}
	}
	return s.ProvisioningStatus == ProvisioningActive && (!s.AdminStateUp || s.OperatingStatus.Serves())
}

// Well reports whether it works, and with no member down and no listener full.
func (s LoadBalancerStatus) Well() bool { return s.Works() && s.OperatingStatus != OperatingDegraded }

// ListenerStatus is how a listener is doing now.
type ListenerStatus struct {
	Name            string          `json:"name,omitempty"`
	OperatingStatus OperatingStatus `json:"operating_status"`
	Protocol        Protocol        `json:"protocol"`
	ProtocolPort    int             `json:"protocol_port"`
	Stats           *Statistics     `json:"stats,omitempty"`
}

// PoolStatus is how a pool is doing now.
type PoolStatus struct {
	Name            string                  `json:"name,omitempty"`
	OperatingStatus OperatingStatus         `json:"operating_status"`
	Members         map[string]MemberStatus `json:"members"`
}

// Unproven reports whether the pool counts as up only because a first check is
// still to come. Such a member is OFFLINE with a reason, which a disabled one lacks.
func (p PoolStatus) Unproven() (unproven bool) {
	for _, member := range p.Members {
		if member.OperatingStatus == OperatingOnline {
			return false
		}
		unproven = unproven || member.OperatingStatus == OperatingOffline && member.Reason != ""
	}
	return unproven
}

// MemberStatus is how a member is doing now.
type MemberStatus struct {
	Name            string          `json:"name,omitempty"`
	OperatingStatus OperatingStatus `json:"operating_status"`
	Reason          string          `json:"reason,omitempty"`
	Address         string          `json:"address"`
	ProtocolPort    int             `json:"protocol_port"`
}

// AmphoraStatus is how an amphora is doing now.
type AmphoraStatus struct {
	Role      Role   `json:"role"`
	Status    State  `json:"status"` // ACTIVE with the VIP, STANDBY if ready to take it, or DOWN
	Reason    string `json:"reason,omitempty"`
	Namespace string `json:"namespace"`
	PID       int    `json:"pid,omitempty"` // of HAProxy's master
	// Stats has, by listener, what this one has counted since it was built. A repair may lower them.
	Stats map[string]Statistics `json:"-"`
}

// Statistics are Octavia's figures for a listener.
type Statistics struct {
	ActiveConnections uint64 `json:"active_connections"`
	TotalConnections  uint64 `json:"total_connections"`
	BytesIn           uint64 `json:"bytes_in"`
	BytesOut          uint64 `json:"bytes_out"`
	RequestErrors     uint64 `json:"request_errors"`
}

// Plus returns the sum.
func (s Statistics) Plus(other Statistics) Statistics {
	return Statistics{
		ActiveConnections: s.ActiveConnections + other.ActiveConnections,
		TotalConnections:  s.TotalConnections + other.TotalConnections,
		BytesIn:           s.BytesIn + other.BytesIn,
		BytesOut:          s.BytesOut + other.BytesOut,
		RequestErrors:     s.RequestErrors + other.RequestErrors,
	}
}
