package file

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// document is one YAML file, with its aliases and merges resolved.
type document struct {
	loader *loader
	name   string
	// directory is what paths are relative to: empty, or ending in a slash. It
	// is not cleaned, because ".." after a symbolic link is not lexical.
	directory string
	source    source
	root      *yaml.Node
	aliased   map[*yaml.Node]bool
	secrets   map[*yaml.Node]bool
}

func (d *document) parse(data []byte) *Fault {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return &Fault{File: d.name, Message: err.Error()}
	}
	d.source = source{text: text}
	roots, err := parseYAML(text)
	switch {
	case err != nil:
		return d.syntaxFault(err)
	case len(roots) == 0:
		return &Fault{File: d.name, Line: 1, Column: 1, Message: `the file is empty: to own nothing, write "version: 1" and "vpns: {}"`}
	case len(roots) > 1:
		return d.faultAt(roots[1], "a second YAML document begins here: use one document, or a directory of files")
	}
	d.root = roots[0]
	return d.resolve()
}

// parseYAML returns the roots of the first two documents that are not empty.
func parseYAML(text []byte) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var roots []*yaml.Node
	for len(roots) < 2 {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(node.Content) == 1 && !isNull(node.Content[0]) {
			roots = append(roots, node.Content[0])
		}
	}
	return roots, nil
}

func (d *document) faultAt(node *yaml.Node, message string) *Fault {
	return &Fault{File: d.name, Line: node.Line, Column: node.Column, Message: message}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func isBlock(node *yaml.Node) bool { return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func isPlain(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Style&^yaml.TaggedStyle == 0
}

// path makes a path that the document names usable from the working directory.
func (d *document) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return d.directory + name
}

// absolutePath is path, for one that later runs use from other directories.
func (d *document) absolutePath(name string) string {
	if absolute, err := filepath.Abs(d.path(name)); err == nil {
		return absolute
	}
	return d.path(name)
}
