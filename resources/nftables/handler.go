package nftables

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/nftables"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/mark"
	"github.com/plumbline/plumbline/resources/namespace"
)

// Kind handles [Exemption].
func Kind() engine.Kind { return engine.Register[Exemption](kindName, handler{}) }

type handler struct{}

// Observe looks only into leased namespaces: in its own, a scope makes the NAT itself.
func (handler) Observe(_ context.Context, s engine.Scope, want []Exemption) ([]engine.Found[Exemption], error) {
	var all []engine.Found[Exemption]
	for _, place := range namespace.Places(s, want) {
		wanted := slices.ContainsFunc(want, func(e Exemption) bool { return e.Netns == place.Netns })
		if !wanted && !place.Leased {
			continue
		}
		err := connected(place.Netns, func(c *nftables.Conn) error {
			found, err := read(c, s, place.Netns)
			if found != nil && (wanted || found.Foreign == "") {
				all = append(all, *found)
			}
			return err
		})
		if netns.IgnoreMissing(err) != nil && (wanted || !errors.Is(err, errUnsupported)) {
			return nil, err
		}
	}
	return all, nil
}

func (handler) Diff(have, want Exemption) []engine.Change {
	var changes engine.Changes
	changes.Compare("keeps_source", words(have.Paths), words(want.Paths), engine.InPlace)
	changes.Compare("flaw", have.flaw, "", engine.InPlace)
	return changes
}

func words(paths []Path) []string {
	var all []string
	for _, p := range paths {
		all = append(all, p.String())
	}
	return all
}

func (handler) Apply(_ context.Context, s engine.Scope, _ *Exemption, want Exemption) error {
	if !namespace.PlaceOf(s, want.Netns).Leased {
		return engine.Invalid.Errorf("the scope does not lease the namespace")
	}
	if i := slices.IndexFunc(want.Paths, func(p Path) bool { return !p.From.Addr().Is4() || !p.To.Addr().Is4() }); i >= 0 {
		return engine.Invalid.Errorf("%s is not IPv4", want.Paths[i])
	}
	comment, err := mark.Of(s).Alias()
	if err != nil {
		return err
	}
	if err := replace(s, want.Netns, func(c *nftables.Conn) { add(c, want.Paths, comment) }); err != nil {
		return err
	}
	if err := forgetTranslated(want); err != nil {
		return fmt.Errorf("clear the flows that were translated before: %w", err)
	}
	return connected(want.Netns, func(c *nftables.Conn) error {
		c.DelChain(unfinished())
		return c.Flush()
	})
}

func (handler) Delete(_ context.Context, s engine.Scope, have Exemption) error {
	return netns.IgnoreMissing(replace(s, have.Netns, func(*nftables.Conn) {}))
}

// replace removes the scope's table, and runs build, in one transaction.
func replace(s engine.Scope, name string, build func(*nftables.Conn)) error {
	return connected(name, func(c *nftables.Conn) error {
		switch found, err := read(c, s, name); {
		case err != nil:
			return err
		case found != nil && found.Foreign != "":
			return engine.Conflict.Errorf("the table %s", found.Foreign)
		case found != nil:
			c.DelTable(table())
		}
		build(c)
		return c.Flush()
	})
}
