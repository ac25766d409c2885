package record

import (
	"net/netip"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/state/model"
)

// AmphoraStatus is where an amphora is in its life.
type AmphoraStatus string

// The statuses of an amphora.
const (
	AmphoraBooting   AmphoraStatus = "BOOTING"   // its host has not built it yet
	AmphoraReady     AmphoraStatus = "READY"     // a spare
	AmphoraAllocated AmphoraStatus = "ALLOCATED" // it serves a load balancer
	// AmphoraFailoverStopped is one that has fallen silent together with too many others.
	AmphoraFailoverStopped AmphoraStatus = "FAILOVER_STOPPED"
	// AmphoraError is one that its host has failed to build, and goes on trying to.
	AmphoraError AmphoraStatus = "ERROR"
	// AmphoraPendingDelete is one that is wanted no longer, but that its host may still have.
	AmphoraPendingDelete AmphoraStatus = "PENDING_DELETE"
	AmphoraDeleted       AmphoraStatus = "DELETED"
)

// AmphoraStatuses lists them all.
func AmphoraStatuses() []AmphoraStatus {
	return []AmphoraStatus{AmphoraBooting, AmphoraReady, AmphoraAllocated, AmphoraFailoverStopped, AmphoraError, AmphoraPendingDelete, AmphoraDeleted}
}

// RoleWriter marks a record that stands for no appliance, but for the duty of writing
// the rows of a load balancer that has none. It is placed and moved as an amphora is.
const RoleWriter model.Role = "WRITER"

// Amphora is one host's part in a load balancer, or a spare. It never changes hosts: it is replaced.
type Amphora struct {
	ID           string        `json:"id"`
	LoadBalancer string        `json:"loadbalancer_id,omitempty"` // empty for a spare
	Host         string        `json:"host"`
	Role         model.Role    `json:"role,omitempty"`
	Status       AmphoraStatus `json:"status"`
	// Condemned means that an operator has asked for it to be replaced.
	Condemned bool `json:"condemned,omitempty"`
	// Reason is why it was retired.
	Reason string `json:"reason,omitempty"`
	// Since is its load balancer's revision when it joined.
	Since int64 `json:"since,omitempty"`
	// Port is its logical port on the VIP's network and Address its own there, where it has these.
	Port      string     `json:"port,omitempty"`
	Address   netip.Addr `json:"address,omitzero"`
	CreatedAt Time       `json:"created_at"`
	UpdatedAt Time       `json:"updated_at"`
}

// NewAmphora is one that a host is yet to build.
func NewAmphora(host string) Amphora {
	return Amphora{ID: uuid.NewString(), Host: host, Status: AmphoraBooting, CreatedAt: Now()}
}

// Become changes its status.
func (a *Amphora) Become(status AmphoraStatus) {
	if a.Status != status {
		a.Status, a.UpdatedAt = status, Now()
	}
}

// Retire begins its end.
func (a *Amphora) Retire(reason string) {
	a.Become(AmphoraPendingDelete)
	a.Condemned, a.Reason = false, reason
}

// Wanted reports whether its host is to have it.
func (a Amphora) Wanted() bool { return a.Status != AmphoraPendingDelete && a.Status != AmphoraDeleted }

// Unbuilt reports whether it is wanted, and has never been in place.
func (a Amphora) Unbuilt() bool { return a.Status == AmphoraBooting || a.Status == AmphoraError }

// IsAppliance is false for a record that the API does not show.
func (a Amphora) IsAppliance() bool { return a.Role != RoleWriter }

// Roles lists those that the load balancer needs an amphora's record for.
func (lb *LoadBalancer) Roles() []model.Role {
	if !lb.Provider.Capabilities().Amphorae {
		return []model.Role{RoleWriter}
	}
	return lb.Shape.Topology.Roles()
}
