package strongswan

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// compiler turns a gateway's declared connections into loaded ones.
type compiler struct {
	*gateway.Gateway
	kernel gateway.Kernel
}

// addConnections returns those that it added. One that cannot be had is held,
// and leaves the others alone.
func (c compiler) addConnections(ctx context.Context, d *engine.Desired, ready []engine.Dep) []connection {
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
	var added []connection
	for i, group := range groups {
		if conn := c.addGroup(d, group, remotes[i], failures[i]); len(conn.Children) > 0 {
			d.Add(conn, ready...)
			added = append(added, conn)
		}
	}
	return added
}

func (c compiler) addGroup(d *engine.Desired, group peerGroup, remote netip.Addr, unresolved error) connection {
	var usable []model.Connection
	troubled := false
	for _, member := range group.members {
		if !member.AdminStateUp {
			continue
		}
		refusal := c.refusal(member)
		if err := cmp.Or(refusal, unresolved); err != nil {
			d.Hold(declaredKey(c.Netns(), member.Name), err)
			troubled = true
		}
		if refusal == nil && (unresolved == nil || remote.IsValid()) {
			usable = append(usable, member)
		}
	}
	if len(usable) == 0 {
		if troubled { // The group's own key is held only if nothing is left to load under it.
			d.Hold(connectionKey(c.Netns(), group.name), nil)
		}
		return connection{}
	}

	first := usable[0]
	ours := c.presentedID(first, remote)
	conn := connection{
		Netns: c.Netns(), Name: group.name, Remote: remote, PeerName: first.Peer.Name,
		LocalID: identity(ours), PeerID: identity(first.PeerID), psk: first.PSK, IKE: first.IKE, Lenient: first.Lenient,
	}
	if remote.IsValid() {
		conn.Local = c.LocalAddress(remote)
	}
	conn.KeyOwners = c.keyOwners(first, ours)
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

func (c compiler) children(conn model.Connection) []child {
	whole := child{
		Name: conn.Name, Connection: conn.Name, Local: conn.LocalCIDRs, Remote: conn.PeerCIDRs, IPsec: conn.IPsec,
		Initiates: !conn.ResponseOnly, Trap: !conn.ResponseOnly && c.kernel.ESP,
	}
	if conn.DPD.Action != model.DPDDisabled {
		whole.DPDAction = string(conn.DPD.Action)
	}
	pairs := conn.Pairs()
	if len(pairs) == 1 || conn.IKE.Version == 2 && !conn.ChildPerPair {
		return []child{whole}
	}
	children := make([]child, len(pairs))
	for i, pair := range pairs {
		children[i] = whole
		children[i].Name = fmt.Sprintf("%s/%s-%s", conn.Name, pair.Local, pair.Peer)
		children[i].Local, children[i].Remote = []netip.Prefix{pair.Local}, []netip.Prefix{pair.Peer}
	}
	return children
}

// refusal says why this host cannot serve a connection as it is declared.
func (c compiler) refusal(conn model.Connection) error {
	refuse := engine.Invalid.Errorf
	usesCMAC := slices.Contains(conn.IKE.Hashes, "aes-cmac") || !c.kernel.ESP && slices.Contains(conn.IPsec.Hashes, "aes-cmac")
	switch {
	case conn.IPsec.AH && (!c.kernel.AH || !c.kernel.ESP):
		return refuse("transform_protocol ah needs the kernel's IPsec, and this kernel has no AH")
	case conn.IPsec.Transport && !c.kernel.ESP:
		return refuse("encapsulation_mode transport needs the kernel's ESP: this kernel has none, and charon's own only does tunnels")
	case conn.ResponseOnly && (conn.DPD.Action == model.DPDRestart || conn.DPD.Action == model.DPDRestartByPeer):
		return refuse("dpd action %s would initiate, which a response-only connection never does: use hold or clear", conn.DPD.Action)
	case usesCMAC && !installed(pluginPath("cmac")):
		return refuse("auth_algorithm aes-cmac needs charon's cmac plugin: install libstrongswan-extra-plugins, and end a running charon")
	}
	for _, id := range []string{conn.LocalID, conn.PeerID} {
		if !isASCII(id) && strings.Contains(id, "=") {
			return refuse("charon takes a distinguished name only in ASCII, unlike %q", id)
		}
	}
	return c.keyConfusion(conn)
}

// bypass keeps the kernel's policies for a wide peer prefix off the enclaves in
// it. Under userspace ESP the routes do that.
func (c compiler) bypass() (connection, bool) {
	conn := connection{Netns: c.Netns(), Name: bypassName}
	for _, ipv6 := range []bool{false, true} {
		if local, enclaves := c.Bypass(ipv6); len(enclaves) > 0 {
			conn.Children = append(conn.Children, child{Name: either(ipv6, "ipv6", "ipv4"), Local: local, Remote: enclaves, Trap: true})
		}
	}
	return conn, c.kernel.ESP && len(conn.Children) > 0
}
