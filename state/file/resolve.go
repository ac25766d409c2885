package file

import (
	"bytes"
	"fmt"
	"iter"

	"gopkg.in/yaml.v3"
)

const (
	maxDepth        = 32
	maxExpandedSize = 32 << 20 // of all files with aliases expanded
	nodeOverhead    = 16       // what each key and value adds to it, beside its text
)

// resolver replaces aliases with their targets and merges with their keys, in
// place. Each node is visited once, so a bomb is measured without going off.
type resolver struct {
	*document
	anchorSizes map[*yaml.Node]int // of the anchored nodes that are complete
	hasTags     bool
}

func (d *document) resolve() *Fault {
	d.aliased, d.secrets = map[*yaml.Node]bool{}, map[*yaml.Node]bool{}
	r := resolver{d, map[*yaml.Node]int{}, bytes.ContainsRune(d.source.text, '!')}
	return r.visit(d.root, 1)
}

func (r resolver) visit(node *yaml.Node, depth int) *Fault {
	if depth > maxDepth {
		return r.faultAt(node, fmt.Sprintf("the file nests more than %d levels deep", maxDepth))
	}
	before := r.loader.expansion
	fault := r.spend(node, nodeOverhead+len(node.Value))
	for index := 0; index < len(node.Content) && fault == nil; index++ {
		if child := node.Content[index]; child.Kind == yaml.AliasNode {
			node.Content[index], fault = child.Alias, r.follow(child)
		} else {
			fault = r.visit(child, depth+1)
		}
	}
	if fault != nil {
		return fault
	}
	if node.Anchor != "" {
		r.anchorSizes[node] = before - r.loader.expansion
	}
	if node.Kind == yaml.MappingNode {
		r.markSecrets(node)
		return r.merge(node)
	}
	// The parser drops a lone "!", which would invert an iptables rule.
	if r.hasTags && isPlain(node) && node.Style == 0 && r.source.at(node, 1) == "!" {
		node.Tag, node.Style = "!", yaml.TaggedStyle
	}
	return nil
}

func (r resolver) follow(alias *yaml.Node) *Fault {
	size, complete := r.anchorSizes[alias.Alias]
	if !complete {
		return r.faultAt(alias, "this alias refers to a value that contains it")
	}
	r.aliased[alias.Alias] = true
	return r.spend(alias, size)
}

func (r resolver) spend(node *yaml.Node, size int) *Fault {
	if size > r.loader.expansion {
		return r.faultAt(node, fmt.Sprintf("the input is larger than %d MiB with its aliases expanded", maxExpandedSize>>20))
	}
	r.loader.expansion -= size
	return nil
}

// merge applies "<<": the mapping's own keys win, then the earliest source's.
// A key repeated within one source stays repeated, to be refused later.
func (r resolver) merge(mapping *yaml.Node) *Fault {
	var sources []*yaml.Node
	own := mapping.Content[:0]
	for key, value := range pairs(mapping) {
		switch {
		case key.Tag != "!!merge":
			own = append(own, key, value)
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, value)
		}
	}
	mapping.Content = own
	if len(sources) == 0 {
		return nil
	}
	givenBy := map[string]int{}
	for key := range pairs(mapping) {
		givenBy[key.Value] = -1
	}
	for index, source := range sources {
		if source.Kind != yaml.MappingNode {
			return r.faultAt(mapping, `"<<" takes a mapping or a list of mappings`)
		}
		for key, value := range pairs(source) {
			if giver, given := givenBy[key.Value]; !given || giver == index {
				givenBy[key.Value] = index
				mapping.Content = append(mapping.Content, key, value)
			}
		}
	}
	return nil
}

// pairs yields a mapping's keys and values.
func pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	content := mapping.Content
	return func(yield func(key, value *yaml.Node) bool) {
		for index := 0; index+1 < len(content); index += 2 {
			if !yield(content[index], content[index+1]) {
				return
			}
		}
	}
}
