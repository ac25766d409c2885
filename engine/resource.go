// Package engine converges scopes of resources: it observes what exists, plans
// the difference with a pure function and applies it in dependency order.
//
// It remembers no current state and knows nothing of networking. What a
// resource is, and how its owner is marked, is up to the [Handler] of its kind.
package engine

import (
	"cmp"
	"fmt"
)

// Key is a resource's identity as its back end defines it.
type Key struct {
	Kind  string
	Netns string // empty on the host, and for kinds that live in no namespace
	Name  string
}

func (k Key) String() string {
	if k.Netns == "" {
		return k.Kind + " " + k.Name
	}
	return fmt.Sprintf("%s %s in %s", k.Kind, k.Name, k.Netns)
}

func (k Key) compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Kind, other.Kind), cmp.Compare(k.Netns, other.Netns), cmp.Compare(k.Name, other.Name))
}

// Resource is immutable, normalised data that describes one thing on the host.
type Resource interface {
	Key() Key
	// Needs is derived from the fields, so that it holds for observed values too.
	Needs() []Dep
}

// Dep is an edge to a resource that must exist first.
type Dep struct {
	key      Key
	livesOn  bool
	optional bool
}

// After orders a resource behind another, whose failure then blocks it.
func After(key Key) Dep { return Dep{key: key} }

// On is [After] for a resource that goes away with the other one, and so is
// made again when that is replaced.
func On(key Key) Dep { return Dep{key: key, livesOn: true} }

// IfManaged lets the other resource be someone else's: the edge counts only
// if this scope, or one that it comes after, wants that key.
func (d Dep) IfManaged() Dep {
	d.optional = true
	return d
}
