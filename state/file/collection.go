package file

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// entries reads a mapping whose keys the user chooses, sorted by key. Null is
// an empty mapping.
func (v *value) entries() []*value {
	if !v.isMapping() {
		return nil
	}
	for key, node := range pairs(v.node) {
		v.addEntry(key.Value, key, node)
	}
	return sortedByStep(v.children)
}

// fields reads a mapping with the given keys, so that get finds them.
func (v *value) fields(known ...string) {
	if !v.isMapping() {
		return
	}
	var strangers []*value
	for key, node := range pairs(v.node) {
		switch {
		case slices.Contains(known, key.Value):
			v.addEntry(key.Value, key, node)
		case v.parent != nil || !strings.HasPrefix(key.Value, "x-"):
			strangers = append(strangers, &value{doc: v.doc, node: node, key: key, parent: v})
		}
	}
	for _, stranger := range strangers {
		v.refuseUnknown(stranger, known)
	}
}

// refuseUnknown reads on as if a misspelt key were right, so that one slip
// is one fault.
func (v *value) refuseUnknown(stranger *value, known []string) {
	word := stranger.key.Value
	meant, found := suggest(word, known)
	// A key with no value, unlike any of ours, is often a value that lost its key.
	if !found && isNull(stranger.node) && (slices.Contains(known, "psk") || slices.Contains(known, "shared_secret")) {
		v.doc.markSecret(stranger.key)
	}
	switch {
	case stranger.key.Kind != yaml.ScalarNode:
		stranger.refuseKey("a key must be text")
	case v.doc.mayBeSecret(stranger.key):
		stranger.refuseKey(`unknown key %s: write "key: value", and quote a value that holds a comma`, hidden)
	default:
		stranger.refuseKey("unknown key %q; %s", word, advise(word, known))
	}
	if found && v.get(meant) == nil {
		stranger.step = meant
		v.adopt(stranger)
	}
}

func (v *value) addEntry(step string, key, node *yaml.Node) {
	entry := &value{doc: v.doc, node: node, key: key, parent: v, step: step}
	if v.scopeOfEntry != nil {
		entry.scope = v.scopeOfEntry(step)
	}
	switch first := v.get(step); {
	case key.Kind != yaml.ScalarNode || (key.Style&yaml.TaggedStyle != 0 && key.Tag != "!!str"):
		entry.refuseKey("a key must be text")
	case first != nil:
		first.refuseRepeat(entry)
	default:
		v.adopt(entry)
	}
}

func (v *value) refuseRepeat(second *value) {
	second.refuseKey("%q is defined twice: here and at %s", v.step, v.place())
	v.hasFaults = true
}

func (v *value) isMapping() bool {
	if v == nil || !v.checkTag() || isNull(v.node) {
		return false
	}
	if v.node.Kind != yaml.MappingNode {
		v.refuseKind("a mapping of keys to values")
	}
	return v.node.Kind == yaml.MappingNode
}

// items reads a list. Null is an empty list, and any other value a list of one.
func (v *value) items() []*value {
	switch {
	case v == nil || isNull(v.node):
		return nil
	case v.node.Kind != yaml.SequenceNode:
		v.add("0", nil, v.node)
	case v.checkTag():
		for index, node := range v.node.Content {
			v.add(strconv.Itoa(index), nil, node)
		}
	}
	return v.children
}

// each reads every value. One that cannot be read keeps its place, at zero.
func each[T any](values []*value, read func(*value) T) []T {
	if len(values) == 0 {
		return nil
	}
	results := make([]T, len(values))
	for index, v := range values {
		results[index] = read(v)
	}
	return results
}

func sortedByStep(values []*value) []*value {
	slices.SortFunc(values, func(a, b *value) int { return strings.Compare(a.step, b.step) })
	return values
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
