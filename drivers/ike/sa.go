package ike

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

// SA is an IKE SA, as a daemon lists it.
type SA struct {
	model.IKESA
	ID         string // a number, which is higher for a later one
	Phase      Phase
	RemoteHost string
	Initiator  bool
	Age        int       // seconds since it was established
	Unanswered bool      // the peer has sent nothing yet
	Busy       bool      // an exchange is under way that may bring a child SA
	Lingers    bool      // as a twin it must be left to expire, lest the peer be using it
	Children   []ChildSA // those that carry traffic, in a stable order
}

// Phase is how far an IKE SA has come. The zero phase is its end.
type Phase int

// The phases.
const (
	Connecting Phase = iota + 1
	Established
	Rekeying
)

// ChildSA is an installed SA of a [Child].
type ChildSA struct {
	model.ChildSA
	Name     string // of the child
	ID       string // as for an [SA]
	Changing bool   // it is being rekeyed or moved
}

func (sa SA) established() bool { return sa.Phase >= Established }

func installedOf(sas []SA) []ChildSA {
	var children []ChildSA
	for _, sa := range sas {
		children = append(children, sa.Children...)
	}
	return children
}

// carries reports whether the SA covers at least a part of a pair, since a
// peer may narrow what we offer.
func (ch ChildSA) carries(pair model.Pair) bool {
	return overlaps(ch.LocalCIDRs, pair.Local) && overlaps(ch.PeerCIDRs, pair.Peer)
}

// overlaps reads selectors such as "10.1.0.0/24[tcp]" and "10.1.0.5..10.1.0.9".
func overlaps(selectors []string, prefix netip.Prefix) bool {
	return slices.ContainsFunc(selectors, func(text string) bool {
		text, _, _ = strings.Cut(text, "[")
		if first, _, isRange := strings.Cut(text, ".."); isRange {
			addr, err := netip.ParseAddr(first)
			return err == nil && prefix.Contains(addr)
		}
		selector, err := netip.ParsePrefix(text)
		return err == nil && selector.Overlaps(prefix)
	})
}

func (ch ChildSA) sameTraffic(other ChildSA) bool {
	return ch.Name == other.Name && slices.Equal(ch.LocalCIDRs, other.LocalCIDRs) && slices.Equal(ch.PeerCIDRs, other.PeerCIDRs)
}
