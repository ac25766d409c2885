// Package address manages the IP addresses on a scope's own links.
package address

import (
	"net/netip"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
)

const kindName = "address"

// Address is an address and its subnet's length on a link of the same scope.
type Address struct {
	Netns, Link string
	Prefix      netip.Prefix

	peer netip.Addr
}

// Key identifies an address.
func Key(netns, link string, prefix netip.Prefix) engine.Key {
	return engine.Key{Kind: kindName, Netns: netns, Name: prefix.String() + " on " + link}
}

// Key implements [engine.Resource].
func (a Address) Key() engine.Key { return Key(a.Netns, a.Link, a.Prefix) }

// Needs implements [engine.Resource].
func (a Address) Needs() []engine.Dep {
	return append(namespace.Needs(a.Netns), engine.On(link.Key(a.Netns, a.Link)))
}
