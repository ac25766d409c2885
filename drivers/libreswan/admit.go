package libreswan

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// In base64 it must fit a line of the secrets, which holds 2048 bytes.
	maxKey = 1024
	// All the strings of a conn travel in 4096 bytes.
	maxProposals = 2400
	// pluto runs any number of Quick Modes at once, but charon follows three
	// exchanges. It drops the last message of the rest, which pluto takes for up.
	quickModes = 2
)

var refuse = engine.Invalid.Errorf

// Admit implements [ike.Backend]. A conn has one pair of prefixes, and pluto adds
// no defaults to the algorithms that it is given, under the stock agent either.
func (Backend) Admit(site ike.Site, conn model.Connection) (model.Connection, error) {
	conn.ChildPerPair, conn.Lenient = true, false
	if !site.Kernel.ESP {
		return conn, refuse(needsESP)
	} else if !site.KnownAs(conn.Peer.Addr).IsValid() {
		return conn, refuse("Libreswan needs a local address, and the namespace has none of the peer's family")
	}
	for _, id := range []string{conn.LocalID, conn.PeerID} {
		if _, err := identity(id); err != nil {
			return conn, refuse("%w", err)
		}
	}
	if len(conn.PSK.Reveal()) > maxKey {
		return conn, refuse("Libreswan takes a psk of at most %d bytes", maxKey)
	}
	return conn, cmp.Or(lackingAlgorithm(conn), keyConfusion(site, conn), secondRoute(site, conn))
}

// secondRoute refuses a peer prefix that an earlier connection reaches from
// another address of ours.
func secondRoute(site ike.Site, conn model.Connection) error {
	for _, other := range site.Connections {
		shared := slices.IndexFunc(conn.PeerCIDRs, func(p netip.Prefix) bool { return slices.Contains(other.PeerCIDRs, p) })
		if shared >= 0 && other.AdminStateUp && other.Name < conn.Name && site.KnownAs(other.Peer.Addr) != site.KnownAs(conn.Peer.Addr) {
			return refuse("Libreswan reaches %s from only one address of ours, and connection %s uses another", conn.PeerCIDRs[shared], other.Name)
		}
	}
	return nil
}

func lackingAlgorithm(conn model.Connection) error {
	for _, cipher := range conn.IKE.Ciphers {
		if strings.Contains(string(cipher), "-ccm-") {
			return refuse("Libreswan has encryption_algorithm %s only for the ipsecpolicy", cipher)
		}
	}
	if slices.Contains(conn.IKE.Hashes, "aes-cmac") {
		return refuse("Libreswan has auth_algorithm aes-cmac only for the ipsecpolicy")
	}
	for _, g := range slices.Concat(conn.IKE.Groups, conn.IPsec.Groups) {
		if g != model.NoPFS && !slices.Contains(modpGroups, g) && !isCurve(g) {
			return refuse("Libreswan has no pfs %s: use group5, group14 to group21, or group31", g)
		}
	}
	if conn.IKE.Version == 1 && !slices.ContainsFunc(conn.IPsec.Groups, func(g model.Group) bool { return !isCurve(g) }) {
		return refuse("Libreswan has pfs %s for the ipsecpolicy only under IKEv2", conn.IPsec.Groups[0])
	}
	if len(ikeProposals(conn.IKE)+childProposals(conn.IKE.Version, conn.IPsec)) > maxProposals {
		return refuse("the policies make more combinations than Libreswan takes: list fewer algorithms, or use IKEv2")
	}
	return nil
}

// keyConfusion refuses a connection for which pluto could pick another's key.
// It takes any key that is filed under both ids, in either order.
func keyConfusion(site ike.Site, conn model.Connection) error {
	covers := func(a, b model.Connection) bool {
		filedUnder := func(id string) bool { return sameID(id, a.PeerID) || sameID(id, site.PresentedID(a, a.Peer.Addr)) }
		return filedUnder(b.PeerID) && filedUnder(site.PresentedID(b, b.Peer.Addr))
	}
	for _, other := range site.WithOtherKeys(conn) {
		// Of two equals, the second gives way.
		if covers(other, conn) && (conn.Name > other.Name || !covers(conn, other)) {
			return refuse("connection %s has these ids too and another key, which would be accepted here: choose another local_id", other.Name)
		} else if err := ike.MainModeConfusion(conn, other); err != nil {
			return err
		}
	}
	return nil
}

// Spell implements [ike.Backend]. pluto needs our address even where the routes
// would decide.
func (Backend) Spell(site ike.Site, _ model.Connection, conn *ike.Connection) {
	conn.Local = site.KnownAs(conn.Remote)
	conn.LocalID, _ = identity(conn.LocalID) // Admit has seen both.
	conn.PeerID, _ = identity(conn.PeerID)
	if conn.IKE.Version == 1 {
		conn.AtOnce = quickModes
	}
}
