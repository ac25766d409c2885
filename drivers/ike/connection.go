package ike

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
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

// Connection is an IKE configuration and its key, loaded in a daemon of ours.
// Declared connections to the same peer share one; see [peerGroups].
type Connection struct {
	Netns  string `json:"netns"`
	Name   string `json:"name"`
	Daemon string `json:"daemon"` // the name of its process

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
	Children    []Child         `json:"children"`

	// AtOnce bounds how many children are initiated together; 0 does not. Wanted only.
	AtOnce int `json:"-"`

	PSK  secret.Secret `json:"-"` // wanted only
	seen *sighting     // observed only
}

// Child is the configuration of one child SA.
type Child struct {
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
	fault string // why the daemon does not have it as stamped; empty if it does
	key   secret.Digest
	up    []string // the children that have an SA
}

func connectionKey(netns, name string) engine.Key {
	return engine.Key{Kind: connectionKind, Netns: netns, Name: name}
}

// Key implements [engine.Resource].
func (c Connection) Key() engine.Key { return connectionKey(c.Netns, c.Name) }

// Needs implements [engine.Resource].
func (c Connection) Needs() []engine.Dep {
	return []engine.Dep{engine.On(process.Key(c.Netns, c.Daemon))}
}

// Passes reports whether it is no tunnel, but the policies that keep enclaves local.
func (c Connection) Passes() bool { return c.Name == bypassName }

func (ch Child) pairs() []model.Pair {
	return model.Connection{LocalCIDRs: ch.Local, PeerCIDRs: ch.Remote}.Pairs()
}

// PerPair splits a child into one for each pair of its prefixes.
func (ch Child) PerPair() []Child {
	if len(ch.Local) == 1 && len(ch.Remote) == 1 {
		return []Child{ch}
	}
	return lists.Map(ch.pairs(), func(pair model.Pair) Child {
		one := ch
		one.Name = fmt.Sprintf("%s/%s-%s", ch.Name, pair.Local, pair.Peer)
		one.Local, one.Remote = []netip.Prefix{pair.Local}, []netip.Prefix{pair.Peer}
		return one
	})
}

func (connections) Diff(have, want Connection) []engine.Change {
	var c engine.Changes
	if have.Daemon != "" {
		c.Compare("daemon", have.Daemon, want.Daemon, engine.Recreate)
	}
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

	names := slices.Concat(childNames(have.Children), childNames(want.Children))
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

func childNames(children []Child) []string {
	return lists.Map(children, func(ch Child) string { return ch.Name })
}

// child returns the zero child if there is none of that name.
func (c Connection) child(name string) Child {
	if i := slices.IndexFunc(c.Children, func(ch Child) bool { return ch.Name == name }); i >= 0 {
		return c.Children[i]
	}
	return Child{}
}

// diffIKE lists the changes that no existing IKE SA survives.
func diffIKE(have, want Connection) []engine.Change {
	var c engine.Changes
	compare := func(field string, value func(Connection) any) {
		c.Compare(field, value(have), value(want), engine.InPlace)
	}
	compare("local_address", func(c Connection) any { return c.Local })
	compare("peer_address", func(c Connection) any { return c.Remote })
	compare("local_id", func(c Connection) any { return c.LocalID })
	compare("peer_id", func(c Connection) any { return c.PeerID })
	if !want.Passes() && (have.seen == nil || !have.seen.key.Matches(want.PSK)) {
		c.Secret("psk", engine.InPlace)
	}
	compare("ikepolicy.ike_version", func(c Connection) any { return either(c.IKE.Version > 0, "v"+strconv.Itoa(c.IKE.Version), "") })
	compare("ikepolicy.phase1_negotiation_mode", func(c Connection) any {
		return either(c.IKE.Version == 1, either(c.IKE.Aggressive, "aggressive", "main"), "")
	})
	compare("ikepolicy.encryption_algorithm", func(c Connection) any { return c.IKE.Ciphers })
	compare("ikepolicy.auth_algorithm", func(c Connection) any { return c.IKE.Hashes })
	compare("ikepolicy.pfs", func(c Connection) any { return c.IKE.Groups })
	compare("ikepolicy.lifetime", func(c Connection) any { return c.IKE.Lifetime })
	compare("proposals", func(c Connection) any { return either(c.Lenient, "lenient", "") })
	compare("dpd.interval", func(c Connection) any { return c.DPDInterval })
	compare("dpd.timeout", func(c Connection) any { return c.DPDTimeout })
	return c
}

func diffChild(have, want Child) []engine.Change {
	var c engine.Changes
	compare := func(field string, value func(Child) any) { c.Compare(field, value(have), value(want), engine.InPlace) }
	// An absent child and a bypass have no policy, and so none of these words.
	word := func(ch Child, which bool, yes, no string) string {
		return either(ch.IPsec.Lifetime > 0, either(which, yes, no), "")
	}
	compare("local_cidrs", func(ch Child) any { return ch.Local })
	compare("peer_cidrs", func(ch Child) any { return ch.Remote })
	compare("ipsecpolicy.transform_protocol", func(ch Child) any { return word(ch, ch.IPsec.AH, "ah", "esp") })
	compare("ipsecpolicy.encapsulation_mode", func(ch Child) any { return word(ch, ch.IPsec.Transport, "transport", "tunnel") })
	compare("ipsecpolicy.encryption_algorithm", func(ch Child) any { return ch.IPsec.Ciphers })
	compare("ipsecpolicy.auth_algorithm", func(ch Child) any { return ch.IPsec.Hashes })
	compare("ipsecpolicy.pfs", func(ch Child) any { return ch.IPsec.Groups })
	compare("ipsecpolicy.lifetime", func(ch Child) any { return ch.IPsec.Lifetime })
	compare("initiator", func(ch Child) any { return word(ch, ch.Initiates, "bi-directional", "response-only") })
	compare("dpd.action", func(ch Child) any { return cmp.Or(ch.DPDAction, word(ch, true, "disabled", "")) })
	return c
}

// Margin is how long before the end of its lifetime an SA is rekeyed. The daemon
// takes off up to as much again at random.
func Margin(lifetime time.Duration) time.Duration {
	return max(lifetime/10, 10*time.Second).Truncate(time.Second)
}

func either(which bool, yes, no string) string {
	if which {
		return yes
	}
	return no
}
