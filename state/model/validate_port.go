package model

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"unicode"
)

const (
	minMTU     = 68
	minIPv6MTU = 1280
	maxMTU     = 65535
)

// placedPort is a port and where it was declared.
type placedPort struct {
	Port
	field *field
}

func checkPort(port placedPort) {
	f := port.field
	switch {
	case port.Switch != "" && port.OVNPort == "" && port.Bridge+port.Macvlan == "":
	case port.Switch != "" && port.Bridge+port.Macvlan != "":
		f.at("switch").refuse("a port that attaches by switch has no bridge or macvlan")
	case port.Bridge != "" && port.Macvlan != "":
		f.at("macvlan").refuse("a port attaches by bridge or by macvlan, not both")
	case port.OVNPort != "" && port.Macvlan != "":
		f.at("macvlan").refuse("a port attaches by ovn_port or by macvlan, not both")
	case port.Bridge != "":
		checkInterfaceName(f.at("bridge"), port.Bridge)
	case port.Macvlan != "":
		checkInterfaceName(f.at("macvlan"), port.Macvlan)
	case port.OVNPort == "":
		f.at("bridge").refuse("a port needs a bridge, a macvlan or an ovn_port to attach to")
	}
	if strings.ContainsFunc(port.OVNPort, unicode.IsControl) {
		f.at("ovn_port").refuse("%q holds a control character", port.OVNPort)
	}
	if port.SwitchName != "" {
		checkInterfaceName(f, port.SwitchName)
	}
	for index, address := range port.Addresses {
		if !isUnicast(address.Addr()) {
			f.at("addresses").item(index).refuse("%q is not a unicast address", address)
		}
	}
	if port.MAC != nil && !isUnicastMAC(port.MAC) {
		f.at("mac").refuse("%q is not a unicast Ethernet address: it needs six bytes, not all zero, the first one even", port.MAC)
	}
	checkMTU(f.at("mtu"), port.MTU, slices.ContainsFunc(port.Addresses, isIPv6))
}

func checkMTU(f *field, mtu int, carriesIPv6 bool) {
	switch {
	case mtu == 0:
	case mtu < minIPv6MTU && carriesIPv6:
		f.refuse("%d is too small: IPv6 needs at least %d", mtu, minIPv6MTU)
	case mtu < minMTU:
		f.refuse("%d is too small: the least is %d", mtu, minMTU)
	case mtu > maxMTU:
		f.refuse("%d is too large: the most is %d", mtu, maxMTU)
	}
}

// checkNetwork reports whether the prefix is fit to route or to protect.
func checkNetwork(f *field, prefix netip.Prefix) bool {
	switch {
	case !prefix.IsValid():
		f.refuse("needs a prefix such as 10.1.0.0/24")
	case prefix.Addr().Is4In6():
		f.refuse("%q is an IPv4-mapped prefix: write it as IPv4", prefix)
	case prefix != prefix.Masked():
		f.refuse("%q has host bits set: the network is %s", prefix, prefix.Masked())
	default:
		return true
	}
	return false
}

func isUnicast(addr netip.Addr) bool {
	return (addr.IsGlobalUnicast() || addr.IsLinkLocalUnicast()) && !addr.Is4In6() && addr.Zone() == ""
}

func isUnicastMAC(mac net.HardwareAddr) bool {
	return len(mac) == 6 && mac[0]&1 == 0 && slices.Max(mac) != 0
}

func isIPv6(prefix netip.Prefix) bool { return prefix.Addr().Is6() }

func familyName(addr netip.Addr) string {
	if addr.Is4() {
		return "IPv4"
	}
	return "IPv6"
}
