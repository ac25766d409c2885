// Package sysctl sets kernel parameters. They carry no mark, and are never
// reverted.
package sysctl

import (
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/namespace"
)

const kindName = "sysctl"

// Sysctl is a network parameter of one namespace. As with sysctl(8), Name is
// "net.ipv4.conf.eth0/5.rp_filter" or "net/ipv4/conf/eth0.5/rp_filter". The
// driver orders one that names an interface after that link.
type Sysctl struct{ Netns, Name, Value string }

// Key identifies a parameter, however its name is spelt.
func Key(netns, name string) engine.Key {
	return engine.Key{Kind: kindName, Netns: netns, Name: swapSeparators(slashed(name))}
}

// Key implements [engine.Resource].
func (p Sysctl) Key() engine.Key { return Key(p.Netns, p.Name) }

// Needs implements [engine.Resource].
func (p Sysctl) Needs() []engine.Dep { return namespace.Needs(p.Netns) }

// slashed returns the path under /proc/sys. The first separator tells the form.
func slashed(name string) string {
	if i := strings.IndexAny(name, "./"); i >= 0 && name[i] == '.' {
		return swapSeparators(name)
	}
	return name
}

func swapSeparators(name string) string { return strings.NewReplacer(".", "/", "/", ".").Replace(name) }
