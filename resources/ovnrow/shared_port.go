package ovnrow

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

const (
	sharedPortKind = "ovn-shared-port"
	userPrefix     = "plumbline-user:"
)

// SharedPort is a port of a logical switch that several scopes may want alike.
// Each has a key in its external_ids, and the last one takes the port along.
type SharedPort struct {
	Switch  Datapath // not of an observed one
	Columns SwitchPort
}

// Key implements [engine.Resource].
func (p SharedPort) Key() engine.Key { return engine.Key{Kind: sharedPortKind, Name: p.Columns.Name} }

// Needs implements [engine.Resource].
func (SharedPort) Needs() []engine.Dep { return nil }

// IsShared reports whether external_ids are those of a [SharedPort].
func IsShared(externalIDs map[string]string) bool { return users(externalIDs) > 0 }

func users(externalIDs map[string]string) (count int) {
	for key := range externalIDs {
		if strings.HasPrefix(key, userPrefix) {
			count++
		}
	}
	return count
}

func userKey(s engine.Scope) string { return userPrefix + s.Instance + "/" + s.Name }

func userMark(s engine.Scope) map[string]string { return map[string]string{userKey(s): "true"} }

type sharedPortHandler struct{}

func (sharedPortHandler) Observe(ctx context.Context, s engine.Scope, want []SharedPort) ([]engine.Found[SharedPort], error) {
	access, granted := accessOf(s)
	if !granted || !access.shared {
		return nil, nil
	}
	var own, namesakes []SwitchPort
	ops := []ovsdb.Op{ovsdb.Select(&own, ovsdb.Includes(idsColumn, userMark(s)))}
	for _, w := range want {
		ops = append(ops, ovsdb.Gather(&namesakes, ovsdb.Named(w.Columns.Name)))
	}
	if err := access.db.Transact(ctx, ops...); err != nil {
		return nil, err
	}
	var found []engine.Found[SharedPort]
	for _, port := range own {
		for key := range port.ExternalIDs {
			if strings.HasPrefix(key, userPrefix) {
				delete(port.ExternalIDs, key)
			}
		}
		found = append(found, engine.Found[SharedPort]{Value: SharedPort{Columns: port}})
	}
	for _, port := range slices.DeleteFunc(namesakes, func(p SwitchPort) bool { return IsShared(p.ExternalIDs) }) {
		found = append(found, engine.Found[SharedPort]{Value: SharedPort{Columns: port}, Foreign: engine.NotOurs})
	}
	return found, nil
}

func (sharedPortHandler) Diff(have, want SharedPort) []engine.Change {
	return handler[SwitchPort]{}.Diff(Row[SwitchPort]{Columns: have.Columns}, Row[SwitchPort]{Columns: want.Columns})
}

func (sharedPortHandler) Apply(ctx context.Context, s engine.Scope, _ *SharedPort, want SharedPort) error {
	port := withIDs(want.Columns, merged(want.Columns.ExternalIDs, userMark(s)))
	return amendPort(ctx, s, port.Name, func(_ *ovsdb.Client, now *SwitchPort) ([]ovsdb.Op, error) {
		if now == nil {
			return append(SwitchPort{}.layout().parent.attach(want.Switch.UUID, "row"), ovsdb.Insert("row", port)), nil
		} else if !IsShared(now.ExternalIDs) {
			return nil, engine.Conflict.Errorf("it %s", engine.NotOurs)
		}
		return update(now.UUID, port), nil
	})
}

func (sharedPortHandler) Delete(ctx context.Context, s engine.Scope, have SharedPort) error {
	return amendPort(ctx, s, have.Columns.Name, func(db *ovsdb.Client, now *SwitchPort) (ops []ovsdb.Op, err error) {
		if now == nil || now.ExternalIDs[userKey(s)] == "" {
			return nil, nil
		} else if users(now.ExternalIDs) > 1 {
			return []ovsdb.Op{ovsdb.Remove[SwitchPort](idsColumn, []string{userKey(s)}, ovsdb.UUID(now.UUID))}, nil
		}
		parent := now.layout().parent
		holders, err := parent.holding(ctx, db, now.UUID)
		for _, h := range holders {
			ops = append(ops, parent.detach(h.uuid, now.UUID))
		}
		return ops, err
	})
}

// amendPort writes what edit makes of a port, which is nil if there is none. It
// starts over if the port's users change in between.
func amendPort(ctx context.Context, s engine.Scope, name string, edit func(*ovsdb.Client, *SwitchPort) ([]ovsdb.Op, error)) error {
	access, granted := accessOf(s)
	if !granted {
		return errNoAccess
	}
	var unmet error // of an insertion, which cannot fail twice for a twin
	for {
		var rows []SwitchPort
		if err := access.db.Transact(ctx, ovsdb.Select(&rows, ovsdb.Named(name))); err != nil {
			return err
		}
		var now *SwitchPort
		unchanged := ovsdb.Forbid[SwitchPort](ovsdb.Named(name))
		if len(rows) > 0 {
			now, unchanged = &rows[0], ovsdb.Require[SwitchPort](ovsdb.UUID(rows[0].UUID), ovsdb.Equal(idsColumn, rows[0].ExternalIDs))
		} else if unmet != nil {
			return engine.Waiting.Errorf("its switch has gone: %w", unmet)
		}
		ops, err := edit(access.db, now)
		if err != nil || len(ops) == 0 {
			return err
		} else if err = access.db.Transact(ctx, append([]ovsdb.Op{unchanged}, ops...)...); !errors.Is(err, ovsdb.ErrUnmet) {
			return err
		} else if unmet = nil; now == nil {
			unmet = err
		}
	}
}
