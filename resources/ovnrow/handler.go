package ovnrow

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// table is a [handler] with its type erased.
type table interface {
	kind() engine.Kind
	zero() ovsdb.Row
	// count tells how many rows have the scope's mark.
	count(ctx context.Context, db *ovsdb.Client, s engine.Scope) (int, error)
}

type handler[C Columns] struct{}

func (handler[C]) layout() layout { return (*new(C)).layout() }

func (h handler[C]) kind() engine.Kind { return engine.Register[Row[C]](h.layout().kind, h) }

func (handler[C]) zero() ovsdb.Row { return *new(C) }

func markOf(s engine.Scope) ovsdb.Condition {
	return ovsdb.Includes(idsColumn, mark.Of(s).ExternalIDs())
}

func (handler[C]) count(ctx context.Context, db *ovsdb.Client, s engine.Scope) (int, error) {
	var rows []C
	err := db.Transact(ctx, ovsdb.Select(&rows, markOf(s)))
	return len(rows), err
}

func (h handler[C]) Observe(ctx context.Context, s engine.Scope, want []Row[C]) ([]engine.Found[Row[C]], error) {
	access, granted := accessOf(s)
	if !granted {
		return nil, nil
	}
	rows, err := h.read(ctx, access.db, s, want)
	if err != nil {
		return nil, err
	}
	wanted := func(key engine.Key) bool {
		return slices.ContainsFunc(want, func(r Row[C]) bool { return r.Key() == key })
	}
	own, foreign := map[engine.Key]Row[C]{}, map[engine.Key]Row[C]{}
	for _, row := range rows {
		if mark.InExternalIDs(idsOf(row.Columns)) != mark.Of(s) {
			foreign[row.Key()] = row
			continue
		}
		_, row.surplus = own[row.Key()]
		own[row.Key()] = row
	}

	var found []engine.Found[Row[C]]
	for key, row := range own {
		f := engine.Found[Row[C]]{Value: row}
		if _, rivalled := foreign[key]; rivalled && wanted(key) { // OVN would share the traffic between two routes.
			f.Err = engine.Conflict.Errorf("there is a second one, which is not ours")
		}
		found = append(found, f)
	}
	for key, row := range foreign {
		if _, ours := own[key]; !ours && wanted(key) {
			found = append(found, engine.Found[Row[C]]{Value: row, Foreign: engine.NotOurs})
		}
	}
	return found, nil
}

// read returns the scope's rows and any that may be twins of the wanted, by UUID.
func (h handler[C]) read(ctx context.Context, db *ovsdb.Client, s engine.Scope, want []Row[C]) ([]Row[C], error) {
	var all []C
	layout, ops := h.layout(), []ovsdb.Op{ovsdb.Gather(&all, markOf(s))}
	holders, asked := map[string]holder{}, map[string]bool{}
	note := func(found []holder) {
		for _, parent := range found {
			for _, child := range parent.children {
				holders[child] = parent
			}
		}
	}
	for _, w := range want {
		if _, twin := w.Columns.identity(w.Parent); !layout.local {
			ops = append(ops, ovsdb.Gather(&all, twin))
		} else if !asked[w.Parent] { // An identity may have several spellings, so all siblings are read.
			found, err := layout.parent.named(ctx, db, w.Parent)
			if err != nil {
				return nil, err
			}
			for _, parent := range found {
				ops = append(ops, ovsdb.SelectEach(&all, parent.children)...)
			}
			note(found)
			asked[w.Parent] = true
		}
	}
	if err := db.Transact(ctx, ops...); err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b C) int { return cmp.Compare(uuidOf(a), uuidOf(b)) })

	var rows []Row[C]
	for _, columns := range slices.CompactFunc(all, func(a, b C) bool { return uuidOf(a) == uuidOf(b) }) {
		uuid := uuidOf(columns)
		if _, known := holders[uuid]; layout.parent != nil && !known {
			found, err := layout.parent.holding(ctx, db, uuid)
			if err != nil {
				return nil, err
			} else if note(found); len(found) == 0 {
				continue // It has gone since.
			}
		}
		rows = append(rows, Row[C]{Parent: holders[uuid].name, Columns: columns, uuid: uuid, parentUUID: holders[uuid].uuid})
	}
	return rows, nil
}

func (h handler[C]) Diff(have, want Row[C]) []engine.Change {
	var changes engine.Changes
	if parent := h.layout().parent; parent != nil && !h.layout().local {
		changes.Compare(parent.kind(), have.Parent, want.Parent, engine.Recreate)
	}
	had := columnsOf(have.Columns)
	for i, c := range columnsOf(want.Columns) {
		if c.name != "name" { // The key says it.
			changes.Compare(c.name, shown(had[i].value), shown(c.value), engine.InPlace)
		}
	}
	ids := unmarked(idsOf(want.Columns))
	for _, key := range slices.Sorted(maps.Keys(ids)) {
		changes.Compare(idsColumn+":"+key, idsOf(have.Columns)[key], ids[key], engine.InPlace)
	}
	return changes
}

func (h handler[C]) Apply(ctx context.Context, s engine.Scope, have *Row[C], want Row[C]) error {
	if have == nil {
		return h.insert(ctx, s, want)
	}
	return write(ctx, s, slices.Insert(update(have.uuid, want.Columns), 0, ovsdb.Require[C](ovsdb.UUID(have.uuid), markOf(s)))...)
}

// update sets the managed columns and keys of a row.
func update[C Columns](uuid string, want C) (ops []ovsdb.Op) {
	this := ovsdb.UUID(uuid)
	for _, c := range columnsOf(want) {
		ops = append(ops, ovsdb.Set[C](c.name, c.value, this))
	}
	if ids := idsOf(want); len(ids) > 0 {
		ops = append(ops, ovsdb.Remove[C](idsColumn, slices.Collect(maps.Keys(ids)), this), ovsdb.Add[C](idsColumn, ids, this))
	}
	return ops
}

func (h handler[C]) insert(ctx context.Context, s engine.Scope, want Row[C]) error {
	const label = "row"
	_, twin := want.Columns.identity(want.Parent)
	unique := ovsdb.Forbid[C](twin)
	if h.layout().local {
		unique = ovsdb.Forbid[C](twin, markOf(s))
	}
	ops := []ovsdb.Op{unique, ovsdb.Insert(label, withIDs(want.Columns, merged(idsOf(want.Columns), mark.Of(s).ExternalIDs())))}

	access, granted := accessOf(s)
	if parent := h.layout().parent; parent != nil && granted {
		holders, err := parent.named(ctx, access.db, want.Parent)
		if err != nil {
			return err
		} else if err := Sole(len(holders), parent.kind(), want.Parent); err != nil {
			return err
		}
		ops = append(ops, parent.attach(holders[0].uuid, label)...)
	}
	return write(ctx, s, ops...)
}

// Sole fails unless exactly one row has a name that the intent refers to.
func Sole(rows int, what, name string) error {
	switch {
	case rows == 0:
		return engine.Waiting.Errorf("OVN has no %s %s", what, name)
	case rows > 1:
		return engine.Conflict.Errorf("OVN has more than one %s named %s", what, name)
	}
	return nil
}

func (h handler[C]) Delete(ctx context.Context, s engine.Scope, have Row[C]) error {
	access, granted := accessOf(s)
	if !granted {
		return errNoAccess
	}
	var still, vacant []C
	layout, this := h.layout(), ovsdb.UUID(have.uuid)
	conditions := []ovsdb.Condition{markOf(s)}
	if layout.contents != "" {
		conditions = append(conditions, ovsdb.Equal(layout.contents, []string{}))
	}
	switch err := access.db.Transact(ctx, ovsdb.Select(&still, this, markOf(s)), ovsdb.Select(&vacant, append(conditions, this)...)); {
	case err != nil || len(still) == 0:
		return err
	case len(vacant) == 0:
		return engine.Conflict.Errorf("it has %s that are not ours", layout.contents)
	}
	removal := ovsdb.Delete[C](this)
	if layout.parent != nil {
		removal = layout.parent.detach(have.parentUUID, have.uuid)
	}
	return write(ctx, s, ovsdb.Require[C](this, conditions...), removal)
}
