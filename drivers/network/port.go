package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/address"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/ovsport"
	"github.com/plumbline/plumbline/resources/route"
	"github.com/plumbline/plumbline/resources/sysctl"
	"github.com/plumbline/plumbline/state/model"
)

// Wiring is the ports and static routes of one namespace.
type Wiring struct {
	Scope, Netns string
	Ports        []model.Port
	Routes       []model.Route
	// Guards must be in place before any port is.
	Guards []engine.Dep
	// Sysctls are set by the caller, and win over ours.
	Sysctls map[string]string
	// Unannounced is for ports whose addresses nobody has seen elsewhere. No pass then waits for OVN to install them.
	Unannounced bool
}

// Wire adds the wiring to d, and returns the ports' links by name. A port that
// has nothing to attach to waits alone, and has none.
func (h Host) Wire(ctx context.Context, d *engine.Desired, w Wiring) map[string]link.Link {
	// Until its link-local address is past duplicate detection, a port cannot
	// find the neighbour for a forwarded packet.
	const acceptDAD = "net.ipv6.conf.default.accept_dad"
	if _, set := w.Sysctls[acceptDAD]; !set && slices.ContainsFunc(w.Ports, hasIPv6) {
		d.Add(sysctl.Sysctl{Netns: w.Netns, Name: acceptDAD, Value: "0"})
	}
	// The stock agent makes all of the wiring too.
	d.Audit(namespace.Key(w.Netns), sysctl.Key(w.Netns, "net.ipv4.ip_forward"))
	add := func(r engine.Resource, deps []engine.Dep) {
		d.Add(r, deps...)
		d.Audit(r.Key())
	}
	links := map[string]link.Link{}
	for _, port := range w.Ports {
		l, plugged := h.plug(ctx, d, w, port)
		if l != nil {
			links[port.Name] = *l
		}
		for _, prefix := range port.Addresses {
			add(address.Address{Netns: w.Netns, Link: port.Name, Prefix: prefix}, plugged)
		}
		for _, via := range port.Gateways {
			add(route.Route{Netns: w.Netns, To: everything(via.Is6()), Via: via, Link: port.Name}, w.onLink(via))
		}
	}
	for _, r := range w.Routes {
		add(route.Route{Netns: w.Netns, To: r.To, Via: r.Via}, w.onLink(r.Via))
	}
	return links
}

// everything is the prefix of all addresses of a family.
func everything(ipv6 bool) netip.Prefix {
	if ipv6 {
		return netip.PrefixFrom(netip.IPv6Unspecified(), 0)
	}
	return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
}

func hasIPv6(port model.Port) bool {
	return slices.ContainsFunc(port.Addresses, func(p netip.Prefix) bool { return p.Addr().Is6() })
}

// onLink returns the addresses that make a next hop reachable.
func (w Wiring) onLink(via netip.Addr) []engine.Dep {
	var deps []engine.Dep
	for _, port := range w.Ports {
		for _, prefix := range port.Addresses {
			if prefix.Contains(via) {
				deps = append(deps, engine.After(address.Key(w.Netns, port.Name, prefix)))
			}
		}
	}
	return deps
}

// plug adds a port's link and returns it, or nil if it is held. It also returns
// what the addresses must wait for so that their announcement gets through.
func (h Host) plug(ctx context.Context, d *engine.Desired, w Wiring, port model.Port) (*link.Link, []engine.Dep) {
	l := link.Link{Netns: w.Netns, Name: port.Name, MAC: port.MAC, MTU: port.MTU, HostEnd: port.SwitchName}
	if l.MAC == nil {
		l.MAC = model.StableMAC(w.Netns+"/"+port.Name, port.Addresses)
	}
	switchPort := ovsport.Port{
		Name:   cmp.Or(port.SwitchName, link.HostEnd(h.Instance, w.Scope, port.Name)),
		Bridge: port.Bridge, Endpoint: h.OVS, Link: l.Key(), OVNPort: port.OVNPort, MAC: l.MAC,
	}

	d.Audit(l.Key(), switchPort.Key())
	h.Switches.Secure(h.OVS, ovsdb.TLS(h.OVSTLS))
	var err error
	if port.OVNPort != "" {
		err = h.attachToOVN(ctx, w.Scope, &l, &switchPort)
	} else {
		err = h.attach(ctx, &l, port)
	}
	if err != nil {
		d.Hold(l.Key(), err)
		d.Hold(switchPort.Key(), nil)
		return nil, nil
	}
	d.Add(l, w.Guards...)
	if !l.Detached {
		return &l, nil
	}
	d.Add(switchPort)
	if port.OVNPort != "" && !w.Unannounced {
		d.TendWith(h.announcer(switchPort))
	}
	return &l, []engine.Dep{engine.After(switchPort.Key())}
}

// attach finds out what a port's parent is.
func (h Host) attach(ctx context.Context, l *link.Link, port model.Port) error {
	if port.Macvlan != "" {
		l.Type, l.Parent = link.Macvlan, port.Macvlan
		if h.Bridges[port.Macvlan] {
			return nil
		}
		return h.awaitInterface(port.Macvlan)
	}

	l.Type, l.Parent = link.Veth, port.Bridge
	if h.Bridges[port.Bridge] {
		return nil
	}
	linux, err := h.lookUp(port.Bridge)
	if err != nil || linux.IsBridge {
		return err
	}
	ovs, err := h.Switches.Bridge(ctx, h.OVS, port.Bridge)
	switch {
	case errors.Is(err, ovsport.ErrNotRunning):
		return engine.Waiting.Errorf("%s is not a Linux bridge, and no Open vSwitch runs at %s; to have it made, declare it under bridges", port.Bridge, h.OVS)
	case err != nil:
		return fmt.Errorf("%s is not a Linux bridge, and Open vSwitch cannot be asked: %w", port.Bridge, err)
	case !ovs.Exists:
		return engine.Waiting.Errorf("there is no bridge %s, in Linux or in Open vSwitch; to have it made, declare it under bridges", port.Bridge)
	}
	l.Parent, l.Detached, l.NoChecksumOffload = "", true, ovs.Userspace
	return nil
}
