package strongswan

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

const (
	connectionKind = "connection"
	// bypassName holds the policies that keep enclaves local. No declared name
	// can begin like it.
	bypassName = "_local"
)

// connection is an IKE configuration and its key, loaded in a charon of ours.
// Declared connections to the same peer share one; see [peerGroups].
type connection struct {
	Netns string `json:"netns"`
	Name  string `json:"name"`

	Local       netip.Addr      `json:"local"`     // zero: any
	Remote      netip.Addr      `json:"remote"`    // zero: any
	PeerName    string          `json:"peer_name"` // that Remote was resolved from
	LocalID     string          `json:"local_id"`
	PeerID      string          `json:"peer_id"`
	KeyOwners   []string        `json:"key_owners"`
	IKE         model.IKEPolicy `json:"ike"`
	Lenient     bool            `json:"lenient"`
	DPDInterval time.Duration   `json:"dpd_interval"`
	DPDTimeout  time.Duration   `json:"dpd_timeout"`
	Children    []child         `json:"children"`

	psk  secret.Secret // wanted only
	seen *sighting     // observed only
}

// child is the configuration of one child SA.
type child struct {
	Name       string            `json:"name"`
	Connection string            `json:"connection"` // the declared one that it belongs to
	Local      []netip.Prefix    `json:"local"`
	Remote     []netip.Prefix    `json:"remote"`
	IPsec      model.IPsecPolicy `json:"ipsec"`
	DPDAction  string            `json:"dpd_action"`
	Initiates  bool              `json:"initiates"`
	Trap       bool              `json:"trap"`
}

// sighting is what was found of a connection beyond its stamp's fields.
type sighting struct {
	fault string // why charon does not have it as stamped; empty if it does
	key   secret.Digest
}

func connectionKey(netns, name string) engine.Key {
	return engine.Key{Kind: connectionKind, Netns: netns, Name: name}
}

func (c connection) Key() engine.Key { return connectionKey(c.Netns, c.Name) }

func (c connection) Needs() []engine.Dep {
	return []engine.Dep{engine.On(process.Key(c.Netns, charonName))}
}

func (c connection) passes() bool { return c.Name == bypassName }

func (ch child) pairs() []model.Pair {
	return model.Connection{LocalCIDRs: ch.Local, PeerCIDRs: ch.Remote}.Pairs()
}

func (connections) Diff(have, want connection) []engine.Change {
	var c engine.Changes
	if have.seen != nil && have.seen.fault != "" {
		c.Compare("state", have.seen.fault, "loaded", engine.InPlace)
		if len(have.Children) == 0 {
			return c
		}
	}
	c = append(c, diffIKE(have, want)...)
	if len(c) == 0 {
		c.Compare("peer_name", have.PeerName, want.PeerName, engine.InPlace)
		c.Compare("psk is for", have.KeyOwners, want.KeyOwners, engine.InPlace)
	}

	names := slices.Concat(keywords(have.Children, childName), keywords(want.Children, childName))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		for _, change := range diffChild(have.child(name), want.child(name)) {
			if name != want.Name {
				change.Field = name + " " + change.Field
			}
			c = append(c, change)
		}
	}
	return c
}

func childName(ch child) string { return ch.Name }

// child returns the zero child if there is none of that name.
func (c connection) child(name string) child {
	if i := slices.IndexFunc(c.Children, func(ch child) bool { return ch.Name == name }); i >= 0 {
		return c.Children[i]
	}
	return child{}
}

// diffIKE lists the changes that no existing IKE SA survives.
func diffIKE(have, want connection) []engine.Change {
	var c engine.Changes
	compare := func(field string, value func(connection) any) {
		c.Compare(field, value(have), value(want), engine.InPlace)
	}
	compare("local_address", func(c connection) any { return c.Local })
	compare("peer_address", func(c connection) any { return c.Remote })
	compare("local_id", func(c connection) any { return c.LocalID })
	compare("peer_id", func(c connection) any { return c.PeerID })
	if !want.passes() && (have.seen == nil || !have.seen.key.Matches(want.psk)) {
		c.Secret("psk", engine.InPlace)
	}
	compare("ikepolicy.ike_version", func(c connection) any { return either(c.IKE.Version > 0, "v"+strconv.Itoa(c.IKE.Version), "") })
	compare("ikepolicy.phase1_negotiation_mode", func(c connection) any {
		return either(c.IKE.Version == 1, either(c.IKE.Aggressive, "aggressive", "main"), "")
	})
	compare("ikepolicy.encryption_algorithm", func(c connection) any { return c.IKE.Ciphers })
	compare("ikepolicy.auth_algorithm", func(c connection) any { return c.IKE.Hashes })
	compare("ikepolicy.pfs", func(c connection) any { return c.IKE.Groups })
	compare("ikepolicy.lifetime", func(c connection) any { return c.IKE.Lifetime })
	compare("proposals", func(c connection) any { return either(c.Lenient, "lenient", "") })
	compare("dpd.interval", func(c connection) any { return c.DPDInterval })
	compare("dpd.timeout", func(c connection) any { return c.DPDTimeout })
	return c
}

func diffChild(have, want child) []engine.Change {
	var c engine.Changes
	compare := func(field string, value func(child) any) { c.Compare(field, value(have), value(want), engine.InPlace) }
	// An absent child and a bypass have no policy, and so none of these words.
	word := func(ch child, which bool, yes, no string) string {
		return either(ch.IPsec.Lifetime > 0, either(which, yes, no), "")
	}
	compare("local_cidrs", func(ch child) any { return ch.Local })
	compare("peer_cidrs", func(ch child) any { return ch.Remote })
	compare("ipsecpolicy.transform_protocol", func(ch child) any { return word(ch, ch.IPsec.AH, "ah", "esp") })
	compare("ipsecpolicy.encapsulation_mode", func(ch child) any { return word(ch, ch.IPsec.Transport, "transport", "tunnel") })
	compare("ipsecpolicy.encryption_algorithm", func(ch child) any { return ch.IPsec.Ciphers })
	compare("ipsecpolicy.auth_algorithm", func(ch child) any { return ch.IPsec.Hashes })
	compare("ipsecpolicy.pfs", func(ch child) any { return ch.IPsec.Groups })
	compare("ipsecpolicy.lifetime", func(ch child) any { return ch.IPsec.Lifetime })
	compare("initiator", func(ch child) any { return word(ch, ch.Initiates, "bi-directional", "response-only") })
	compare("dpd.action", func(ch child) any { return cmp.Or(ch.DPDAction, word(ch, true, "disabled", "")) })
	return c
}

func either(which bool, yes, no string) string {
	if which {
		return yes
	}
	return no
}
