// Package strongswan runs one charon for each gateway and drives it over VICI.
//
// The traps that it guards against:
//   - charon's paths under /run are compiled in, and its AppArmor profile
//     allows no others: each one gets a /run of its own.
//   - A killed charon leaves its pid file and its routing rule.
//   - It accepts a key that matches either end's id.
//   - IKEv1 takes one pair of prefixes for each SA, and one algorithm of each
//     type for each proposal.
package strongswan

import (
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// Backend is strongSwan as an [ike.Backend].
type Backend struct{}

// Name implements [ike.Backend].
func (Backend) Name() model.Backend { return model.StrongSwan }

// Dataplane implements [ike.Backend].
func (Backend) Dataplane(kernel gateway.Kernel) gateway.Dataplane {
	if kernel.ESP {
		return gateway.Dataplane{}
	}
	return gateway.Dataplane{TUN: tunName, TUNMTU: tunMTU}
}

// Admit implements [ike.Backend].
func (Backend) Admit(site ike.Site, conn model.Connection) (model.Connection, error) {
	refuse := engine.Invalid.Errorf
	usesCMAC := slices.Contains(conn.IKE.Hashes, "aes-cmac") || !site.Kernel.ESP && slices.Contains(conn.IPsec.Hashes, "aes-cmac")
	switch {
	case conn.IPsec.Transport && !site.Kernel.ESP:
		return conn, refuse("encapsulation_mode transport needs the kernel's ESP: this kernel has none, and charon's own only does tunnels")
	case usesCMAC && !installed(pluginPath("cmac")):
		return conn, refuse("auth_algorithm aes-cmac needs charon's cmac plugin: install libstrongswan-extra-plugins, and end a running charon")
	}
	for _, id := range []string{conn.LocalID, conn.PeerID} {
		if !isASCII(id) && strings.Contains(id, "=") {
			return conn, refuse("charon takes a distinguished name only in ASCII, unlike %q", id)
		}
	}
	return conn, keyring{site}.keyConfusion(conn)
}

// Spell implements [ike.Backend].
func (Backend) Spell(site ike.Site, declared model.Connection, conn *ike.Connection) {
	conn.KeyOwners = keyring{site}.keyOwners(declared, conn.LocalID)
	conn.LocalID, conn.PeerID = identity(conn.LocalID), identity(conn.PeerID)
}
