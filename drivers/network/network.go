// Package network compiles bridges, plain namespaces and the ports that every
// service plugs in with.
package network

import (
	"fmt"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/ovsport"
	"github.com/plumbline/plumbline/state/model"
)

// Host is what the scopes of one intent have in common.
type Host struct {
	Instance string
	Switches *ovsport.Switches
	OVS      string
	OVSTLS   model.TLS
	Cluster  model.Cluster
	// Bridges, Namespaces and VPNs are the declared ones. The first two count
	// as there, since a scope that uses one comes after the scope that makes it.
	Bridges    map[string]bool
	Namespaces map[string]model.Namespace
	VPNs       map[string]bool // by scope
	// leased is the namespaces that a VPN of the intent runs in.
	leased map[string]bool
	// Whole means that what the intent does not declare is on its way out.
	Whole bool
}

// Index fills in the host's view of an intent.
func (h Host) Index(intent model.Intent) Host {
	h.OVS, h.OVSTLS, h.Cluster = intent.OVS, intent.OVSTLS, intent.Cluster
	h.Bridges, h.Namespaces, h.VPNs, h.leased = map[string]bool{}, map[string]model.Namespace{}, map[string]bool{}, map[string]bool{}
	for _, bridge := range intent.Bridges {
		h.Bridges[bridge.Name] = true
	}
	for _, ns := range intent.Namespaces {
		h.Namespaces[ns.Name] = ns
	}
	for _, vpn := range intent.VPNs {
		h.VPNs[model.VPNScope(vpn.Name)], h.leased[vpn.Netns()] = true, true
	}
	return h
}

// Scope returns one of the instance's scopes.
func (h Host) Scope(name string) engine.Scope { return engine.Scope{Instance: h.Instance, Name: name} }

// CompileBridges compiles the host scope.
func (h Host) CompileBridges(bridges []model.Bridge) *engine.Desired {
	d := &engine.Desired{}
	for _, bridge := range bridges {
		d.Add(link.Link{Name: bridge.Name, Type: link.Bridge})
		for _, name := range bridge.Ports {
			port := link.BridgePort{Bridge: bridge.Name, Name: name}
			if err := h.awaitInterface(name); err != nil {
				d.Hold(port.Key(), err)
			} else {
				d.Add(port)
			}
		}
	}
	return d
}

// lookUp reads a host interface that is not declared. A bridge of ours is then
// about to be removed, which a dry run must foresee.
func (h Host) lookUp(name string) (link.Info, error) {
	info, err := link.Lookup(name)
	switch {
	case err != nil:
		return info, fmt.Errorf("look up the host's interface %s: %w", name, err)
	case h.Whole && info.IsBridge && info.Instance == h.Instance:
		return info, engine.Waiting.Errorf("%s is no longer declared; to keep it, declare it under bridges", name)
	}
	return info, nil
}

func (h Host) awaitInterface(name string) error {
	info, err := h.lookUp(name)
	if err == nil && !info.Exists {
		return engine.Waiting.Errorf("the host has no interface %s", name)
	}
	return err
}
