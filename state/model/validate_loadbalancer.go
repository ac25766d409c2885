package model

import (
	"net/netip"
	"slices"
	"strconv"
)

// The limits of one load balancer.
const (
	maxListeners      = 100
	maxPools          = 200
	maxMembers        = 5000 // in all pools together
	maxAdditionalVIPs = 16
	maxMemberPorts    = 32
	maxServers        = 20_000 // members, once for each listener that uses them: HAProxy's start takes their square
	maxPinged         = 500    // each check is a process, of the 1,024 that an amphora may have
	minMemoryLimit    = 32 << 20
)

// Validate returns every rule that a load balancer breaks by itself, with paths
// that begin at its attributes. Those are Octavia's, less _id and _ref.
func (lb LoadBalancer) Validate() []Violation {
	f := &field{checker: &checker{}}
	checkLoadBalancer(f, lb, balancerCheck.checkAttachment)
	return distinct(f.violations)
}

// ValidateUnplugged is [LoadBalancer.Validate] for one that has no ports or switch yet.
func (lb LoadBalancer) ValidateUnplugged() []Violation {
	f := &field{checker: &checker{}}
	checkLoadBalancer(f, lb, func(c balancerCheck, f *field) { c.checkShape(f) })
	return f.violations
}

// balancerCheck is a load balancer under validation, and what its provider can do.
type balancerCheck struct {
	LoadBalancer
	can Capabilities
}

func checkLoadBalancer(f *field, lb LoadBalancer, checkRoot func(balancerCheck, *field)) {
	checkName(f, lb.ID, maxName)
	members := 0
	for _, pool := range lb.Pools {
		members += len(pool.Members)
	}
	if !checkOneOf(f.at("provider"), lb.Provider, Providers()) ||
		!checkCount(f.at("listeners"), len(lb.Listeners), maxListeners) || !checkCount(f.at("pools"), len(lb.Pools), maxPools) ||
		!f.at("pools").refuseIf(members > maxMembers, "have %d members in all; at most %d are allowed", members, maxMembers) ||
		!checkCount(f.at("additional_vips"), len(lb.VIP.Additional), maxAdditionalVIPs) {
		return
	}
	c := balancerCheck{lb, lb.Provider.Capabilities()}
	checkRoot(c, f)
	c.checkListeners(f.at("listeners"))
	c.checkPools(f.at("pools"))
	if c.can.Amphorae {
		c.checkLoad(f.at("pools"))
	}
}

// checkLoad refuses more members than one HAProxy can bear.
func (c balancerCheck) checkLoad(f *field) {
	servers, pinged := 0, 0
	for _, l := range c.Listeners {
		for _, pool := range c.PoolsOf(l) {
			servers += len(pool.Members)
		}
	}
	for _, pool := range c.Pools {
		if pool.Monitored() && pool.HealthMonitor.Type == MonitorPing {
			pinged += len(pool.Members)
		}
	}
	f.refuseIf(servers > maxServers, "have %d members, counted once for each listener that uses them; at most %d are allowed", servers, maxServers)
	f.refuseIf(pinged > maxPinged, "have %d members with a PING monitor; at most %d are allowed", pinged, maxPinged)
}

// checkShape reports whether the provider has the topology.
func (c balancerCheck) checkShape(f *field) bool {
	if at := f.at("memory_limit"); c.MemoryLimit != 0 && c.checkAmphoraFeature(at, true) {
		at.refuseIf(c.MemoryLimit < minMemoryLimit, "%d bytes are too few: the least is %d MiB", c.MemoryLimit, minMemoryLimit>>20)
	}
	return checkOffered(c, f.at("topology"), c.Topology, Topologies(), c.can.Topologies)
}

func (c balancerCheck) checkAttachment(f *field) {
	known := c.checkShape(f)
	if sound := c.checkAddresses(f); !c.can.Amphorae {
		c.checkSwitchAttachment(f)
	} else if known && sound {
		c.checkAmphorae(f)
	}
}

// checkOffered tells a value that does not exist from one that the provider lacks.
func checkOffered[T comparable](c balancerCheck, f *field, value T, known, offered []T) bool {
	instead := slices.DeleteFunc(slices.Clone(known), func(other T) bool { return !slices.Contains(offered, other) })
	return checkOneOf(f, value, known) &&
		f.as(ViolationUnsupported).refuseIf(!slices.Contains(offered, value), "%v is not supported by the %s provider, which has: %s", value, c.Provider, listed(instead))
}

// checkAmphoraFeature refuses the use of an attribute that needs an appliance.
func (c balancerCheck) checkAmphoraFeature(f *field, used bool) bool {
	return f.as(ViolationUnsupported).refuseIf(used && !c.can.Amphorae, "is not supported by the %s provider", c.Provider)
}

// placedAddress is an address and where it was declared.
type placedAddress struct {
	netip.Prefix
	field *field
}

// ownAddresses lists those on the VIP's network: the VIPs, then the base addresses.
func ownAddresses(f *field, lb LoadBalancer) []placedAddress {
	own := []placedAddress{{lb.VIP.Address, f.at("vip").at("address")}}
	for index, vip := range lb.VIP.Additional {
		own = append(own, placedAddress{vip, f.at("additional_vips").item(index)})
	}
	for index, amphora := range lb.Amphorae {
		for _, base := range amphora.Port.Addresses {
			own = append(own, placedAddress{base, f.at("vip").at("base_addresses").item(index)})
		}
	}
	return own
}

func (c balancerCheck) checkAddresses(f *field) bool {
	before, taken := len(f.violations), seen[netip.Addr]{}
	for _, own := range ownAddresses(f, c.LoadBalancer) {
		_ = checkHostAddress(own.field, own.Addr()) &&
			own.field.refuseIf(namesSubnet(own.Prefix), "%q is the first or last address of its subnet, which no host can have", own.Prefix) &&
			own.field.refuseIf(taken.again(own.Addr()), "%q is used twice in this load balancer", own.Addr())
	}
	return len(f.violations) == before
}

// checkHostAddress also keeps a load balancer off its own loopback and the metadata service.
func checkHostAddress(f *field, addr netip.Addr) bool {
	return f.refuseIf(!isUnicast(addr) || !addr.IsGlobalUnicast(), "%q is not a unicast address, or is a loopback or link-local one", addr)
}

// namesSubnet reports whether an address is an IPv4 subnet's own, or its broadcast address.
func namesSubnet(p netip.Prefix) bool {
	return p.Addr().Is4() && p.Bits() < 31 && (p == p.Masked() || !p.Contains(p.Addr().Next()))
}

func (c balancerCheck) checkSwitchAttachment(f *field) {
	if at := f.at("vip").at("switch"); at.refuseIf(c.VIP.Switch == "", "the %s provider needs the logical switch that the VIP is on", c.Provider) {
		checkText(at, c.VIP.Switch, maxText)
	}
	f.at("provider").refuseIf(len(c.Amphorae) > 0, "the %s provider has no amphorae", c.Provider)
	checkCount(f.at("monitor_source_addresses"), len(c.MonitorSources), maxMemberPorts)
	for index, source := range c.MonitorSources {
		at := f.at("monitor_source_addresses").item(index)
		_ = checkHostAddress(at, source) && at.refuseIf(c.hasVIP(source), "%q is a VIP: checks need an address of their own", source)
	}
}

func (c balancerCheck) checkAmphorae(f *field) {
	f.at("monitor_source_addresses").refuseIf(len(c.MonitorSources) > 0, "is not supported by the %s provider, whose checks come from its ports", c.Provider)
	roles := c.Topology.Roles()
	if !f.at("vip").at("switch").refuseIf(c.VIP.Switch != "", "is not supported by the %s provider: name an existing logical port with ovn_port", c.Provider) ||
		!f.at("topology").refuseIf(!slices.EqualFunc(c.Amphorae, roles, func(a Amphora, role Role) bool { return a.Role == role }), "%s needs amphorae with the roles %s", c.Topology, listed(roles)) {
		return
	}
	for index, amphora := range c.Amphorae {
		checkName(f, amphora.ID, maxName+len("-"+strconv.Itoa(index+1)))
		bases := f.at("vip").at("base_addresses")
		bases.refuseIf(len(amphora.Port.Addresses) == 0 && c.Topology == ActiveStandby, "%s needs two, one for each amphora", c.Topology)
		for _, base := range amphora.Port.Addresses {
			bases.item(index).refuseIf(base.Masked() != c.VIP.Address.Masked(), "%q is not on the VIP's subnet, %s", base, c.VIP.Address.Masked())
		}
		if !checkCount(f.at("member_ports"), len(amphora.MemberPorts), maxMemberPorts) {
			return
		}
		ports := amphoraPorts(f, amphora)
		ports[0].Addresses = slices.Concat(ports[0].Addresses, c.VIP.Addresses())
		for _, port := range ports[1:] {
			checkInterfaceName(port.field, port.Name)
			port.field.refuseIf(port.Name == amphora.Port.Name, "%q is the name of the VIP's port", port.Name)
			port.field.at("addresses").refuseIf(len(port.Addresses) == 0, "a member port needs an address")
		}
		checkPortsAndRoutes(ports, f.at("routes"), amphora.Routes)
	}
}

func amphoraPorts(f *field, amphora Amphora) []placedPort {
	ports := []placedPort{{amphora.Port, f.at("vip")}}
	for _, port := range amphora.MemberPorts {
		ports = append(ports, placedPort{port, f.at("member_ports").at(port.Name)})
	}
	return ports
}

func (c balancerCheck) hasVIP(addr netip.Addr) bool {
	return slices.ContainsFunc(c.VIP.Addresses(), func(vip netip.Prefix) bool { return vip.Addr() == addr })
}

func (c balancerCheck) hasPortWith(addr netip.Addr) bool {
	has := func(p Port) bool {
		return slices.ContainsFunc(p.Addresses, func(own netip.Prefix) bool { return own.Addr() == addr })
	}
	return slices.ContainsFunc(c.Amphorae, func(a Amphora) bool { return slices.ContainsFunc(a.Ports(), has) })
}

// checkFamily passes if a VIP has the address's family, or is unreadable and so might.
func (c balancerCheck) checkFamily(f *field, addr netip.Addr) bool {
	matches := func(vip netip.Prefix) bool { return !vip.IsValid() || vip.Addr().Is4() == addr.Is4() }
	return f.refuseIf(!slices.ContainsFunc(c.VIP.Addresses(), matches), "%q is %s, and no VIP is", addr, familyName(addr))
}
