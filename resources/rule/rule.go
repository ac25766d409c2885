// Package rule manages routing rules, in the namespaces that a scope owns or
// leases.
package rule

import (
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/namespace"
)

const kindName = "rule"

// Rule sends the packets that it matches to a routing table.
type Rule struct {
	Netns    string
	IPv6     bool
	Priority int
	From     netip.Prefix // zero matches all
	Mark     uint32       // 0 matches all
	Table    int          // 0 is the main table

	surplus int // further copies
}

// Key implements [engine.Resource]. The kernel knows a rule only by all of its fields.
func (r Rule) Key() engine.Key {
	from := "all"
	if r.From.Bits() > 0 {
		from = r.From.Masked().String()
	}
	name := fmt.Sprintf("%d from %s", r.Priority, from)
	if r.Mark != 0 {
		name += fmt.Sprintf(" fwmark %#x", r.Mark)
	}
	if r.Table == 0 || r.Table == unix.RT_TABLE_MAIN {
		name += " lookup main"
	} else {
		name += fmt.Sprintf(" lookup %d", r.Table)
	}
	if r.IPv6 {
		name += " (IPv6)"
	}
	return engine.Key{Kind: kindName, Netns: r.Netns, Name: name}
}

// Needs implements [engine.Resource].
func (r Rule) Needs() []engine.Dep { return namespace.Needs(r.Netns) }
