package strongswan

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

// ikeSA is an entry of list-sas.
type ikeSA struct {
	ID           string             `vici:"uniqueid"`
	Version      int                `vici:"version"`
	State        string             `vici:"state"`
	RemoteHost   string             `vici:"remote-host"`
	Initiator    bool               `vici:"initiator"`
	InitiatorSPI string             `vici:"initiator-spi"`
	ResponderSPI string             `vici:"responder-spi"`
	Cipher       string             `vici:"encr-alg"`
	KeySize      string             `vici:"encr-keysize"`
	Integrity    string             `vici:"integ-alg"`
	PRF          string             `vici:"prf-alg"`
	Group        string             `vici:"dh-group"`
	Age          int                `vici:"established"`
	RekeyIn      int                `vici:"rekey-time"`
	ReauthIn     int                `vici:"reauth-time"`
	Queued       []string           `vici:"tasks-queued"`
	Active       []string           `vici:"tasks-active"`
	Passive      []string           `vici:"tasks-passive"`
	Children     map[string]childSA `vici:"child-sas"`
}

type childSA struct {
	Name      string   `vici:"name"`
	ID        string   `vici:"uniqueid"`
	State     string   `vici:"state"`
	Protocol  string   `vici:"protocol"`
	SPIIn     string   `vici:"spi-in"`
	SPIOut    string   `vici:"spi-out"`
	Cipher    string   `vici:"encr-alg"`
	KeySize   string   `vici:"encr-keysize"`
	Integrity string   `vici:"integ-alg"`
	Group     string   `vici:"dh-group"`
	BytesIn   uint64   `vici:"bytes-in"`
	BytesOut  uint64   `vici:"bytes-out"`
	Age       int      `vici:"install-time"`
	RekeyIn   int      `vici:"rekey-time"`
	Local     []string `vici:"local-ts"`
	Remote    []string `vici:"remote-ts"`
}

// unnamed is what charon calls an SA until it knows whose it is.
const unnamed = "(unnamed)"

func (v session) sas(conn string) ([]ikeSA, error) {
	return list[ikeSA](v, "list-sas", "list-sa", conn)
}

func (sa ikeSA) established() bool { return sa.State == "ESTABLISHED" || sa.State == "REKEYING" }

func (sa ikeSA) connecting() bool { return sa.State == "CREATED" || sa.State == "CONNECTING" }

func (sa ikeSA) unanswered() bool { return strings.Trim(sa.ResponderSPI, "0") == "" }

// busy reports whether an exchange is under way that may bring a child SA.
func (sa ikeSA) busy() bool {
	return slices.ContainsFunc(slices.Concat(sa.Queued, sa.Active, sa.Passive), func(task string) bool {
		return strings.Contains(task, "CHILD_CREATE") || strings.Contains(task, "QUICK_MODE") || strings.Contains(task, "REKEY")
	})
}

// installed lists the child SAs that carry traffic, in a stable order.
func (sa ikeSA) installed() []childSA {
	var children []childSA
	for _, key := range slices.Sorted(maps.Keys(sa.Children)) {
		if ch := sa.Children[key]; slices.Contains([]string{"INSTALLED", "UPDATING", "REKEYING"}, ch.State) {
			children = append(children, ch)
		}
	}
	return children
}

func installedOf(sas []ikeSA) []childSA {
	var children []childSA
	for _, sa := range sas {
		children = append(children, sa.installed()...)
	}
	return children
}

// carries reports whether the SA covers at least a part of a pair, since a
// peer may narrow what we offer.
func (ch childSA) carries(pair model.Pair) bool {
	return overlaps(ch.Local, pair.Local) && overlaps(ch.Remote, pair.Peer)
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

func (ch childSA) sameTraffic(other childSA) bool {
	return ch.Name == other.Name && slices.Equal(ch.Local, other.Local) && slices.Equal(ch.Remote, other.Remote)
}

// suite names algorithms as strongSwan's own tools do.
func suite(cipher, keySize string, others ...string) string {
	if keySize != "" {
		cipher += "-" + keySize
	}
	return strings.Join(slices.DeleteFunc(append([]string{cipher}, others...), func(s string) bool { return s == "" }), "/")
}
