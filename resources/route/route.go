// Package route manages routes, in the namespaces that a scope owns or leases.
package route

import (
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
)

const kindName = "route"

// Route is a route with the kernel's default metric. The driver orders it
// after the addresses that Via and Source depend on.
type Route struct {
	Netns  string
	Table  int // 0 is the main table
	To     netip.Prefix
	Via    netip.Addr
	Link   string // if empty, the kernel finds it from Via
	Source netip.Addr
	MTU    int  // locked against path MTU discovery
	Throw  bool // ends the lookup in this table, in place of a next hop

	mtuUnlocked bool
	adoptable   bool // the stock agent's
}

// Key implements [engine.Resource].
func (r Route) Key() engine.Key {
	name := r.To.Masked().String()
	if r.To.Bits() == 0 {
		name = "default"
		if r.To.Addr().Is6() {
			name += " (IPv6)"
		}
	}
	if r.Table != 0 && r.Table != unix.RT_TABLE_MAIN {
		name += fmt.Sprintf(" table %d", r.Table)
	}
	return engine.Key{Kind: kindName, Netns: r.Netns, Name: name}
}

// Needs implements [engine.Resource].
func (r Route) Needs() []engine.Dep {
	deps := namespace.Needs(r.Netns)
	if r.Link != "" {
		deps = append(deps, engine.On(link.Key(r.Netns, r.Link)).IfManaged())
	}
	return deps
}
