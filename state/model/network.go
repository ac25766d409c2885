package model

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
)

// NetworksScope stands for all networks, while they cannot be listed.
const NetworksScope = "networks"

// NetworkScope names the scope of a network's published switch, metadata port and routes.
func NetworkScope(id string) string { return "network/" + url.QueryEscape(id) }

// MetadataAddress is where guests ask.
func MetadataAddress() netip.Prefix { return netip.MustParsePrefix("169.254.169.254/32") }

// NetworkPolicy is what is asked of one network's metadata port.
type NetworkPolicy struct {
	Default bool
	// DefaultAssumed means that nobody has said what the default is, so that it switches nothing off.
	DefaultAssumed bool
	Setting        MetadataSetting // the file's
	// Attribute is [Network.Attribute] as last listed, so that its change is new intent rather than drift.
	Attribute Switch
	Sync      SyncMode
	// Retired asks only for the removal of what we made.
	Retired bool
}

// Manager is who else looks after a network.
type Manager string

// The managers.
const (
	PlainOVN        Manager = "ovn"
	StockNeutron    Manager = "tags"      // its switch is a tag
	ExtendedNeutron Manager = "attribute" // it has the network-metadata extension
)

// Network is a network as it was found, as far as metadata goes.
type Network struct {
	ID, Name, Project string
	Manager           Manager
	// Attribute is the switch as set in Neutron, or on plain OVN by an operator.
	Attribute Switch
	// Contradicted means that it has both tags.
	Contradicted bool
	// Fault is why nothing may be done about it.
	Fault string

	// Row is the UUID of its logical switch, and empty if it has none.
	Row       string
	Published Publication

	// PortsUnknown means that Subnets and Ports have only what OVN knows.
	PortsUnknown bool
	Subnets      []NetworkSubnet // IPv4 only
	Ports        []MetadataPort  // others' before ours, then by ID
	DHCP         []DHCPOptions

	// Only plain OVN has these.
	Guests   bool // it has ports for them
	Physical bool // it has hosts whose addresses OVN does not know
	Neutrons bool // it is a cloud's, which no file may write to
	Taken    []AddressRange
	// Reserved are not to be chosen, but an operator may give one to the port.
	Reserved []AddressRange
}

// Publication is the switch in one row of OVN.
type Publication struct {
	Value Switch
	Ours  bool // we may take it back
}

// NetworkSubnet is an IPv4 subnet.
type NetworkSubnet struct {
	ID      string
	Prefix  netip.Prefix
	DHCP    bool
	Gateway bool

	// Only Neutron has these.
	Revision   int
	HostRoutes []Route
	RouteOurs  bool // the host route to the metadata address
}

// MetadataPort is one of a network's, of which there should be one or none.
type MetadataPort struct {
	ID        string
	Ours      bool
	Addresses []PortAddress
	Revision  int // in Neutron

	// Row is the UUID of its logical port, and empty if it has none.
	Row       string
	Published Publication
	// Damaged means that its logical port has been lost, or edited out of shape.
	Damaged bool
}

// PortAddress is an address and the ID of its subnet.
type PortAddress struct {
	Subnet string
	Addr   netip.Addr
}

// AddressIn returns the port's first address in a prefix, or the zero value.
func (p MetadataPort) AddressIn(prefix netip.Prefix) netip.Addr {
	for _, address := range p.Addresses {
		if prefix.Contains(address.Addr) {
			return address.Addr
		}
	}
	return netip.Addr{}
}

// DHCPOptions is a row of OVN that tells guests their routes.
type DHCPOptions struct {
	Row    string
	Prefix netip.Prefix
	// Shared means that it serves every port of a subnet in Neutron; on plain OVN, some port of this network.
	Shared bool
	Server netip.Addr
	Router netip.Addr
	// Via has the next hop of each route to the metadata address.
	Via []netip.Addr
	// RouteOwner says who added that route.
	RouteOwner RouteOwner
	// DefaultStale means that the default route that we added no longer leads to Router.
	DefaultStale bool
}

// RouteOwner is who added a route to a row.
type RouteOwner int

// The owners.
const (
	RouteUnmarked RouteOwner = iota
	RouteOurs
	RouteOfAnother // network or instance, which shares the row
)

// HasTraceOfOurs reports whether retiring the network would remove anything.
func (n Network) HasTraceOfOurs() bool {
	return n.Published.Ours ||
		slices.ContainsFunc(n.Ports, func(p MetadataPort) bool { return p.Ours || p.Published.Ours }) ||
		slices.ContainsFunc(n.DHCP, func(o DHCPOptions) bool { return o.RouteOwner == RouteOurs })
}

// MetadataHostRoutes returns the next hops of the subnet's host routes to the metadata address.
func (s NetworkSubnet) MetadataHostRoutes() (via []netip.Addr) {
	for _, route := range s.HostRoutes {
		if route.To == MetadataAddress() {
			via = append(via, route.Via)
		}
	}
	return via
}

// MetadataMAC is that of a network's metadata port, if we make it. Since Neutron
// allows a MAC address once on a network, two controllers cannot both succeed.
func MetadataMAC(network string) net.HardwareAddr { return StableMAC("metadata of "+network, nil) }

// Our marks in Neutron.
const (
	// PortDescription is that of a metadata port that a controller has made.
	PortDescription = "Metadata port, made by Plumbline"
	// HostRouteTag is on a subnet whose host route to the metadata address a controller has added.
	HostRouteTag = "plumbline-metadata-route"
)
