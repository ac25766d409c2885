package engine

import (
	"fmt"
	"reflect"
	"strings"
)

// Effect is what it takes to change a field.
type Effect int

// The effects, from mildest to harshest.
const (
	InPlace Effect = iota
	// Convention is in place, and only our way of doing things: the stock agent
	// works without it, so an audit leaves it out.
	Convention
	Reload
	Recreate
)

// Change is one field that differs. An empty side means unset.
type Change struct {
	Field  string `json:"name"`
	Old    string `json:"old"`
	New    string `json:"new"`
	Effect Effect `json:"-"`
}

// Changes collects the result of a [Handler.Diff].
type Changes []Change

// Compare records the field if its two values read differently. A zero number
// or struct reads as unset, and a slice as its elements between commas.
func (c *Changes) Compare(field string, have, want any, effect Effect) {
	if reflect.DeepEqual(have, want) {
		return // as nearly always, and far cheaper than spelling both
	}
	if was, now := display(have), display(want); was != now {
		*c = append(*c, Change{Field: field, Old: was, New: now, Effect: effect})
	}
}

// Secret records that a field differs, and nothing about its values.
func (c *Changes) Secret(field string, effect Effect) {
	*c = append(*c, Change{Field: field, Old: "(secret)", New: "(secret)", Effect: effect})
}

func display(value any) string {
	v := reflect.ValueOf(value)
	if !v.IsValid() || v.IsZero() && v.Kind() != reflect.Bool {
		return ""
	}
	if _, named := value.(fmt.Stringer); named || v.Kind() != reflect.Slice {
		return fmt.Sprint(value)
	}
	items := make([]string, v.Len())
	for i := range items {
		items[i] = fmt.Sprint(v.Index(i).Interface())
	}
	return strings.Join(items, ", ")
}
