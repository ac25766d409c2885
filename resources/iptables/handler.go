package iptables

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/namespace"
)

// Kind handles [Table]. It caches what it has learnt, so make one and keep it.
func Kind() engine.Kind { return engine.Register[Table](kindName, &handler{}) }

type handler struct {
	reader
	speller
}

func (h *handler) Observe(ctx context.Context, s engine.Scope, want []Table) ([]engine.Found[Table], error) {
	var all []engine.Found[Table]
	for _, place := range namespace.Places(s, want) {
		o, err := ownerOf(s, place)
		if err != nil {
			return nil, err
		}
		for _, f := range []family{{place.Netns, false}, {place.Netns, true}} {
			wanted := slices.DeleteFunc(slices.Clone(want), func(t Table) bool { return t.family() != f })
			tables, err := h.read(ctx, f, o, wanted)
			if err != nil && !errors.Is(err, netns.ErrMissing) {
				return nil, err
			}
			for _, t := range wanted {
				held := holdingOf(o, tables[t.Name])
				found := sight(f, t.Name, held)
				found.Foreign = held.foreign(t)
				found.Value.printed, found.Err = h.spell(ctx, t, held)
				if !held.empty() || found.Foreign != "" || found.Err != nil || len(t.Chains) == 0 {
					all = append(all, found)
				}
			}
			for _, name := range slices.Sorted(maps.Keys(tables)) {
				if held := holdingOf(o, tables[name]); !held.empty() && !slices.ContainsFunc(wanted, func(t Table) bool { return t.Name == name }) {
					all = append(all, sight(f, name, held))
				}
			}
		}
	}
	return all, nil
}

func sight(f family, name string, held holding) engine.Found[Table] {
	table := held.describe(Table{Netns: f.netns, IPv6: f.ipv6, Name: name})
	return engine.Found[Table]{Value: table, Pinned: held.pinned(held.own...)}
}

// Apply reads again, since only the present rules can be deleted by their text.
func (h *handler) Apply(ctx context.Context, s engine.Scope, _ *Table, want Table) error {
	o, err := ownerOf(s, namespace.PlaceOf(s, want.Netns))
	if err != nil {
		return err
	}
	tables, err := h.read(ctx, want.family(), o, []Table{want})
	if err != nil {
		return err
	}
	held := holdingOf(o, tables[want.Name])
	if why := held.foreign(want); why != "" {
		return engine.Conflict.Errorf("the table %s", why)
	}
	printed, err := h.spell(ctx, want, held)
	if err != nil {
		return err
	}
	transaction, pinned := held.rewrite(want, printed)
	if len(transaction.lines) > 0 {
		h.saves.forget(want.family())
		if err := netns.Do(want.Netns, func() error { return runRestore(ctx, want.IPv6, transaction) }); err != nil {
			return err
		}
	}
	if pinned != "" {
		return engine.Conflict.Errorf("the table %s", pinned)
	}
	return nil
}

func (h *handler) Delete(ctx context.Context, s engine.Scope, have Table) error {
	err := h.Apply(ctx, s, &have, Table{Netns: have.Netns, IPv6: have.IPv6, Name: have.Name})
	if errors.Is(err, netns.ErrMissing) {
		return nil
	}
	return err
}
