package config

import (
	"fmt"
	"strings"
	"unicode"
)

const maxSyntaxFaults = 10 // of one file

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// assignment is one value as a file spells it.
type assignment struct {
	origin string   // FILE:LINE
	lines  []string // the first, and its continuations
}

// file holds the assignments of each option, in order.
type file map[Key][]*assignment

type parser struct {
	file    file
	section string
	open    *assignment // what an indented line continues
}

// parse never quotes a line in a fault, as any line may hold a password.
func parse(name, text string) (file, []error) {
	p := parser{file: file{}}
	var faults []error
	number := 0
	for line := range strings.Lines(lineEnds.Replace(text)) {
		number++
		if cause := p.take(strings.TrimRightFunc(line, isSpace), name, number); cause != "" {
			if len(faults) == maxSyntaxFaults {
				return nil, append(faults, fmt.Errorf("%s:%d: too many faults; the rest is not read", name, number))
			}
			faults = append(faults, fmt.Errorf("%s:%d: %s", name, number, cause))
		}
	}
	return p.file, faults
}

// take returns what is wrong with the line, if anything.
func (p *parser) take(line, name string, number int) string {
	if strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") {
		if p.open == nil {
			return "the line is indented, but there is no value for it to continue"
		}
		p.open.lines = append(p.open.lines, trim(line))
		return ""
	}
	p.open = nil
	switch {
	case line == "" || line[0] == '#' || line[0] == ';':
		return ""
	case line[0] == '[':
		return p.enter(line)
	}
	split := strings.IndexAny(line, "=:")
	if split < 0 {
		return "expected NAME = VALUE, a [section] or a comment"
	}
	key := Key{p.section, trim(line[:split])}
	switch {
	case key.Name == "":
		return "the option has no name"
	case key.Section == "":
		return "the option comes before any [section]"
	}
	p.open = &assignment{fmt.Sprintf("%s:%d", name, number), []string{unquote(trim(line[split+1:]))}}
	p.file[key] = append(p.file[key], p.open)
	return ""
}

func (p *parser) enter(line string) string {
	name, closed := strings.CutSuffix(line[1:], "]")
	// Even a faulty heading opens a section, or each option below it would be a fault too.
	p.section = line
	switch {
	case !closed:
		return "a section's line must end with ], and takes no comment"
	case name == "":
		return "the section has no name"
	}
	p.section = normalSection(name)
	return ""
}

func normalSection(name string) string {
	if name == DefaultSection {
		return name
	}
	return strings.ToLower(name)
}

func unquote(value string) string {
	if value == "" || value[0] != value[len(value)-1] || (value[0] != '"' && value[0] != '\'') {
		return value
	}
	return strings.TrimSuffix(value[1:], value[:1])
}

func trim(text string) string { return strings.TrimFunc(text, isSpace) }

// isSpace is Python's str.isspace.
func isSpace(r rune) bool { return unicode.IsSpace(r) || ('\x1c' <= r && r <= '\x1f') }
