// Package ovnrow keeps rows of OVN's Northbound database. One handler serves
// every table: a table is a struct of the columns that we manage, and a layout.
//
// The traps that it guards against: switches, routers and routes have no unique
// index, so a repeated insert makes a twin; a row that is not a root vanishes
// unless its parent refers to it in the same transaction; and the rows are the
// cluster's, so a scope that merely leaves this host must not take them along.
package ovnrow

import (
	"maps"
	"reflect"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// Columns is the managed part of a table. Beside those columns it has the fields
// UUID, which is the handler's, and ExternalIDs, of which only the wanted keys are managed.
type Columns interface {
	ovsdb.Row
	layout() layout
	// identity names the row in a plan, and finds a row that may be its twin.
	identity(parent string) (name string, twin ovsdb.Condition)
}

// layout is how a table lies in the database.
type layout struct {
	kind   string
	parent parent // nil for a root table
	// local means that an identity is unique only among one parent's rows.
	local bool
	// contents is the column of other rows that a deletion would take along.
	contents string
}

// Row is one row, and the name of the switch or router that holds it, if any.
type Row[C Columns] struct {
	Parent  string
	Columns C

	// Only an observed row has these.
	uuid, parentUUID string
	surplus          bool // a second row of ours with one identity
}

// Key implements [engine.Resource].
func (r Row[C]) Key() engine.Key {
	name, _ := r.Columns.identity(r.Parent)
	if r.surplus {
		name += " (" + r.uuid + ")"
	}
	return engine.Key{Kind: r.Columns.layout().kind, Name: name}
}

// Needs implements [engine.Resource].
func (r Row[C]) Needs() []engine.Dep {
	if p := r.Columns.layout().parent; p != nil {
		return []engine.Dep{engine.On(engine.Key{Kind: p.kind(), Name: r.Parent}).IfManaged()}
	}
	return nil
}

// OwnerOf reads the mark in a row's external_ids. Both are empty if it has none.
func OwnerOf(externalIDs map[string]string) (instance, scope string) {
	owner := mark.InExternalIDs(externalIDs)
	return owner.Instance, owner.Scope
}

const (
	uuidField = "UUID"
	idsField  = "ExternalIDs"
	idsColumn = "external_ids"
)

func uuidOf(row ovsdb.Row) string { return reflect.ValueOf(row).FieldByName(uuidField).String() }

func idsOf(row ovsdb.Row) map[string]string {
	return reflect.ValueOf(row).FieldByName(idsField).Interface().(map[string]string)
}

func withIDs[C Columns](row C, ids map[string]string) C {
	reflect.ValueOf(&row).Elem().FieldByName(idsField).Set(reflect.ValueOf(ids))
	return row
}

// merged returns the keys of both, with the second's value where they share one.
func merged(first, second map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, first)
	maps.Copy(both, second)
	return both
}

func unmarked(externalIDs map[string]string) map[string]string {
	rest := maps.Clone(externalIDs)
	for key := range (mark.Owner{}).ExternalIDs() {
		delete(rest, key)
	}
	return rest
}

// column is the value of one managed column.
type column struct {
	name  string
	value any
}

func columnsOf(row ovsdb.Row) (columns []column) {
	for field, value := range reflect.ValueOf(row).Fields() {
		if field.Name != uuidField && field.Name != idsField {
			columns = append(columns, column{field.Tag.Get("ovsdb"), value.Interface()})
		}
	}
	return columns
}

// shown is the same for values that the database does not tell apart.
func shown(of any) any {
	switch value := of.(type) {
	case []string:
		return slices.Sorted(slices.Values(value))
	case map[string]string:
		var pairs []string
		for k, v := range value {
			pairs = append(pairs, k+"="+v)
		}
		slices.Sort(pairs)
		return pairs
	}
	if optional := reflect.ValueOf(of); optional.Kind() == reflect.Pointer && !optional.IsNil() {
		return optional.Elem().Interface()
	}
	return of
}
