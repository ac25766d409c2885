package model

import "slices"

const (
	maxSubnets = 1000
	maxRanges  = 64
)

func checkSubnets(f *field, intent Intent) {
	if !checkCount(f, len(intent.Subnets), maxSubnets) {
		return
	}
	for index, s := range intent.Subnets {
		at := f.at(s.Name)
		checkName(at, s.Name, maxName)
		checkAttachment(at, s, intent.Cluster)
		checkMTU(at.at("mtu"), s.MTU, isIPv6(s.CIDR))
		if checkNetwork(at.at("cidr"), s.CIDR) {
			checkAddressing(at, s)
		}
		for _, earlier := range intent.Subnets[:index] {
			together := earlier.Bridge == s.Bridge && earlier.Switch == s.Switch
			at.at("id").refuseIf(s.ID != "" && s.ID == earlier.ID, "%q is the id of subnet %q too", s.ID, earlier.Name)
			at.at("cidr").refuseIf(together && s.CIDR.Overlaps(earlier.CIDR), "%q overlaps subnet %q on the same network", s.CIDR, earlier.Name)
			at.at("network_id").refuseIf(together != (s.NetworkID == earlier.NetworkID) && s.NetworkID != "" && earlier.NetworkID != "",
				"subnets have the same network_id exactly if they have the same bridge or switch: compare %q", earlier.Name)
		}
	}
}

func checkAttachment(f *field, s Subnet, cluster Cluster) {
	switch {
	case s.Bridge != "" && s.Switch != "":
		f.at("switch").refuse("a subnet is on a bridge or on a switch, not both")
	case s.Bridge != "":
		checkInterfaceName(f.at("bridge"), s.Bridge)
	case s.Switch == "":
		f.at("bridge").refuse("a subnet needs a bridge, or a logical switch of OVN")
	default:
		checkText(f.at("switch"), s.Switch, maxText)
		f.at("switch").refuseIf(cluster.Northbound == "", "a logical switch needs ovn.northbound and ovn.southbound")
	}
}

func checkAddressing(f *field, s Subnet) {
	if s.Gateway.IsValid() {
		f.at("gateway").refuseIf(!s.CIDR.Contains(s.Gateway), "%q is not in %s", s.Gateway, s.CIDR)
	}
	for index, route := range s.Routes {
		at := f.at("routes").item(index)
		_ = checkNetwork(at.at("to"), route.To) &&
			at.at("via").refuseIf(!s.CIDR.Contains(route.Via), "%q is not in %s", route.Via, s.CIDR) &&
			at.at("to").refuseIf(isIPv6(route.To) != isIPv6(s.CIDR), "%q is not %s, as the subnet is", route.To, familyName(s.CIDR.Addr())) &&
			at.at("to").refuseIf(route.To.Bits() == 0, "the default route is the subnet's gateway") &&
			at.at("to").refuseIf(slices.ContainsFunc(s.Routes[:index], func(r Route) bool { return r.To == route.To }), "%q has a route already", route.To)
	}
	f.at("allocation").refuseIf(len(s.Allocation) == 0, "needs the addresses that nothing else on the subnet uses, as FIRST-LAST")
	checkCount(f.at("allocation"), len(s.Allocation), maxRanges)
	for index, r := range s.Allocation {
		at := f.at("allocation").item(index)
		_ = at.refuseIf(r.Contains(s.Gateway), "%q includes the gateway", r) &&
			at.refuseIf(!s.Admits(r.First) || !s.Admits(r.Last), "%q is not within the addresses that hosts of %s can have", r, s.CIDR) &&
			at.refuseIf(r.Last.Less(r.First), "%q ends before it begins", r)
	}
}
