package model

import "net/netip"

// routingTable collects one namespace's addresses and routes to find clashes.
type routingTable struct {
	own     seen[netip.Addr]
	subnets subnets
	routes  seen[netip.Prefix]
}

// checkPortsAndRoutes checks a namespace whose ports are all known.
func checkPortsAndRoutes(ports []placedPort, f *field, routes []Route) {
	table := routingTable{own: seen[netip.Addr]{}, routes: seen[netip.Prefix]{}}
	for _, port := range ports {
		checkPort(port)
		for index, address := range port.Addresses {
			table.subnets.add(address)
			if address.IsValid() && table.own.again(address.Addr()) {
				port.field.at("addresses").item(index).refuse("%q is assigned twice in this namespace", address.Addr())
			}
		}
	}
	for _, port := range ports {
		table.checkGateways(port)
	}
	table.checkRoutes(f, routes)
}

// checkRoutesAlone checks routes for a namespace whose ports are not ours.
func checkRoutesAlone(f *field, routes []Route) {
	table := routingTable{subnets: subnets{unknown: true}, routes: seen[netip.Prefix]{}}
	table.checkRoutes(f, routes)
}

func (t routingTable) checkGateways(port placedPort) {
	var onLink subnets
	for _, address := range port.Addresses {
		onLink.add(address)
	}
	for index, gateway := range port.Gateways {
		at := port.field.at("gateway").item(index)
		switch {
		case !t.checkNextHop(at, gateway):
		case !isIPv6LinkLocal(gateway) && !onLink.mayHold(gateway):
			at.refuse("%q is not on a subnet of this port", gateway)
		case t.routes.again(netip.PrefixFrom(gateway, 0).Masked()):
			at.refuse("%q would be a second %s default route in this namespace", gateway, familyName(gateway))
		}
	}
}

func (t routingTable) checkRoutes(f *field, routes []Route) {
	for index, route := range routes {
		to, via := f.item(index).at("to"), f.item(index).at("via")
		switch {
		case !checkNetwork(to, route.To):
		case t.subnets.networks[route.To]:
			to.refuse("%q is the subnet of a port, and is reached directly", route.To)
		case t.routes.again(route.To):
			to.refuse("%q already has a route in this namespace, from routes or from a port's gateway", route.To)
		}
		switch {
		case !t.checkNextHop(via, route.Via):
		case route.To.IsValid() && route.To.Addr().Is4() != route.Via.Is4():
			via.refuse("%q is %s, but the route leads to %s", route.Via, familyName(route.Via), route.To)
		case isIPv6LinkLocal(route.Via):
			via.refuse("%q is link-local, and a route names no port: only a port's gateway may be link-local", route.Via)
		case !t.subnets.mayHold(route.Via):
			via.refuse("%q is not on the subnet of any port", route.Via)
		}
	}
}

func (t routingTable) checkNextHop(f *field, hop netip.Addr) bool {
	switch {
	case !hop.IsValid():
		f.refuse("needs the address of a router")
	case !isUnicast(hop):
		f.refuse("%q is not a unicast address", hop)
	case t.own[hop]:
		f.refuse("%q is this namespace's own address, not a router's", hop)
	default:
		return true
	}
	return false
}

func isIPv6LinkLocal(addr netip.Addr) bool { return addr.Is6() && addr.IsLinkLocalUnicast() }

// subnets is the set of networks that interface addresses lie on.
type subnets struct {
	networks seen[netip.Prefix]
	lengths  seen[int]
	unknown  bool // there may be others
}

func (s *subnets) add(address netip.Prefix) {
	if !isUnicast(address.Addr()) {
		s.unknown = true
		return
	}
	if s.networks == nil {
		s.networks, s.lengths = seen[netip.Prefix]{}, seen[int]{}
	}
	s.networks[address.Masked()] = true
	s.lengths[address.Bits()] = true
}

func (s *subnets) mayHold(addr netip.Addr) bool {
	for length := range s.lengths {
		if network, err := addr.Prefix(length); err == nil && s.networks[network] {
			return true
		}
	}
	return s.unknown
}
