package model

import (
	"net/netip"
	"slices"
)

// Subnet is one that the API may put load balancers on, where there is no Neutron.
type Subnet struct {
	Name string
	ID   string // a UUID in lower case
	// NetworkID is the same for all subnets of one Bridge or Switch, of which one is set.
	NetworkID      string
	Bridge, Switch string
	CIDR           netip.Prefix
	Allocation     []AddressRange
	Gateway        netip.Addr // may be zero
	Routes         []Route
	MTU            int // 0: that of what it attaches to
}

// Allocates reports whether an address is one of those that are handed out.
func (s Subnet) Allocates(addr netip.Addr) bool {
	return slices.ContainsFunc(s.Allocation, func(r AddressRange) bool { return r.Contains(addr) })
}

// Prefix gives an address the subnet's length.
func (s Subnet) Prefix(addr netip.Addr) netip.Prefix { return netip.PrefixFrom(addr, s.CIDR.Bits()) }

// Admits reports whether a host of the subnet, other than its gateway, can have an address.
func (s Subnet) Admits(addr netip.Addr) bool {
	return s.CIDR.Contains(addr) && addr.IsGlobalUnicast() && addr != s.Gateway && !namesSubnet(s.Prefix(addr))
}
