package amphora

import (
	"context"
	"maps"
	"net/netip"
	"os"
	"slices"

	"github.com/plumbline/plumbline/drivers/network"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/address"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/route"
	"github.com/plumbline/plumbline/resources/rule"
	"github.com/plumbline/plumbline/resources/sysctl"
	"github.com/plumbline/plumbline/state/model"
)

// What comes from a VIP is routed by this table, as in Octavia's amphorae.
const (
	vipTable    = 1
	vipPriority = 100
)

// sysctls are set whatever the host has, since a new namespace inherits its IPv4 settings.
func (a appliance) sysctls() map[string]string {
	values := map[string]string{
		"net.ipv4.ip_forward": "0",
		// A standby listens on VIPs that it does not have.
		"net.ipv4.ip_nonlocal_bind": "1",
		// HAProxy has no capability, for low ports or for ping.
		"net.ipv4.ip_unprivileged_port_start": "0",
		"net.ipv4.ping_group_range":           "0 2147483647",
		// Each port speaks only for its own addresses.
		"net.ipv4.conf.all.arp_ignore":   "1",
		"net.ipv4.conf.all.arp_announce": "2",
		// A VIP that leaves must not take the base address with it.
		"net.ipv4.conf.all.promote_secondaries": "1",
	}
	if _, err := os.Stat("/proc/sys/net/ipv6"); err == nil { // A kernel may be booted without.
		values["net.ipv6.conf.all.forwarding"] = "0"
		values["net.ipv6.ip_nonlocal_bind"] = "1"
		values["net.ipv6.conf.default.accept_ra"] = "0"
		values["net.ipv6.conf.default.accept_dad"] = "0"
	}
	maps.Copy(values, a.udpSysctls())
	return values
}

// wire adds the namespace's settings, ports, VIPs and routes, behind the guards.
// It returns the settings, which a daemon must wait for.
func (a appliance) wire(ctx context.Context, d *engine.Desired, host network.Host, guards []engine.Dep) []engine.Dep {
	w := network.Wiring{Scope: a.scope.Name, Netns: a.Netns(), Sysctls: a.sysctls()}
	var settings []engine.Dep
	for _, name := range slices.Sorted(maps.Keys(w.Sysctls)) {
		d.Add(sysctl.Sysctl{Netns: w.Netns, Name: name, Value: w.Sysctls[name]}, guards...)
		settings = append(settings, engine.After(sysctl.Key(w.Netns, name)))
	}
	w.Guards = slices.Concat(guards, settings)

	w.Ports = append([]model.Port{a.vipPort()}, a.MemberPorts...)
	for i, port := range w.Ports {
		// Both of a pair are in one scope, and their ports have the same names.
		if port.SwitchName == "" {
			w.Ports[i].SwitchName = link.HostEnd(a.scope.Instance, a.scope.Name, a.ID+"/"+port.Name)
		}
	}
	w.Routes = slices.DeleteFunc(slices.Clone(a.Routes), func(r model.Route) bool { return !reaches(w.Ports, r.Via) })
	host.Wire(ctx, d, w)
	a.routeFromVIPs(d, network.AfterAddresses(w.Netns, w.Ports[0]))
	return settings
}

// vipPort is the port with the addresses that are always on it. Its gateways
// serve the main table only where they can be reached, and nothing else does.
func (a appliance) vipPort() model.Port {
	port := a.Port
	if port.MAC == nil { // It must not change with the topology or with additional VIPs.
		port.MAC = model.StableMAC(a.Netns()+"/"+port.Name, []netip.Prefix{a.lb.VIP.Address})
	}
	if !a.paired() {
		port.Addresses = slices.Concat(port.Addresses, a.lb.VIP.Addresses())
	}
	port.Gateways = slices.DeleteFunc(slices.Clone(port.Gateways), func(via netip.Addr) bool {
		return !reaches([]model.Port{port}, via) || a.hasOtherDefault(via.BitLen())
	})
	return port
}

func (a appliance) hasOtherDefault(bitLen int) bool {
	ofFamily := func(via netip.Addr) bool { return via.BitLen() == bitLen }
	return slices.ContainsFunc(a.MemberPorts, func(p model.Port) bool { return slices.ContainsFunc(p.Gateways, ofFamily) }) ||
		slices.ContainsFunc(a.Routes, func(r model.Route) bool { return r.To.Bits() == 0 && ofFamily(r.Via) })
}

func reaches(ports []model.Port, via netip.Addr) bool {
	return via.IsLinkLocalUnicast() || slices.ContainsFunc(ports, func(p model.Port) bool { return contains(p.Addresses, via) })
}

func contains(subnets []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(subnets, func(subnet netip.Prefix) bool { return subnet.Contains(addr) })
}

// routeFromVIPs makes answers leave by the port that the request came in at,
// even to a client that is on a member's network: port security drops the rest.
// The table has its own routes to the subnets, since a pair's VIPs come and go.
func (a appliance) routeFromVIPs(d *engine.Desired, addresses []engine.Dep) {
	vips := a.lb.VIP.Addresses()
	added := map[netip.Prefix]bool{}
	add := func(to netip.Prefix, via netip.Addr, deps []engine.Dep) engine.Dep {
		r := route.Route{Netns: a.Netns(), Table: vipTable, To: to.Masked(), Via: via, Link: a.Port.Name}
		if !added[r.To] {
			added[r.To] = true
			d.Add(r, deps...)
		}
		return engine.After(r.Key())
	}

	var subnets []engine.Dep
	for _, vip := range vips {
		subnets = append(subnets, add(vip, netip.Addr{}, addresses))
		d.Add(rule.Rule{
			Netns: a.Netns(), IPv6: vip.Addr().Is6(), Priority: vipPriority, Table: vipTable,
			From: netip.PrefixFrom(vip.Addr(), vip.Addr().BitLen()),
		})
		if a.paired() { // keepalived adds it and, if it is deleted, adds it again.
			d.Hold(address.Key(a.Netns(), a.Port.Name, vip), nil)
		}
	}
	for _, via := range a.Port.Gateways {
		add(netip.PrefixFrom(via, 0), via, subnets)
	}
	for _, r := range a.Routes {
		if contains(vips, r.Via) {
			add(r.To, r.Via, subnets)
		}
	}
}
