package ovnrow

import (
	"context"
	"errors"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

const accessKind = "ovn-access"

// Access lets a scope see and write its rows. It is a resource, though never a
// step, so that it lasts exactly as long as the intent that grants it: a scope
// that has moved to another host wants nothing here, and so finds nothing to delete.
// The zero value is no access, even with an [Anchor].
type Access struct {
	db     *ovsdb.Client
	fence  []ovsdb.Op
	shared bool
}

// Grant returns access to a database, with conditions that every write must meet.
func Grant(db *ovsdb.Client, fence ...ovsdb.Op) Access { return Access{db: db, fence: fence} }

// Share returns access to rows that several hosts write alike. A write that
// another host has forestalled is then no failure: the pass plans again.
func Share(db *ovsdb.Client) Access { return Access{db: db, shared: true} }

// Key implements [engine.Resource].
func (Access) Key() engine.Key { return engine.Key{Kind: accessKind, Name: databaseName} }

// Needs implements [engine.Resource].
func (Access) Needs() []engine.Dep { return nil }

// Vacant reports whether the scope has no row left.
func (a Access) Vacant(ctx context.Context, s engine.Scope) (bool, error) {
	for _, t := range tables() {
		if n, err := t.count(ctx, a.db, s); err != nil || n > 0 {
			return false, err
		}
	}
	return true, nil
}

func accessOf(s engine.Scope) (Access, bool) {
	if granted := engine.Observed[Access](s, accessKind); len(granted) > 0 {
		return granted[0], granted[0].db != nil
	} else if anchors := engine.Observed[Anchor](s, anchorKind); len(anchors) > 0 {
		return Share(anchors[0].db), true
	}
	return Access{}, false
}

var errNoAccess = engine.Invalid.Errorf("the scope has no access to the Northbound database")

func write(ctx context.Context, s engine.Scope, ops ...ovsdb.Op) error {
	access, granted := accessOf(s)
	if !granted {
		return errNoAccess
	}
	err := access.db.Transact(ctx, slices.Concat(access.fence, ops)...)
	if unmet := errors.Is(err, ovsdb.ErrUnmet); unmet && access.shared {
		return nil
	} else if unmet {
		return engine.Waiting.Errorf("another writer has come between, or the scope has moved to another host: %w", err)
	}
	return err
}

type accessHandler struct{}

func (accessHandler) Observe(_ context.Context, _ engine.Scope, want []Access) ([]engine.Found[Access], error) {
	var found []engine.Found[Access]
	for _, access := range want {
		found = append(found, engine.Found[Access]{Value: access})
	}
	return found, nil
}

func (accessHandler) Diff(_, _ Access) []engine.Change { return nil }

func (accessHandler) Apply(context.Context, engine.Scope, *Access, Access) error { return nil }

func (accessHandler) Delete(context.Context, engine.Scope, Access) error { return nil }
