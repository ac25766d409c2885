package tenant

import (
	"context"
	"net/netip"

	"github.com/plumbline/plumbline/state/model"
)

// Networks gives load balancers their addresses and ports. All that it makes is
// found again by the load balancer's id, so any call can be repeated after a crash.
type Networks interface {
	// Subnet finds a member's subnet as the caller.
	Subnet(ctx context.Context, caller Caller, id string) (Subnet, error)
	// Reserve checks as the caller all that a request names, and takes the
	// addresses. If the load balancer is then not stored, Release gives them back.
	Reserve(ctx context.Context, caller Caller, request VIPRequest) (VIP, error)
	// Plug makes what a load balancer needs, repairs it, and removes what it needs no longer.
	// That fences an amphora which is not among the needs: its ports are gone when the call succeeds.
	Plug(ctx context.Context, needs Needs) (Plugs, error)
	// Release removes all that was made for a load balancer, if anything was. While it
	// has amphorae that are [Needs.Lingering] it may keep addresses: call it again without them.
	Release(ctx context.Context, loadBalancer string, lingering ...string) error
}

// Subnet is one that the caller may use.
type Subnet struct {
	ID, Network string
	CIDR        netip.Prefix
}

// VIPRequest names at least one of a port, a subnet and a network.
type VIPRequest struct {
	LoadBalancer, Project string
	Provider              model.Provider
	Port, Subnet, Network string
	Address               netip.Addr // zero: any
	Additional            []Address  // each has a subnet, and may have an address
}

// Address is one of a VIP's.
type Address struct {
	Subnet string     `json:"subnet_id"`
	IP     netip.Addr `json:"ip_address"`
	Port   string     `json:"port_id"`
}

// VIP is what was reserved. It never changes, and is stored with its load balancer.
type VIP struct {
	Network    string    `json:"network_id"`
	Address    Address   `json:"address"`
	Additional []Address `json:"additional,omitempty"`
}

// Addresses lists them all, the first VIP first.
func (v VIP) Addresses() []Address { return append([]Address{v.Address}, v.Additional...) }

// Needs is a load balancer as far as networks go.
type Needs struct {
	// LoadBalancer is read for its ID, provider, listeners and monitored members,
	// and for the ID, role and host of each amphora. Its certificates may be left out.
	LoadBalancer model.LoadBalancer
	// Lingering has the IDs of former amphorae that may still run. Their
	// addresses are given to nobody else, unless Neutron hands them out.
	Lingering []string
	Project   string
	VIP       VIP
	// MemberSubnets has the subnet of each member that names one, by the member's ID.
	MemberSubnets map[string]string
}

// Plugs are the fields of [model.LoadBalancer] that have these names.
type Plugs struct {
	VIP            model.VIP
	Amphorae       []model.Amphora
	MonitorSources []netip.Addr
}
