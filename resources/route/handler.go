package route

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/mark"
	"github.com/plumbline/plumbline/resources/namespace"
)

// Kind handles [Route].
func Kind() engine.Kind { return engine.Register[Route](kindName, handler{}) }

type handler struct{}

func open(place namespace.Place, fn func(tables) error) error {
	return netns.Netlink(place.Netns, func(h *netlink.Handle) error {
		if err := h.SetStrictCheck(true); err != nil { // or the kernel ignores a dump's filter
			return err
		}
		return fn(tables{h, place.Netns, netlink.RouteProtocol(mark.Protocol(place.Leased))})
	})
}

func (handler) Observe(_ context.Context, s engine.Scope, want []Route) ([]engine.Found[Route], error) {
	var all []engine.Found[Route]
	for _, place := range namespace.Places(s, want) {
		err := open(place, func(t tables) (err error) {
			var inherited, ours []Route
			if place.Held {
				if ours, err = t.ours(); err != nil {
					return err
				}
				if inherited, err = t.inherited(); err != nil {
					return err
				}
			}
			// These come first: while one is left beside ours, adoption is unfinished.
			for _, r := range inherited {
				all = append(all, engine.Found[Route]{Value: r, Foreign: engine.NotOurs, Adoptable: true})
			}
			for _, r := range ours {
				all = append(all, engine.Found[Route]{Value: r})
			}
			// Only a route that is missing costs a reading of its whole table.
			missing := slices.DeleteFunc(slices.Clone(want), func(w Route) bool {
				return w.Netns != place.Netns || slices.ContainsFunc(ours, w.sameKey) || slices.ContainsFunc(inherited, w.sameKey)
			})
			occupied, err := t.occupied(missing)
			for _, r := range occupied {
				all = append(all, engine.Found[Route]{Value: r, Foreign: engine.NotOurs})
			}
			return err
		})
		if netns.IgnoreMissing(err) != nil {
			return nil, err
		}
	}
	return all, nil
}

func (r Route) sameKey(other Route) bool {
	return r.table() == other.table() && r.To.Masked() == other.To.Masked()
}

func (t tables) ours() (all []Route, err error) {
	for _, family := range []int{unix.AF_INET, unix.AF_INET6} {
		listed, err := t.list(family, 0, t.protocol, func(netlink.Route) bool { return true })
		if err != nil {
			return nil, err
		}
		for _, k := range listed {
			r, err := t.decode(k)
			if err != nil {
				return nil, err
			}
			all = append(all, r)
		}
	}
	return all, nil
}

// occupied returns those of the routes whose key is taken. It reads each of
// their tables once.
func (t tables) occupied(routes []Route) (taken []Route, err error) {
	type tableID struct{ family, number int }
	read := map[tableID]bool{}
	for _, r := range routes {
		id := tableID{r.family(), r.table()}
		if read[id] {
			continue
		}
		read[id] = true
		listed, err := t.list(id.family, id.number, 0, func(k netlink.Route) bool {
			return slices.ContainsFunc(routes, Route{Table: k.Table, To: destination(k)}.sameKey)
		})
		if err != nil {
			return nil, err
		}
		for _, k := range listed {
			taken = append(taken, Route{Netns: t.netns, Table: k.Table, To: destination(k)})
		}
	}
	return taken, nil
}

func (handler) Diff(have, want Route) []engine.Change {
	var changes engine.Changes
	if have.Throw != want.Throw {
		changes.Compare("type", have.typeName(), want.typeName(), engine.InPlace)
	}
	changes.Compare("via", have.Via, want.Via, engine.InPlace)
	if want.Link != "" {
		changes.Compare("link", have.Link, want.Link, engine.InPlace)
	}
	changes.Compare("source", have.Source, want.Source, engine.InPlace)
	changes.Compare("mtu", have.mtu(), want.mtu(), engine.InPlace)
	return changes
}

func (r Route) typeName() string {
	if r.Throw {
		return "throw"
	}
	return "unicast"
}

func (r Route) mtu() any {
	if r.mtuUnlocked {
		return fmt.Sprintf("%d (unlocked)", r.MTU)
	}
	return r.MTU
}

func (handler) Apply(_ context.Context, s engine.Scope, have *Route, want Route) error {
	place := namespace.PlaceOf(s, want.Netns)
	if err := place.MustBeHeld(); err != nil {
		return err
	}
	return open(place, func(t tables) error {
		k, err := t.encode(want)
		if err != nil {
			return err
		}
		if have == nil {
			return explain(t.RouteAdd(k), want)
		}
		// The kernel replaces the first route at the key, whoever made it.
		present, err := t.at(want, 0)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(present, func(p netlink.Route) bool {
			return p.Protocol != t.protocol && (!have.adoptable || !isStock(p)) || len(p.MultiPath) > 0
		}) {
			return explain(unix.EEXIST, want)
		}
		if err := t.RouteReplace(k); err != nil || !have.adoptable {
			return explain(err, want)
		}
		return t.removeInherited(want)
	})
}

func explain(err error, r Route) error {
	switch {
	case errors.Is(err, unix.EEXIST):
		return engine.Conflict.Errorf("another route to %s %s", r.To, engine.NotOurs)
	case r.Link != "" && (errors.Is(err, unix.ENETDOWN) || errors.Is(err, unix.ENODEV)):
		return engine.Waiting.Errorf("the link %s is not up", r.Link)
	case r.Via.IsValid() && (errors.Is(err, unix.ENETUNREACH) || errors.Is(err, unix.EHOSTUNREACH)):
		return engine.Waiting.Errorf("the gateway %s is on no connected subnet", r.Via)
	}
	return err
}

func (handler) Delete(_ context.Context, s engine.Scope, have Route) error {
	place := namespace.PlaceOf(s, have.Netns)
	if err := place.MustBeHeld(); err != nil {
		return err
	}
	return netns.IgnoreMissing(open(place, func(t tables) error {
		ours, err := t.at(have, t.protocol)
		if err != nil {
			return err
		}
		if err := t.remove(ours); err != nil || !have.adoptable {
			return err
		}
		return t.removeInherited(have)
	}))
}
