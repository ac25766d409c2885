package ike

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"sync"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// compiler turns a gateway's declared connections into loaded ones.
type compiler struct {
	Site
	backend Backend
}

// addConnections returns those that it added. One that cannot be had is held,
// and leaves the others alone.
func (c compiler) addConnections(ctx context.Context, d *engine.Desired, ready []engine.Dep) []Connection {
	stamps, _ := readStamps(c.Scope) // Only preferences are lost.
	groups := peerGroups(c.Connections, stamps)
	remotes, failures := make([]netip.Addr, len(groups)), make([]error, len(groups))
	var lookups sync.WaitGroup
	for i, group := range groups {
		peer := group.members[0].Peer
		remotes[i] = peer.Addr
		if peer.Name != "" && slices.ContainsFunc(group.members, func(m model.Connection) bool { return m.AdminStateUp }) {
			loaded := stamps[group.name].Connection
			lookups.Go(func() {
				// A name that stops resolving keeps its last address, so that edits still apply.
				if remotes[i], failures[i] = c.Resolve(ctx, peer.Name, loaded.Remote); failures[i] != nil && loaded.PeerName == peer.Name {
					remotes[i] = loaded.Remote
				}
			})
		}
	}
	lookups.Wait()

	if bypass, needed := c.bypass(); needed {
		d.Add(bypass)
		ready = append(slices.Clip(ready), engine.After(bypass.Key()))
	}
	var added []Connection
	for i, group := range groups {
		if conn := c.addGroup(d, group, remotes[i], failures[i]); len(conn.Children) > 0 {
			d.Add(conn, ready...)
			added = append(added, conn)
		}
	}
	return added
}

func (c compiler) addGroup(d *engine.Desired, group peerGroup, remote netip.Addr, unresolved error) Connection {
	var usable []model.Connection
	troubled := false
	for _, member := range group.members {
		if !member.AdminStateUp {
			continue
		}
		admitted, refusal := c.admit(member)
		if err := cmp.Or(refusal, unresolved); err != nil {
			d.Hold(declaredKey(c.Netns(), member.Name), err)
			troubled = true
		}
		if refusal == nil && (unresolved == nil || remote.IsValid()) {
			usable = append(usable, admitted)
		}
	}
	if len(usable) == 0 {
		if troubled { // The group's own key is held only if nothing is left to load under it.
			d.Hold(connectionKey(c.Netns(), group.name), nil)
		}
		return Connection{}
	}

	first := usable[0]
	conn := Connection{
		Netns: c.Netns(), Name: group.name, Daemon: c.backend.Process().Name, Remote: remote, PeerName: first.Peer.Name,
		LocalID: c.PresentedID(first, remote), PeerID: first.PeerID, PSK: first.PSK, IKE: first.IKE, Lenient: first.Lenient,
	}
	if remote.IsValid() {
		conn.Local = c.LocalAddress(remote)
	}
	c.backend.Spell(c.Site, first, &conn)
	if first.DPD.Action != model.DPDDisabled {
		conn.DPDInterval, conn.DPDTimeout = first.DPD.Interval, first.DPD.Timeout
	}
	for _, member := range usable {
		conn.Children = append(conn.Children, c.children(member)...)
	}
	return conn
}

// declaredKey names a declared connection in a problem. Nothing lives there.
func declaredKey(netns, name string) engine.Key {
	return engine.Key{Kind: "site connection", Netns: netns, Name: name}
}

func (c compiler) children(conn model.Connection) []Child {
	whole := Child{
		Name: conn.Name, Connection: conn.Name, Local: conn.LocalCIDRs, Remote: conn.PeerCIDRs, IPsec: conn.IPsec,
		Initiates: !conn.ResponseOnly, Trap: !conn.ResponseOnly && c.Kernel.ESP,
	}
	if conn.DPD.Action != model.DPDDisabled {
		whole.DPDAction = string(conn.DPD.Action)
	}
	if conn.IKE.Version == 2 && !conn.ChildPerPair {
		return []Child{whole}
	}
	return whole.PerPair()
}

// admit returns a connection as it will be served, or says why this host cannot.
func (c compiler) admit(conn model.Connection) (model.Connection, error) {
	refuse := engine.Invalid.Errorf
	switch {
	case conn.IPsec.AH && (!c.Kernel.AH || !c.Kernel.ESP):
		return conn, refuse("transform_protocol ah needs the kernel's IPsec, and this kernel has no AH")
	case conn.ResponseOnly && (conn.DPD.Action == model.DPDRestart || conn.DPD.Action == model.DPDRestartByPeer):
		return conn, refuse("dpd action %s would initiate, which a response-only connection never does: use hold or clear", conn.DPD.Action)
	}
	return c.backend.Admit(c.Site, conn)
}

// bypass keeps the kernel's policies for a wide peer prefix off the enclaves in
// it. Under userspace ESP the routes do that.
func (c compiler) bypass() (Connection, bool) {
	conn := Connection{Netns: c.Netns(), Name: bypassName, Daemon: c.backend.Process().Name}
	for _, ipv6 := range []bool{false, true} {
		if local, enclaves := c.Bypass(ipv6); len(enclaves) > 0 {
			conn.Children = append(conn.Children, Child{Name: either(ipv6, "ipv6", "ipv4"), Local: local, Remote: enclaves, Trap: true})
		}
	}
	return conn, c.Kernel.ESP && len(conn.Children) > 0
}
