// Package nftables keeps traffic out of another program's source NAT, with a
// table that such a program never looks at.
//
// The traps that it guards against: an accept in one nat chain does not stop the
// next, so each packet is mapped to its own source; and a flow keeps the mapping
// of its first packet, whatever the rules say later.
package nftables

import (
	"fmt"
	"net/netip"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/namespace"
)

const kindName = "nftables"

// Exemption is the table that lets IPv4 packets keep their source. It spares
// none whose destination has been translated. It changes in one transaction.
type Exemption struct {
	Netns string
	Paths []Path // not empty

	flaw string // drift that Paths cannot express
}

// Path is the traffic from one prefix to another. Neither has host bits.
type Path struct{ From, To netip.Prefix }

func (p Path) String() string { return fmt.Sprintf("%s to %s", p.From, p.To) }

// Key implements [engine.Resource].
func (e Exemption) Key() engine.Key {
	return engine.Key{Kind: kindName, Netns: e.Netns, Name: tableName}
}

// Needs implements [engine.Resource].
func (e Exemption) Needs() []engine.Dep { return namespace.Needs(e.Netns) }
