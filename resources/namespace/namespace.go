// Package namespace manages the network namespaces that a scope owns, and its
// leases on those that it only uses.
package namespace

import (
	"context"
	"errors"
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

const kindName = "namespace"

// Namespace is a named network namespace whose loopback is up.
type Namespace struct {
	Name string
	// From names a departing scope of the same instance to take it over from, if that has it.
	From string

	stub         bool // the name is there without its mount
	loopbackDown bool
	adoptable    bool // the stock agent's
	adopted      bool // it once was
}

// Key identifies a namespace.
func Key(name string) engine.Key { return engine.Key{Kind: kindName, Name: name} }

// Key implements [engine.Resource].
func (n Namespace) Key() engine.Key { return Key(n.Name) }

// Needs implements [engine.Resource].
func (Namespace) Needs() []engine.Dep { return nil }

// Kind handles [Namespace].
func Kind() engine.Kind { return engine.Register[Namespace](kindName, handler{}) }

type handler struct{}

func (handler) Survey(_ context.Context, instance string) ([]engine.Mark, error) {
	names, err := listNames()
	if err != nil {
		return nil, err
	}
	var marks []engine.Mark
	for _, name := range names {
		_, owner, err := inspect(name)
		if err != nil && !errors.Is(err, netns.ErrMissing) {
			return nil, err
		}
		if owner.Instance == instance {
			marks = append(marks, engine.Mark{Scope: owner.Scope, Key: Key(name)})
		}
	}
	return marks, nil
}

func (handler) Observe(_ context.Context, s engine.Scope, want []Namespace) ([]engine.Found[Namespace], error) {
	var all []engine.Found[Namespace]
	for _, key := range keysToInspect(s, kindName, want) {
		have, owner, err := inspect(key.Name)
		if errors.Is(err, netns.ErrMissing) {
			continue
		} else if err != nil {
			return nil, err
		}
		found := engine.Found[Namespace]{Value: have, Foreign: owner.ForeignTo(s)}
		at := slices.IndexFunc(want, func(n Namespace) bool { return n.Name == key.Name })
		switch wanted := at >= 0; {
		case wanted && !have.stub && want[at].From != "" && owner == mark.Owner{Instance: s.Instance, Scope: want[at].From}:
			found.Value.From, found.Foreign = owner.Scope, ""
		case found.Foreign != "" && !wanted:
			continue
		case found.Foreign == engine.NotOurs && have.stub:
			found.Foreign = "is a file in " + netns.Dir + " that another program is making or left behind"
		case found.Foreign == engine.NotOurs:
			if found.Adoptable, err = isStock(s, key.Name); err != nil {
				return nil, err
			}
			found.Value.adoptable = found.Adoptable
		case !wanted && !have.stub:
			if found.Pinned, err = pinningLink(s, key.Name); err != nil {
				return nil, err
			}
		}
		all = append(all, found)
	}
	return all, nil
}

func (handler) Diff(have, want Namespace) []engine.Change {
	var changes engine.Changes
	if have.stub && !want.stub {
		changes.Compare("state", "unfinished", "mounted", engine.Recreate)
	}
	if have.From != "" {
		changes.Compare("owner", have.From, "this scope", engine.InPlace)
	}
	if have.loopbackDown && !want.loopbackDown {
		changes.Compare("lo", "down", "up", engine.InPlace)
	}
	return changes
}

func (handler) Apply(_ context.Context, s engine.Scope, have *Namespace, want Namespace) error {
	if have == nil {
		return create(want.Name, mark.Of(s))
	}
	if have.adoptable {
		if err := remark(s, want.Name, mark.Owner{}, adoptedNote); err != nil {
			return err
		}
	}
	if have.From != "" {
		if err := remark(s, want.Name, mark.Owner{Instance: s.Instance, Scope: have.From}); err != nil {
			return err
		}
	}
	return netns.Netlink(want.Name, func(h *netlink.Handle) error { return h.LinkSetUp(loopback()) })
}

// remark makes a namespace the scope's, if it still is its former owner's.
func remark(s engine.Scope, name string, former mark.Owner, notes ...string) error {
	alias, err := mark.Of(s).Alias(notes...)
	if err != nil {
		return err
	}
	if _, owner, err := inspect(name); err != nil {
		return err
	} else if owner != former && owner != mark.Of(s) {
		return engine.Conflict.Errorf("it %s", owner.ForeignTo(s))
	}
	return netns.Netlink(name, func(h *netlink.Handle) error { return h.LinkSetAlias(loopback(), alias) })
}

func (handler) Delete(ctx context.Context, s engine.Scope, have Namespace) error {
	now, owner, err := inspect(have.Name)
	if errors.Is(err, netns.ErrMissing) {
		return nil
	} else if err != nil {
		return err
	}
	if foreign := owner.ForeignTo(s); foreign != "" {
		return engine.Conflict.Errorf("%s %s", have.Key(), foreign)
	}
	if !now.stub {
		if pinned, err := pinningLink(s, have.Name); err != nil {
			return err
		} else if pinned != "" {
			return engine.Conflict.Errorf("%s %s", have.Key(), pinned)
		}
		if err := evict(ctx, s, have.Name); err != nil {
			return err
		}
	}
	return removeName(have.Name)
}

// keysToInspect lists, once each, the keys that are wanted or may be ours.
func keysToInspect[R engine.Resource](s engine.Scope, kind string, want []R) []engine.Key {
	keys := s.Marked(kind)
	for _, r := range want {
		if !slices.Contains(keys, r.Key()) {
			keys = append(keys, r.Key())
		}
	}
	return keys
}
