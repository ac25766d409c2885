package file

import (
	"net"
	"net/netip"

	"github.com/plumbline/plumbline/state/model"
)

func readPort(v *value, name string) model.Port {
	v.fields("bridge", "macvlan", "ovn_port", "switch", "addresses", "mac", "mtu", "gateway")
	if logical := v.get("ovn_port"); logical != nil && v.get("bridge") != nil {
		logical.refuse("a port attaches by bridge or by ovn_port, not both")
	} else if logical != nil && v.get("switch") != nil {
		logical.refuse("a port attaches by switch or by ovn_port, not both")
	}
	return model.Port{
		Name:      name,
		Bridge:    v.get("bridge").name(),
		Macvlan:   v.get("macvlan").name(),
		OVNPort:   v.get("ovn_port").name(),
		Switch:    v.get("switch").name(),
		Addresses: each(v.get("addresses").items(), readInterfaceAddress),
		MAC:       readMAC(v.get("mac")),
		MTU:       readMTU(v.get("mtu")),
		Gateways:  each(v.get("gateway").items(), readAddress),
	}
}

func readRoute(v *value) model.Route {
	v.fields("to", "via")
	route := model.Route{Via: readAddress(v.require("via"))}
	if to := v.require("to"); !to.is("default") {
		route.To = readNetwork(to)
	} else if route.Via.IsValid() {
		route.To = netip.PrefixFrom(route.Via, 0).Masked()
	} else {
		to.muted = true
	}
	return route
}

func readAddress(v *value) netip.Addr {
	return parsed(v, "an IP address", netip.Addr{}, netip.ParseAddr)
}

func readInterfaceAddress(v *value) netip.Prefix {
	return parsed(v, "an address with its prefix length, such as 10.1.0.1/24", netip.Prefix{}, netip.ParsePrefix)
}

// readNetwork takes a bare address for that address alone.
func readNetwork(v *value) netip.Prefix {
	const expected = "a prefix such as 10.1.0.0/24 or fd00:1::/64"
	text, ok := v.scalar(expected)
	if !ok {
		return netip.Prefix{}
	}
	prefix, err := netip.ParsePrefix(text)
	if err == nil {
		return prefix
	}
	addr, err := netip.ParseAddr(text)
	switch {
	case err != nil || addr.Zone() != "":
		v.refuse("%q is not %s", text, expected)
	case addr.IsUnspecified():
		v.refuse("%q needs a length: all addresses are %s/0", text, addr)
	default:
		return netip.PrefixFrom(addr, addr.BitLen())
	}
	return netip.Prefix{}
}

func readMAC(v *value) net.HardwareAddr {
	return parsed(v, "a MAC address such as 02:00:00:00:00:01", nil, net.ParseMAC)
}

func readMTU(v *value) int {
	text, ok := v.scalar("a number of bytes")
	if !ok {
		return 0
	}
	mtu, _ := wholeNumber(text)
	if mtu == 0 {
		v.refuse("%q is not an MTU: give a whole number from 68 to 65535, or leave the key out", text)
	}
	return mtu
}
