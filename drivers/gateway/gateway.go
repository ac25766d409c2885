// Package gateway compiles all of a VPN gateway but its IKE daemon: the
// namespace, the ports, the routes into the tunnel and the firewall.
//
// The traps that it guards against:
//   - A gateway with a default route forwards in clear whenever a tunnel is
//     absent. So the firewall comes before any port, goes after the last, and
//     does not depend on the daemon, on a name server or on admin_state_up.
//   - A peer prefix such as 0.0.0.0/0 also covers the LAN and the peer itself.
//   - The L3 agent puts its own rules ahead of all others in a router's chains,
//     and edits those chains by rule number.
//   - ESP makes packets larger, and the ICMP that says so is often lost.
package gateway

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/drivers/network"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/sysctl"
	"github.com/plumbline/plumbline/state/model"
)

// Dataplane says where a gateway's packets are encrypted.
type Dataplane struct {
	// TUN is the device of a daemon that does ESP itself, with that device's
	// MTU. It is empty for the kernel's ESP.
	TUN    string
	TUNMTU int
	// Unmarked is a daemon that cannot put [OuterMark] on IKE and ESP.
	Unmarked bool
	// Daemon is the process that the device lives on.
	Daemon engine.Key
}

// Gateway is a VPN and the facts about its namespace.
type Gateway struct {
	model.VPN
	Role
	Scope engine.Scope

	host      network.Host
	dataplane Dataplane
	facts     facts
}

// New reads the facts about the namespace of a VPN that has been through [Locate].
func New(ctx context.Context, host network.Host, vpn model.VPN, role Role, dataplane Dataplane) (*Gateway, error) {
	g := &Gateway{VPN: vpn, Role: role, Scope: host.Scope(model.VPNScope(vpn.Name)), host: host, dataplane: dataplane}
	var err error
	if !g.leased() {
		g.facts, err = declaredFacts(vpn)
		return g, err
	}
	g.facts, err = observedFacts(vpn.Netns(), dataplane.TUN, vpn.InRouter())
	if err == nil && vpn.InRouter() {
		g.facts.outer = vpn.RouterAddresses
		g.facts.scopeMarks, err = readScopeMarks(ctx, vpn.Netns())
	}
	if errors.Is(err, netns.ErrMissing) {
		_, declared := host.Namespaces[vpn.Namespace]
		g.facts, err = facts{missing: !declared, mtu: ethernetMTU}, nil
	}
	return g, err
}

// leased reports whether the namespace is someone else's.
func (g *Gateway) leased() bool { return g.Namespace != "" }

// Compile adds the gateway to d, and returns what must be in place before a
// connection is loaded.
func (g *Gateway) Compile(ctx context.Context, d *engine.Desired) (ready []engine.Dep) {
	if g.InRouter() {
		return g.compileInRouter(d)
	}
	switch ns := g.Netns(); {
	case !g.leased():
		d.Add(namespace.Namespace{Name: ns})
	case g.facts.missing:
		d.Hold(namespace.LeaseKey(ns), engine.Waiting.Errorf("there is no namespace %s", ns))
		d.Hold(namespace.Key(ns), nil)
	default:
		d.Add(namespace.Lease{Netns: ns, From: g.predecessor()})
	}
	guards := g.compileGuards(d)
	for _, setting := range g.forwarding() {
		d.Add(setting, guards...)
	}

	wiring := network.Wiring{Scope: g.Scope.Name, Netns: g.Netns(), Routes: g.Routes, Guards: guards}
	if !g.leased() {
		wiring.Ports = append([]model.Port{g.External}, g.Internal...)
	}
	g.host.Wire(ctx, d, wiring)
	return slices.Concat(guards, network.AfterAddresses(g.Netns(), g.External), g.compileRouting(d, guards))
}

// compileGuards adds the scope's directory and its firewall, and returns what waits for the latter.
func (g *Gateway) compileGuards(d *engine.Desired) (guards []engine.Dep) {
	d.Add(file.DirectoryOf(g.Scope.Instance, g.Scope.Name), namespace.Needs(g.Netns())...)
	for _, table := range g.firewall() {
		d.Add(table)
		guards = append(guards, engine.After(table.Key()))
	}
	return guards
}

// predecessor is the departing scope whose lease the gateway takes over, as
// when it has been renamed.
func (g *Gateway) predecessor() string {
	if lessee := namespace.Lessee(g.Scope.Instance, g.Netns()); g.host.Whole && !g.host.VPNs[lessee] {
		return lessee
	}
	return ""
}

// forwarding turns on the families that the gateway routes, and no more, unless
// the declaration of its namespace says otherwise.
func (g *Gateway) forwarding() map[engine.Key]sysctl.Sysctl {
	settings := map[engine.Key]sysctl.Sysctl{}
	set := func(name, value string) {
		settings[sysctl.Key(g.Netns(), name)] = sysctl.Sysctl{Netns: g.Netns(), Name: name, Value: value}
	}
	routed := g.localPrefixes()
	if slices.ContainsFunc(routed, func(p netip.Prefix) bool { return p.Addr().Is4() }) {
		set("net.ipv4.ip_forward", "1")
	}
	if slices.ContainsFunc(routed, func(p netip.Prefix) bool { return p.Addr().Is6() }) {
		set("net.ipv6.conf.all.forwarding", "1")
	}
	for name, value := range g.host.Namespaces[g.Netns()].Sysctls {
		if network.IsForwarding(name) {
			set(name, value)
		}
	}
	return settings
}
