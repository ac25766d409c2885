package file

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// value is one use of a YAML node. Values form a tree as they are read, in
// which the model's violations find their places. A nil value is a key that
// was left out: its readers return their defaults.
type value struct {
	doc      *document
	node     *yaml.Node
	key      *yaml.Node // nil for a list item and the root
	parent   *value
	step     string // its name in a model path
	children []*value
	byStep   map[string]*value // index of children, made when they are many

	// scope is what a fault in or under this value invalidates. Faults under
	// no scope make the whole input unusable.
	scope        string
	scopeOfEntry func(name string) string // set on a top-level section

	muted     bool // further faults in or under it would be echoes
	hasFaults bool // in or under it
}

// policyScope stands for the VPNs that use a policy, which find out for themselves.
const policyScope = "policy"

func (v *value) add(step string, key, node *yaml.Node) *value {
	child := &value{doc: v.doc, node: node, key: key, parent: v, step: step}
	v.adopt(child)
	return child
}

func (v *value) adopt(child *value) {
	const scanLimit = 16
	v.children = append(v.children, child)
	if v.byStep != nil {
		v.byStep[child.step] = child
	} else if len(v.children) > scanLimit {
		v.byStep = map[string]*value{}
		for _, each := range v.children {
			v.byStep[each.step] = each
		}
	}
}

// get returns a child that fields, entries or items has read, or nil.
func (v *value) get(step string) *value {
	if v == nil {
		return nil
	}
	if v.byStep != nil {
		return v.byStep[step]
	}
	for _, child := range v.children {
		if child.step == step {
			return child
		}
	}
	return nil
}

// start is where the value's entry begins.
func (v *value) start() *yaml.Node {
	switch {
	case v.key != nil:
		return v.key
	case v.parent != nil && v.parent.node == v.node:
		return v.parent.start()
	}
	return v.node
}

// place is where the value's entry begins, for a message about another one.
func (v *value) place() string {
	return fmt.Sprintf("%s:%d:%d", v.doc.name, v.start().Line, v.start().Column)
}

// field spells the path to the value as the file does.
func (v *value) field() string {
	switch {
	case v.parent == nil:
		return ""
	case v.node == v.parent.node: // one value where a list is due
		return v.parent.field()
	case v.key == nil:
		return v.parent.field() + "[" + v.step + "]"
	case v.doc.mayBeSecret(v.key):
		return v.parent.field()
	}
	name := shorten(v.key.Value)
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		name = strconv.Quote(name)
	}
	return v.parent.field() + "." + name
}
