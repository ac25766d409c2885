package strongswan

import (
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// keyring is the keys of one charon.
type keyring struct{ ike.Site }

// keyOwners lists the ids under which charon finds a key. It accepts a key that
// matches either end's id, so naming ours would let one peer pose as another
// with its own key. Ours is named only to tell two keys for one peer id apart.
func (c keyring) keyOwners(conn model.Connection, ours string) []string {
	owners := []string{identity(conn.PeerID)}
	if ours != "" && c.sharesPeerID(conn) {
		owners = append(owners, identity(ours))
	}
	return owners
}

func (c keyring) sharesPeerID(conn model.Connection) bool {
	return slices.ContainsFunc(c.WithOtherKeys(conn), func(other model.Connection) bool { return sameID(other.PeerID, conn.PeerID) })
}

// keyConfusion refuses a connection that would let one peer pose as another.
func (c keyring) keyConfusion(conn model.Connection) error {
	refuse := engine.Invalid.Errorf
	ours, filedUnderOurs := c.PresentedID(conn, conn.Peer.Addr), c.sharesPeerID(conn)
	for _, other := range c.WithOtherKeys(conn) {
		switch {
		case sameID(ours, other.PeerID):
			return refuse("our id is the peer_id of connection %s, whose key would be accepted here too: choose another local_id", other.Name)
		case filedUnderOurs && !sameID(conn.PeerID, other.PeerID) && sameID(ours, c.PresentedID(other, other.Peer.Addr)):
			return refuse("its peer_id has two keys, so this one is found by our id, and connection %s would accept it too: "+
				"give it a local_id of its own", other.Name)
		}
		if err := ike.MainModeConfusion(conn, other); err != nil {
			return err
		}
	}
	return nil
}

func sameID(a, b string) bool {
	return strings.EqualFold(strings.TrimPrefix(a, "@"), strings.TrimPrefix(b, "@"))
}

// identity spells an id for charon, which takes only ASCII, but any bytes in hex.
func identity(id string) string {
	if isASCII(id) {
		return id
	}
	name, forced := strings.CutPrefix(id, "@")
	if !forced && strings.Contains(name, "@") {
		return "rfc822:#" + hex.EncodeToString([]byte(name))
	}
	return "fqdn:#" + hex.EncodeToString([]byte(name))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
