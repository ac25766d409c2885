package model

import (
	"net/netip"
	"slices"
)

// This file holds the rules between a load balancer and the rest of its host.

func checkLoadBalancers(f *field, intent Intent) {
	claims := map[networkAddress]string{}
	for _, lb := range intent.LoadBalancers {
		at := f.at(lb.ID)
		checkLoadBalancer(at, lb, balancerCheck.checkAttachment)
		at.at("provider").refuseIf(lb.Provider == ProviderOVN && intent.Cluster.Northbound == "", "the ovn provider needs ovn.northbound and ovn.southbound")
		checkAddressesAreFree(at, lb, claims)
		for _, amphora := range lb.Amphorae {
			taken := slices.ContainsFunc(intent.Namespaces, func(n Namespace) bool { return n.Name == amphora.Netns() })
			at.refuseIf(taken, "needs the namespace %q, which is among the namespaces: rename one of the two", amphora.Netns())
		}
	}
}

// networkAddress is an address, and the one name that its network goes by.
type networkAddress struct {
	logicalSwitch, bridge, macvlan string
	addr                           netip.Addr
}

// checkAddressesAreFree adds those of the load balancer to the claims.
func checkAddressesAreFree(f *field, lb LoadBalancer, claims map[networkAddress]string) {
	claim := func(own placedAddress, logicalSwitch string, port Port) {
		key := networkAddress{logicalSwitch, port.Bridge, port.Macvlan, own.Addr()}
		if logicalSwitch+port.Bridge+port.Macvlan == "" || !own.IsValid() {
			return // The network of a logical port is not known here.
		} else if first := claims[key]; first == "" {
			claims[key] = lb.ID
		} else if first != lb.ID {
			own.field.refuse("%q is an address of load balancer %q on the same network", own.Addr(), first)
		}
	}
	var front Port
	if len(lb.Amphorae) > 0 {
		front = lb.Amphorae[0].Port
	}
	for _, own := range ownAddresses(f, lb) {
		claim(own, lb.VIP.Switch, front)
	}
	for _, amphora := range lb.Amphorae {
		for _, port := range amphoraPorts(f, amphora)[1:] {
			for _, address := range port.Addresses {
				claim(placedAddress{address, port.field.at("addresses")}, "", port.Port)
			}
		}
	}
}
