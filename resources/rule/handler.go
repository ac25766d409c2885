package rule

import (
	"context"
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/mark"
	"github.com/plumbline/plumbline/resources/namespace"
)

// Kind handles [Rule].
func Kind() engine.Kind { return engine.Register[Rule](kindName, handler{}) }

type handler struct{}

// Observe finds nothing foreign: equal rules of different owners coexist.
func (handler) Observe(_ context.Context, s engine.Scope, want []Rule) ([]engine.Found[Rule], error) {
	var all []engine.Found[Rule]
	for _, place := range namespace.Places(s, want) {
		if !place.Held {
			continue
		}
		err := netns.Netlink(place.Netns, func(h *netlink.Handle) error {
			entries, err := list(h, place.Netns, mark.Protocol(place.Leased))
			for i, e := range entries {
				if !e.alien && slices.Index(entries, e) == i {
					e.surplus = copies(entries, e.Rule) - 1
					all = append(all, engine.Found[Rule]{Value: e.Rule})
				}
			}
			return err
		})
		if netns.IgnoreMissing(err) != nil {
			return nil, err
		}
	}
	return all, nil
}

func copies(entries []entry, r Rule) (n int) {
	for _, e := range entries {
		if e == (entry{Rule: r}) {
			n++
		}
	}
	return n
}

func (handler) Diff(have, want Rule) []engine.Change {
	var changes engine.Changes
	changes.Compare("copies", have.surplus+1, want.surplus+1, engine.InPlace)
	return changes
}

func (handler) Apply(_ context.Context, s engine.Scope, _ *Rule, want Rule) error {
	if want.From.IsValid() && want.From.Addr().Is6() != want.IPv6 {
		return engine.Invalid.Errorf("%s is of the other IP version", want.From)
	}
	return setCopies(s, want.normalised(), 1)
}

func (handler) Delete(_ context.Context, s engine.Scope, have Rule) error {
	return netns.IgnoreMissing(setCopies(s, have.normalised(), 0))
}

func setCopies(s engine.Scope, r Rule, want int) error {
	place := namespace.PlaceOf(s, r.Netns)
	if err := place.MustBeHeld(); err != nil {
		return err
	}
	protocol := mark.Protocol(place.Leased)
	return netns.Netlink(r.Netns, func(h *netlink.Handle) error {
		for {
			entries, err := list(h, r.Netns, protocol)
			if err != nil {
				return err
			}
			if have := copies(entries, r); have == want {
				return nil
			} else if have < want {
				return add(r, protocol)
			}
			// A narrower rule that comes first would be deleted in r's place, so
			// it gets a copy, which the kernel puts behind r.
			first := entries[slices.IndexFunc(entries, func(e entry) bool { return r.covers(e.Rule) })]
			if first.alien {
				return engine.Conflict.Errorf("the kernel would delete another's rule of priority %d in its place", first.Priority)
			}
			if first.Rule != r {
				if err := add(first.Rule, protocol); err != nil {
					return err
				}
			}
			if err := deleteFirst(r, protocol); err != nil {
				return err
			}
		}
	})
}
