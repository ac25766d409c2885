package model

import "slices"

// SpareScope names the scope of an amphora that no load balancer has yet.
func SpareScope(amphora string) string { return "spare/" + amphora }

// Amphora is one appliance of a load balancer, and how it is plugged in.
type Amphora struct {
	ID   string // unique on a host, and so among all load balancers
	Role Role
	// Host is where it is placed, if there are several. Neutron binds its ports by that name.
	Host string `json:",omitempty"`
	// Elsewhere means that another host runs it, and that here it is only a peer.
	Elsewhere bool `json:",omitempty"`
	// Since is the load balancer's revision when it joined. Of a pair, the later leaves the VIPs to the earlier.
	Since int64 `json:",omitempty"`
	// Port is on the VIP's network. It does not list the VIPs: its one address
	// is the base address, which a standalone amphora may lack.
	Port Port
	// MemberPorts are on the other networks that members are on.
	MemberPorts []Port
	Routes      []Route
}

// Netns is the name of its namespace.
func (a Amphora) Netns() string { return "amphora-" + a.ID }

// Ports lists them all, the VIP's first.
func (a Amphora) Ports() []Port { return append([]Port{a.Port}, a.MemberPorts...) }

// Role is what an amphora was made as. It does not say who holds the VIP now.
type Role string

// The roles.
const (
	RoleStandalone Role = "STANDALONE"
	RoleMaster     Role = "MASTER"
	RoleBackup     Role = "BACKUP"
)

// On returns the load balancer as one host is to have it.
func (lb LoadBalancer) On(host string) LoadBalancer {
	lb.Amphorae = slices.Clone(lb.Amphorae)
	for i, a := range lb.Amphorae {
		lb.Amphorae[i].Elsewhere = a.Host != host
	}
	return lb
}

// AmphoraeHere leaves out those that are elsewhere.
func (lb LoadBalancer) AmphoraeHere() []Amphora {
	return slices.DeleteFunc(slices.Clone(lb.Amphorae), func(a Amphora) bool { return a.Elsewhere })
}
