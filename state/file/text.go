package file

import (
	"bytes"

	"gopkg.in/yaml.v3"
)

// source finds what was written at a node, for what the YAML parser drops.
type source struct {
	text       []byte
	runes      []rune // indexed on first use
	lineStarts []int
}

// at returns up to limit characters, beginning with the node's anchor or tag.
func (s *source) at(node *yaml.Node, limit int) string {
	if s.lineStarts == nil {
		s.index()
	}
	if node.Line < 1 || node.Line > len(s.lineStarts) {
		return ""
	}
	start := min(s.lineStarts[node.Line-1]+node.Column-1, len(s.runes))
	return string(s.runes[start:min(start+limit, len(s.runes))])
}

// index counts lines and columns as the YAML parser does.
func (s *source) index() {
	s.runes, s.lineStarts = bytes.Runes(s.text), []int{0}
	for offset, r := range s.runes {
		switch r {
		case '\r':
			if offset+1 == len(s.runes) || s.runes[offset+1] != '\n' {
				s.lineStarts = append(s.lineStarts, offset+1)
			}
		case '\n', '\u0085', '\u2028', '\u2029':
			s.lineStarts = append(s.lineStarts, offset+1)
		}
	}
}
