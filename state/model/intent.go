// Package model holds validated intent and status, the same whatever the
// source. Lists of named things are sorted by name, prefixes have no host
// bits unless they are interface addresses, and defaults are filled in.
package model

import (
	"cmp"
	"io/fs"
	"net"
	"net/netip"
	"slices"
)

// DefaultOVS is where Open vSwitch's database listens unless told otherwise.
const DefaultOVS = "unix:/run/openvswitch/db.sock"

// HostScope owns what other scopes share: the bridges.
const HostScope = "host"

// VPNScope names the scope of a VPN.
func VPNScope(name string) string { return "vpn/" + name }

// NamespaceScope names the scope of a plain namespace.
func NamespaceScope(name string) string { return "namespace/" + name }

// Intent is the whole desired state of an instance.
type Intent struct {
	OVS        string // OVSDB endpoint of the local Open vSwitch
	OVSTLS     TLS    // for an ssl: endpoint
	Bridges    []Bridge
	Namespaces []Namespace
	VPNs       []VPN
	// LoadBalancers is sorted by ID.
	LoadBalancers []LoadBalancer
	Spares        []string  // the IDs of amphorae that wait here for a load balancer
	Subnets       []Subnet  // where the API may put load balancers
	Metadata      *Metadata // nil: no guest gets metadata from this instance
	// MetadataHost is what that means here, and is set by the source that reads OVN.
	MetadataHost *MetadataHost
	// Networks has, by id, those whose switch and metadata port the controller keeps.
	Networks map[string]NetworkPolicy
	// Cluster is zero unless the hosts share VPNs through OVN's databases.
	Cluster Cluster
	// Duty is set by the scheduler, which leaves in VPNs only the gateways of this host.
	Duty Duty
	// Unknown says why, for each scope that is wanted but could not be read.
	// Whatever it has is left as it is.
	Unknown map[string]string
}

// TLS names the PEM files with which a client proves itself and checks its server.
type TLS struct{ Certificate, Key, CA string }

// Bridge is a Linux bridge to create.
type Bridge struct {
	Name  string
	Ports []string // host interfaces to attach
}

// Port is an interface in a namespace, attached by Bridge, Macvlan, OVNPort or Switch.
type Port struct {
	Name    string
	Bridge  string // a Linux or Open vSwitch bridge
	Macvlan string // a host interface to share
	// OVNPort is the logical port to bind. Bridge then names the integration
	// bridge, or is empty for the one that ovn-controller uses.
	OVNPort string
	// Switch is the logical switch on which we make that logical port.
	Switch string
	// SwitchName is what Open vSwitch calls the port. Empty: derived.
	SwitchName string
	Addresses  []netip.Prefix
	MAC        net.HardwareAddr // nil: derived
	MTU        int              // 0: that of what it attaches to
	Gateways   []netip.Addr     // default routes, at most one for each family
}

// Route is a static route in the main table.
type Route struct {
	To  netip.Prefix
	Via netip.Addr
}

// Namespace is a plain network namespace and what runs in it.
type Namespace struct {
	Name      string
	Ports     []Port
	Routes    []Route
	Sysctls   map[string]string
	IPTables  Tables
	IP6Tables Tables
	Files     []File
	Processes []Process
}

// Tables holds iptables rules by table, then by the built-in chain that leads
// to them. A rule is the text that follows "-A CHAIN".
type Tables map[string]map[string][]string

// File lies in its namespace's own directory.
type File struct {
	Name    string
	Content string
	Mode    fs.FileMode
}

// Process runs in a namespace, starting in that namespace's directory.
type Process struct {
	Name    string
	Command []string
	Files   []string // it is restarted when one of these changes
}

// Keeping returns the intent with some scopes as another has them, or without
// them where that has none.
func (i Intent) Keeping(other Intent, kept func(scope string) bool) Intent {
	if kept(HostScope) {
		i.Bridges = other.Bridges
	}
	i.Namespaces = keeping(i.Namespaces, other.Namespaces, kept, func(ns Namespace) string { return NamespaceScope(ns.Name) })
	i.VPNs = keeping(i.VPNs, other.VPNs, kept, func(vpn VPN) string { return VPNScope(vpn.Name) })
	i.LoadBalancers = keeping(i.LoadBalancers, other.LoadBalancers, kept, func(lb LoadBalancer) string { return LoadBalancerScope(lb.ID) })
	i.Spares = keeping(i.Spares, other.Spares, kept, SpareScope)
	return i
}

func keeping[T any](own, others []T, kept func(scope string) bool, scopeOf func(T) string) []T {
	all := slices.DeleteFunc(slices.Clone(own), func(value T) bool { return kept(scopeOf(value)) })
	for _, value := range others {
		if kept(scopeOf(value)) {
			all = append(all, value)
		}
	}
	slices.SortStableFunc(all, func(a, b T) int { return cmp.Compare(scopeOf(a), scopeOf(b)) })
	return all
}
