package api

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// The limits of one value.
const (
	maxText    = 255
	maxEntries = 5000
	maxTags    = 100
)

var longerText = map[string]int{"tls_ciphers": 2048, "url_path": 2048, "flavor_data": 4096, "availability_zone_data": 4096}

// attributes is a JSON object whose values are yet to be read. It tells what is absent from what is null.
type attributes map[string]json.RawMessage

// envelope reads the request's body, which has one key.
func (c *call) envelope(key string) (attributes, error) {
	data, err := io.ReadAll(c.request.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, "The body is larger than %d MiB.", maxBody>>20)
	} else if err != nil {
		return nil, refuse(http.StatusRequestTimeout, "The body did not arrive whole within %s.", readTime)
	}
	var envelope attributes
	if err := json.Unmarshal(data, &envelope); err != nil || !utf8.Valid(data) {
		return nil, invalid("The body is not a JSON object in UTF-8.")
	}
	if len(envelope) != 1 || !envelope.sets(key) {
		return nil, invalid("The body must have the one key %q.", key)
	}
	return envelope, nil
}

// body returns the one object that the request brings.
func (c *call) body(key string) (given attributes, err error) {
	envelope, err := c.envelope(key)
	if err != nil {
		return nil, err
	}
	err = read(key, envelope[key], reflect.ValueOf(&given).Elem())
	return given, err
}

func isNull(value json.RawMessage) bool { return string(value) == "null" }

func (a attributes) has(name string) bool { return a[name] != nil }

// sets reports whether an attribute is there, and neither null nor empty text.
func (a attributes) sets(name string) bool {
	return a.has(name) && !isNull(a[name]) && string(a[name]) != `""`
}

func (a attributes) require(names ...string) error {
	for _, name := range names {
		if !a.sets(name) {
			return invalid("%s: is required", name)
		}
	}
	return nil
}

// take reads one attribute of text, and returns the others.
func (a attributes) take(name string) (text string, rest attributes, err error) {
	if a.sets(name) {
		err = read(name, a[name], reflect.ValueOf(&text).Elem())
	}
	rest = maps.Clone(a)
	delete(rest, name)
	return text, rest, err
}

// fill writes each attribute to the field with its JSON name, in the first of
// the targets that has one. What is absent stays as it is. What is null gets its
// value in defaults, a struct that also has the attributes that cannot be changed.
func (a attributes) fill(defaults any, targets ...any) error {
	for _, name := range sortedKeys(a) {
		var field reflect.Value
		for _, target := range targets {
			if field = fieldOf(reflect.ValueOf(target).Elem(), name); field.IsValid() {
				break
			}
		}
		switch fallback := fieldOf(reflect.ValueOf(defaults), name); {
		case !field.IsValid() && fallback.IsValid():
			return invalid("%s: cannot be changed", name)
		case !field.IsValid():
			return invalid("%.64q is not an attribute that can be given here", name)
		case isNull(a[name]) && fallback.IsValid():
			field.Set(fallback)
		case isNull(a[name]):
			field.SetZero()
		default:
			if err := read(name, a[name], field); err != nil {
				return err
			}
		}
	}
	return nil
}

// read replaces a field's value. Like Octavia it takes numbers and truth values in quotes, as its clients send some.
func read(name string, value json.RawMessage, field reflect.Value) error {
	field.SetZero()
	var text string
	quoted := value[0] == '"' && json.Unmarshal(value, &text) == nil
	wrong := func(expected string) error { return invalid("%s: %.80s is not %s", name, value, expected) }
	if !quoted {
		text = string(value)
	}

	if parsed, is := field.Addr().Interface().(encoding.TextUnmarshaler); is {
		return readAddress(parsed, text, quoted, wrong)
	}
	switch field.Kind() {
	case reflect.String:
		if !quoted {
			return wrong("text")
		}
		field.SetString(text)
		return checkText(name, text)
	case reflect.Bool:
		truth, err := parseBool(text)
		if err != nil {
			return wrong("true or false")
		}
		field.SetBool(truth)
	case reflect.Int, reflect.Int32:
		number, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return wrong("a whole number of 32 bits")
		}
		field.SetInt(number)
	case reflect.Float64:
		if json.Unmarshal([]byte(text), field.Addr().Interface()) != nil {
			return wrong("a number")
		}
	case reflect.Pointer:
		if text != "" {
			field.Set(reflect.New(field.Type().Elem()))
			return read(name, value, field.Elem())
		}
	case reflect.Map:
		if value[0] != '{' || json.Unmarshal(value, field.Addr().Interface()) != nil {
			return wrong("an object of the right sort")
		}
	case reflect.Struct:
		var given attributes
		if err := read(name, value, reflect.ValueOf(&given).Elem()); err != nil {
			return err
		}
		return within(name, given.fill(struct{}{}, field.Addr().Interface()))
	case reflect.Slice:
		var entries []json.RawMessage
		if value[0] != '[' || json.Unmarshal(value, &entries) != nil {
			return wrong("a list")
		}
		return readList(name, entries, field)
	default:
		return fmt.Errorf("no attribute can be read into a %s", field.Type())
	}
	return nil
}

func readAddress(target encoding.TextUnmarshaler, text string, quoted bool, wrong func(string) error) error {
	prefix, isPrefix := target.(*netip.Prefix)
	if !isPrefix {
		if !quoted || strings.Contains(text, "%") || target.UnmarshalText([]byte(text)) != nil {
			return wrong("an IP address")
		}
		return nil
	}
	if addr, err := netip.ParseAddr(text); err == nil {
		text += "/" + strconv.Itoa(addr.BitLen())
	}
	parsed, err := netip.ParsePrefix(text)
	if err != nil {
		return wrong("a network such as 192.0.2.0/24")
	}
	*prefix = parsed.Masked()
	return nil
}

func readList(name string, entries []json.RawMessage, field reflect.Value) error {
	limit := maxEntries
	if name == "tags" {
		limit = maxTags
	}
	if len(entries) > limit {
		return invalid("%s: has %d entries; at most %d are allowed", name, len(entries), limit)
	}
	field.Set(reflect.MakeSlice(field.Type(), len(entries), len(entries)))
	for index, entry := range entries {
		if err := read(name, entry, field.Index(index)); err != nil {
			return err
		}
	}
	return nil
}

func checkText(name, text string) error {
	prose := name == "description" || name == "flavor_data"
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && (!prose || !unicode.IsSpace(r)) }) {
		return invalid("%s: %.80q holds a control character", name, text)
	}
	if length, limit := utf8.RuneCountInString(text), cmp.Or(longerText[name], maxText); length > limit {
		return invalid("%s: has %d characters; at most %d are allowed", name, length, limit)
	}
	return nil
}

func parseBool(text string) (bool, error) { return strconv.ParseBool(strings.ToLower(text)) }

// within says where in a request an error is. It passes nil.
func within(place string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s.%w", place, err)
}

var fieldIndices sync.Map // for each struct type, a map from names to indices

// fieldOf finds a struct's field by its JSON name, or by the name under which it is only filtered and sorted.
func fieldOf(object reflect.Value, name string) reflect.Value {
	cached, known := fieldIndices.Load(object.Type())
	if !known {
		indices := map[string][]int{}
		for _, field := range reflect.VisibleFields(object.Type()) {
			if name, _, _ := strings.Cut(cmp.Or(field.Tag.Get("filter"), field.Tag.Get("json")), ","); name != "" {
				indices[name] = field.Index
			}
		}
		cached, _ = fieldIndices.LoadOrStore(object.Type(), indices)
	}
	if index := cached.(map[string][]int)[name]; index != nil {
		return object.FieldByIndex(index)
	}
	return reflect.Value{}
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }
