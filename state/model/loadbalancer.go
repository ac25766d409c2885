package model

import (
	"net/netip"
	"slices"
)

// LoadBalancerScope names the scope of a load balancer.
func LoadBalancerScope(id string) string { return "loadbalancer/" + id }

// LoadBalancer is Octavia's load balancer with all that lies below it.
//
// Each object has an ID that stays the same while the object does: its name in
// a file, its UUID in the API. An ID is unique among its siblings, and matches
// [A-Za-z0-9][A-Za-z0-9_.-]{0,63}. A Name is what people call the object where
// the ID does not say: it is free text, and belongs in no configuration.
type LoadBalancer struct {
	ID   string
	Name string
	// Revision numbers the changes to it, for a source that asks how each has gone.
	Revision     int64 `json:",omitempty"`
	Provider     Provider
	Topology     Topology
	AdminStateUp bool
	VIP          VIP
	// Amphorae has one entry for SINGLE and two for ACTIVE_STANDBY, the master
	// first. A provider without appliances has none.
	Amphorae []Amphora
	// MemoryLimit is in bytes, for each amphora. 0: the provider's default.
	MemoryLimit int64
	// MonitorSources is where health checks may come from, for a provider without
	// amphorae. On a subnet with none of them the provider finds an address.
	MonitorSources []netip.Addr
	Listeners      []Listener // sorted by ID
	Pools          []Pool     // sorted by ID
}

// Topology says how many amphorae serve a load balancer.
type Topology string

// The topologies.
const (
	Single        Topology = "SINGLE"
	ActiveStandby Topology = "ACTIVE_STANDBY"
)

// PeerPort is the TCP port on which the amphorae of a pair share their tables.
const PeerPort = 1025

// Roles lists those of its amphorae, in order.
func (t Topology) Roles() []Role {
	return map[Topology][]Role{Single: {RoleStandalone}, ActiveStandby: {RoleMaster, RoleBackup}}[t]
}

// VIP is where clients find a load balancer. Each address has the length of
// its subnet, which only a provider without amphorae can do without.
type VIP struct {
	Address    netip.Prefix
	Additional []netip.Prefix // on the same network
	// Switch is the logical switch of that network, for a provider without amphorae.
	Switch string
	// Ports, in a cloud, has for each address the logical port by which Neutron
	// reserves it. Such a provider then makes no port itself, for checks either.
	Ports []string
	// Contested means that an amphora which was replaced may still answer for the addresses.
	Contested bool `json:",omitempty"`
}

// Addresses lists them all, the first VIP first.
func (v VIP) Addresses() []netip.Prefix { return append([]netip.Prefix{v.Address}, v.Additional...) }

// Protocol is what a listener or a pool speaks.
type Protocol string

// The protocols.
const (
	ProtocolHTTP            Protocol = "HTTP"
	ProtocolHTTPS           Protocol = "HTTPS" // passed through
	ProtocolTerminatedHTTPS Protocol = "TERMINATED_HTTPS"
	ProtocolTCP             Protocol = "TCP"
	ProtocolUDP             Protocol = "UDP"
	ProtocolSCTP            Protocol = "SCTP"
	ProtocolProxy           Protocol = "PROXY"
	ProtocolProxyV2         Protocol = "PROXYV2"
)

// Transport is TCP, UDP or SCTP.
func (p Protocol) Transport() Protocol {
	if p == ProtocolUDP || p == ProtocolSCTP {
		return p
	}
	return ProtocolTCP
}

// ParsesHTTP reports whether a listener reads requests, as L7 policies and inserted headers need.
func (p Protocol) ParsesHTTP() bool { return p == ProtocolHTTP || p == ProtocolTerminatedHTTPS }

// Pool finds one by its ID.
func (lb LoadBalancer) Pool(id string) (Pool, bool) {
	at := slices.IndexFunc(lb.Pools, func(p Pool) bool { return p.ID == id })
	if at < 0 {
		return Pool{}, false
	}
	return lb.Pools[at], true
}

// EnabledListeners lists those that are to take traffic. A disabled load balancer has none.
func (lb LoadBalancer) EnabledListeners() []Listener {
	return slices.DeleteFunc(slices.Clone(lb.Listeners), func(l Listener) bool { return !l.AdminStateUp || !lb.AdminStateUp })
}

// PoolsOf lists the enabled pools that a listener can send to: by default, or by an enabled policy.
func (lb LoadBalancer) PoolsOf(l Listener) []Pool {
	return slices.DeleteFunc(slices.Clone(lb.Pools), func(pool Pool) bool {
		redirects := func(p L7Policy) bool { return p.AdminStateUp && p.RedirectPool == pool.ID }
		return !pool.AdminStateUp || l.DefaultPool != pool.ID && !slices.ContainsFunc(l.L7Policies, redirects)
	})
}
