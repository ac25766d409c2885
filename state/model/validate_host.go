package model

// This file holds the rules about what scopes share on one host.

func checkBridges(f *field, bridges []Bridge) {
	isBridge := seen[string]{}
	for _, bridge := range bridges {
		isBridge[bridge.Name] = true
	}
	masters := map[string]string{}
	for _, bridge := range bridges {
		at := f.at(bridge.Name)
		checkInterfaceName(at, bridge.Name)
		for index, port := range bridge.Ports {
			at := at.at("ports").item(index)
			checkInterfaceName(at, port)
			master, claimed := masters[port]
			switch {
			case isBridge[port]:
				at.refuse("%q is a bridge, and a bridge cannot be a port of one", port)
			case claimed:
				at.refuse("%q is already a port of bridge %q", port, master)
			default:
				masters[port] = bridge.Name
			}
		}
	}
}

// checkMacvlanParents applies the kernel's rule that an interface serves a
// bridge or macvlans, never both.
func checkMacvlanParents(root *field, intent Intent) {
	masters := map[string]string{}
	for _, bridge := range intent.Bridges {
		for _, port := range bridge.Ports {
			masters[port] = bridge.Name
		}
	}
	for _, port := range allPorts(root, intent) {
		if master, taken := masters[port.Macvlan]; taken && port.Macvlan != "" {
			port.field.at("macvlan").refuse("%q is a port of bridge %q and cannot be shared too: attach to that bridge",
				port.Macvlan, master)
		}
	}
}

// checkOVNPortsAreDistinct refuses every port that names a contested logical
// port, which OVN would give to any one of them.
func checkOVNPortsAreDistinct(root *field, intent Intent) {
	ports, uses := allPorts(root, intent), map[string]int{}
	for _, port := range ports {
		uses[port.OVNPort]++
	}
	for _, port := range ports {
		if port.OVNPort != "" && uses[port.OVNPort] > 1 {
			port.field.at("ovn_port").refuse("%q is named by another port too: a logical port is bound once", port.OVNPort)
		}
	}
}

func allPorts(root *field, intent Intent) (ports []placedPort) {
	for _, namespace := range intent.Namespaces {
		ports = append(ports, namespacePorts(root.at("namespaces").at(namespace.Name), namespace)...)
	}
	for _, vpn := range intent.VPNs {
		ports = append(ports, vpnPorts(root.at("vpns").at(vpn.Name), vpn)...)
	}
	for _, lb := range intent.LoadBalancers {
		for _, amphora := range lb.AmphoraeHere() {
			ports = append(ports, amphoraPorts(root.at("loadbalancers").at(lb.ID), amphora)...)
		}
	}
	return ports
}

// checkOneVPNPerNamespace refuses every VPN that names a contested namespace,
// because intent does not say which of them was there first.
func checkOneVPNPerNamespace(root *field, intent Intent) {
	tenants := map[string][]VPN{}
	for _, vpn := range intent.VPNs {
		tenants[vpn.Netns()] = append(tenants[vpn.Netns()], vpn)
	}
	owners := map[string]string{}
	for _, vpn := range intent.VPNs {
		rivals := tenants[vpn.Netns()]
		if vpn.Namespace == "" {
			owners[vpn.Netns()] = vpn.Name
		} else if len(rivals) > 1 {
			rival := rivals[0].Name
			if rival == vpn.Name {
				rival = rivals[1].Name
			}
			root.at("vpns").at(vpn.Name).at("namespace").refuse(
				"namespace %q also holds VPN %q: a namespace holds one VPN, which may have many connections", vpn.Namespace, rival)
		}
	}
	for _, namespace := range intent.Namespaces {
		at := root.at("namespaces").at(namespace.Name)
		if owner, taken := owners[namespace.Name]; taken {
			at.refuse("%q is the namespace of VPN %q: choose another name", namespace.Name, owner)
		}
		if onHost := tenants[""]; namespace.Name == HostNamespace && len(onHost) > 0 {
			at.refuse("%q means the machine itself to VPN %q: choose another name", namespace.Name, onHost[0].Name)
		}
	}
}
