package namespace

import (
	"slices"

	"github.com/plumbline/plumbline/engine"
)

// Needs returns the dependencies of everything that lives in a namespace.
func Needs(netns string) []engine.Dep {
	return []engine.Dep{engine.On(Key(netns)).IfManaged(), engine.After(LeaseKey(netns)).IfManaged()}
}

// Place is a namespace that a handler must look into. It may be missing.
type Place struct {
	Netns  string
	Leased bool // held by a lease rather than owned
	Held   bool // if not, nothing there is the scope's own: things only occupy keys
}

// PlaceOf tells how the scope stands to a namespace.
func PlaceOf(s engine.Scope, netns string) Place {
	owned := s.Owns(Key(netns))
	leased := !owned && s.Owns(LeaseKey(netns))
	return Place{Netns: netns, Leased: leased, Held: owned || leased}
}

// MustBeHeld is the error of a write to a place where nothing can be ours.
func (p Place) MustBeHeld() error {
	if p.Held {
		return nil
	}
	return engine.Invalid.Errorf("the scope neither owns nor leases the namespace %s", LeaseKey(p.Netns).Name)
}

// Places lists the namespaces that the scope owns or leases, and those of the
// wanted keys, sorted by name.
func Places[R engine.Resource](s engine.Scope, want []R) []Place {
	var names []string
	for _, key := range s.Owned(kindName) {
		names = append(names, key.Name)
	}
	for _, key := range s.Owned(leaseKindName) {
		names = append(names, leaseAt(key).Netns)
	}
	for _, r := range want {
		names = append(names, r.Key().Netns)
	}
	slices.Sort(names)
	var places []Place
	for _, name := range slices.Compact(names) {
		places = append(places, PlaceOf(s, name))
	}
	return places
}
