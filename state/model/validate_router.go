package model

import (
	"cmp"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// This file holds the rules about VPNs that serve a logical router.

func checkAttachmentToRouter(f *field, vpn VPN) {
	refuseIf := func(given bool, key, cause string) {
		if given {
			f.at(key).refuse("%s", cause)
		}
	}
	if vpn.Router == "" {
		const cause = "is only for a VPN with a router"
		refuseIf(len(vpn.Hosts.Chassis) > 0, "chassis", cause)
		refuseIf(len(vpn.Hosts.Zones) > 0, "availability_zones", cause)
		return
	}
	checkName(f.at("router"), vpn.Router, maxName)
	refuseIf(vpn.Namespace != "", "namespace", "cannot be used with router: such a gateway has a namespace of its own")
	refuseIf(len(vpn.Internal) > 0, "internal", "cannot be used with router: the transit network is the internal port")
	refuseIf(vpn.Masquerade, "masquerade", "cannot be used with router: such a gateway carries only its tunnels")
	if vpn.External.Name != "" && vpn.External.Switch == "" {
		f.at("external").at("switch").refuse("a VPN with a router attaches by switch, so that any host can run it")
	}
}

// checkSwitchPorts allows a switch only where a router's placement says which
// host makes the logical port.
func checkSwitchPorts(root *field, intent Intent) {
	intent.VPNs = slices.Clone(intent.VPNs)
	type claim struct {
		network string
		addr    netip.Addr
	}
	claims := map[claim]VPN{}
	for i, vpn := range intent.VPNs {
		if vpn.Router == "" {
			continue
		}
		external := root.at("vpns").at(vpn.Name).at("external")
		if strings.ContainsFunc(vpn.External.Switch, unicode.IsControl) {
			external.at("switch").refuse("%q holds a control character", vpn.External.Switch)
		}
		for index, address := range vpn.External.Addresses {
			c := claim{vpn.External.Switch, address.Addr()}
			if first, taken := claims[c]; !taken {
				claims[c] = vpn
			} else if first.Router != vpn.Router && address.IsValid() {
				external.at("addresses").item(index).refuse("%q is the address of VPN %q on the same switch", c.addr, first.Name)
			}
		}
		intent.VPNs[i].External.Switch = ""
	}
	for _, port := range allPorts(root, intent) {
		if port.Switch != "" {
			port.field.at("switch").refuse("is only for the external port of a VPN with a router; an existing logical port is named by ovn_port")
		}
	}
}

func checkRouters(f *field, intent Intent) {
	faulty := seen[string]{}
	for _, violation := range f.violations {
		if len(violation.Path) > 1 && violation.Path[0] == f.step {
			faulty[violation.Path[1]] = true
		}
	}
	byRouter := intent.ByRouter()
	for _, router := range slices.Sorted(maps.Keys(byRouter)) {
		vpns, before := byRouter[router], len(f.violations)
		for _, vpn := range vpns {
			if intent.Cluster.Northbound == "" {
				f.at(vpn.Name).at("router").refuse("a VPN with a router needs ovn.northbound and ovn.southbound")
			}
			checkSharedGateway(f.at(vpn.Name), vpn, vpns[0])
		}
		if len(f.violations) == before && !slices.ContainsFunc(vpns, func(vpn VPN) bool { return faulty[vpn.Name] }) {
			checkGateway(f.at(vpns[len(vpns)-1].Name).at("router"), gatewayOf(vpns))
		}
	}
}

func checkSharedGateway(f *field, vpn, first VPN) {
	agree := func(key string, ours, theirs any) {
		if !reflect.DeepEqual(ours, theirs) {
			f.at(key).refuse("differs from that of VPN %q: the VPNs of router %q share one gateway", first.Name, vpn.Router)
		}
	}
	agree("backend", cmp.Or(vpn.Backend, StrongSwan), cmp.Or(first.Backend, StrongSwan))
	agree("external", vpn.External, first.External)
	agree("routes", vpn.Routes, first.Routes)
	agree("chassis", vpn.Hosts.Chassis, first.Hosts.Chassis)
	agree("availability_zones", vpn.Hosts.Zones, first.Hosts.Zones)
}

// checkGateway finds what goes wrong only once sound VPNs are joined, and have
// their transit network.
func checkGateway(f *field, g VPN) {
	names := seen[string]{}
	for _, conn := range g.Connections {
		if names.again(conn.Name) {
			f.refuse("the gateway of %q would have two connections named %q", g.Router, conn.Name)
			return
		}
	}
	whole, plain := newField(), g
	plain.Router, plain.Hosts = "", Eligibility{}
	if checkVPN(whole, plain); len(whole.violations) > 0 {
		first := whole.violations[0]
		f.refuse("in the gateway of %q, which joins its VPNs and routes their local_cidrs to it, %s: %s", g.Router, strings.Join(first.Path, "."), first.Cause)
	}
}
