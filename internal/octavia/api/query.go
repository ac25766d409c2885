package api

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
)

// A row is a view, and shape the zero value of its type.
type (
	filter func(row reflect.Value) bool
	order  func(a, b reflect.Value) int
)

// synonyms are Octavia's names for its columns, which it takes too.
var synonyms = map[string]string{
	"enabled": "admin_state_up", "ip_address": "address", "load_balancer_id": "loadbalancer_id", "tenant_id": "project_id",
}

// column returns the name of an attribute that holds one value.
func column(shape reflect.Value, name string) (string, bool) {
	if !fieldOf(shape, name).IsValid() {
		name = synonyms[name]
	}
	field := fieldOf(shape, name)
	if !field.IsValid() {
		return "", false
	}
	switch field.Interface().(type) {
	case *record.Persistence:
		return "", false
	default:
		return name, field.Kind() != reflect.Slice && field.Kind() != reflect.Map
	}
}

// cell is the value in a column: a number, or else text. Null is empty text.
type cell struct {
	number float64
	text   string
}

func cellOf(field reflect.Value) cell {
	field = reflect.Indirect(field)
	switch {
	case !field.IsValid():
		return cell{}
	case field.Kind() == reflect.String:
		return cell{text: field.String()}
	case field.CanInt():
		return numberCell(float64(field.Int()))
	case field.CanFloat():
		return numberCell(field.Float())
	}
	if at, is := field.Interface().(record.Time); is {
		return cell{text: at.Format(strings.TrimSuffix(time.RFC3339, "Z07:00"))}
	}
	return cell{text: fmt.Sprint(field.Interface())}
}

func numberCell(number float64) cell { return cell{number, "number"} }

// parseCell reads a filter's value as a column of this type holds it.
func parseCell(sort reflect.Type, text string) (cell, error) {
	if sort.Kind() == reflect.Pointer {
		sort = sort.Elem()
	}
	switch zero := reflect.Zero(sort); {
	case sort.Kind() == reflect.Bool:
		truth, err := parseBool(text)
		return cell{text: strconv.FormatBool(truth)}, err
	case zero.CanInt() || zero.CanFloat():
		number, err := strconv.ParseFloat(text, 64)
		return numberCell(number), err
	case sort == reflect.TypeFor[netip.Addr]():
		addr, err := netip.ParseAddr(text)
		return cell{text: addr.String()}, err
	}
	return cell{text: text}, nil
}

func parseFilters(query url.Values, shape reflect.Value) (filter, error) {
	var filters []filter
	for _, key := range sortedKeys(query) {
		switch key {
		case "limit", "marker", "page_reverse", "sort", "sort_key", "sort_dir", "fields":
			continue
		case "tags", "tags-any", "not-tags", "not-tags-any":
			if fieldOf(shape, "tags").IsValid() {
				filters = append(filters, tagFilter(key, commaLists(query[key])))
				continue
			}
		}
		name, known := column(shape, key)
		if !known {
			return nil, invalid("One or more filter arguments are invalid: %q.", key)
		}
		wanted := map[cell]bool{}
		for _, text := range query[key] {
			value, err := parseCell(fieldOf(shape, name).Type(), text)
			if err != nil {
				return nil, invalid("%s: %q is not a value of this attribute", key, text)
			}
			wanted[value] = true
		}
		filters = append(filters, func(row reflect.Value) bool { return wanted[cellOf(fieldOf(row, name))] })
	}
	return func(row reflect.Value) bool {
		return !slices.ContainsFunc(filters, func(passes filter) bool { return !passes(row) })
	}, nil
}

func tagFilter(key string, tags []string) filter {
	return func(row reflect.Value) bool {
		own := fieldOf(row, "tags").Interface().([]string)
		matches := !slices.ContainsFunc(tags, func(tag string) bool { return !slices.Contains(own, tag) })
		if strings.HasSuffix(key, "-any") {
			matches = slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(own, tag) })
		}
		return matches != strings.HasPrefix(key, "not-")
	}
}

func parseOrder(query url.Values, shape reflect.Value) (order, error) {
	terms := commaLists(query["sort"])
	if directions := commaLists(query["sort_dir"]); len(terms) == 0 {
		if terms = commaLists(query["sort_key"]); len(directions) > len(terms) {
			return nil, invalid("sort_dir: has more values than sort_key")
		}
		for i, direction := range directions {
			terms[i] += ":" + direction
		}
	}
	if fieldOf(shape, "created_at").IsValid() {
		terms = append(terms, "created_at")
	}

	var names []string
	signs := map[string]int{}
	for _, term := range append(terms, identifier(shape)) {
		key, direction, _ := strings.Cut(term, ":")
		name, known := column(shape, key)
		sign := map[string]int{"": 1, "asc": 1, "desc": -1}[strings.ToLower(direction)]
		switch {
		case !known:
			return nil, invalid("Supplied sort key %q is not valid.", key)
		case sign == 0:
			return nil, invalid("Supplied sort direction %q is not valid.", direction)
		case signs[name] == 0:
			names, signs[name] = append(names, name), sign
		}
	}
	return func(a, b reflect.Value) int {
		for _, name := range names {
			x, y := cellOf(fieldOf(a, name)), cellOf(fieldOf(b, name))
			if side := cmp.Or(strings.Compare(x.text, y.text), cmp.Compare(x.number, y.number)); side != 0 {
				return side * signs[name]
			}
		}
		return 0
	}, nil
}
