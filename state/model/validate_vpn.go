package model

import (
	"net/netip"
	"slices"
)

func checkVPN(f *field, vpn VPN) {
	checkName(f, vpn.Name, maxName)
	checkAttachmentToRouter(f, vpn)
	if vpn.Namespace == "" {
		checkOwnNamespace(f, vpn)
	} else {
		checkExistingNamespace(f, vpn)
	}
	for _, connection := range vpn.Connections {
		checkConnection(f.at("connections").at(connection.Name), connection)
	}
	checkPairsAreDistinct(f.at("connections"), vpn.Connections)
	checkSharedIKESAs(f.at("connections"), vpn.Connections)
	checkKeysCanBeChosen(f.at("connections"), vpn)
}

// vpnPorts lists the ports that are declared.
func vpnPorts(f *field, vpn VPN) []placedPort {
	var ports []placedPort
	if vpn.External.Name != "" {
		ports = append(ports, placedPort{vpn.External, f.at("external")})
	}
	for index, port := range vpn.Internal {
		ports = append(ports, placedPort{port, f.at("internal").item(index)})
	}
	return ports
}

func checkOwnNamespace(f *field, vpn VPN) {
	if vpn.External.Name == "" {
		f.at("external").refuse("a VPN needs an external port, or a namespace to run in")
		checkRoutesAlone(f.at("routes"), vpn.Routes)
		return
	}
	checkPortsAndRoutes(vpnPorts(f, vpn), f.at("routes"), vpn.Routes)
	if len(vpn.External.Addresses) == 0 {
		f.at("external").at("addresses").refuse("the external port needs an address")
		return
	}
	if slices.ContainsFunc(vpn.External.Addresses, func(address netip.Prefix) bool { return !isUnicast(address.Addr()) }) {
		return
	}
	var own []netip.Addr
	for _, address := range vpn.External.Addresses {
		own = append(own, address.Addr())
	}
	checkPeersAreReachable(f, vpn, own, "the external port")
}

// checkPeersAreReachable is given the gateway's addresses, and what has them.
func checkPeersAreReachable(f *field, vpn VPN, own []netip.Addr, holder string) {
	for _, connection := range vpn.Connections {
		at := f.at("connections").at(connection.Name).at("peer_address")
		switch peer := connection.Peer.Addr; {
		case !isUnicast(peer):
		case slices.Contains(own, peer):
			at.refuse("%q is this gateway's own address", peer)
		case !slices.ContainsFunc(own, func(addr netip.Addr) bool { return addr.BitLen() == peer.BitLen() }):
			at.refuse("%q is %s, but %s has no %[2]s address", peer, familyName(peer), holder)
		}
	}
}

func checkExistingNamespace(f *field, vpn VPN) {
	const cause = "cannot be used with namespace: the ports and NAT of an existing namespace are its owner's"
	checkName(f.at("namespace"), vpn.Namespace, maxName)
	if vpn.External.Name != "" {
		f.at("external").refuse(cause)
	}
	if len(vpn.Internal) > 0 {
		f.at("internal").refuse(cause)
	}
	if vpn.Masquerade {
		f.at("masquerade").refuse(cause)
	}
	if vpn.InRouter() {
		checkPeersAreReachable(f, vpn, vpn.RouterAddresses, "the VPN service")
	}
	checkRoutesAlone(f.at("routes"), vpn.Routes)
}
