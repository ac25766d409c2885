package file

import (
	"bytes"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxSearchedSize bounds the text that is parsed repeatedly to place an error.
const maxSearchedSize = 1 << 20

var (
	syntaxErrorPattern = regexp.MustCompile(`^(?s)(?:yaml: )?(?:line (\d+): )?(.*)$`)
	iniSectionPattern  = regexp.MustCompile(`(?m)^\[\w+\]\r?$`)
	secretLinePattern  = regexp.MustCompile(`\b` + secretKeys + `\s*:`)
)

// syntaxFault places the parser's error, and rewrites the one that quotes input.
func (d *document) syntaxFault(err error) *Fault {
	parts := syntaxErrorPattern.FindStringSubmatch(err.Error())
	fault := &Fault{File: d.name, Column: 1, Message: "not valid YAML: " + parts[2]}
	if strings.HasPrefix(parts[2], "unknown anchor") {
		fault.Message = `not valid YAML: "*" begins an alias, but no anchor of that name comes before it`
	}
	fault.Line, _ = strconv.Atoi(parts[1])
	fault.Line = max(fault.Line, 1)
	if len(d.source.text) > maxSearchedSize {
		return fault
	}
	var line []byte
	fault.Line, line = firstFailingLine(d.source.text, err)
	indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	fault.Column += len(indent)
	switch {
	case !utf8.Valid(line):
		fault.Message = "the text is not UTF-8: save the file as UTF-8"
	case bytes.ContainsRune(indent, '\t'):
		fault.Message += "; indent with spaces, not tabs"
	case iniSectionPattern.Match(d.source.text):
		fault.Message += "; it looks like one of OpenStack's files, which go after --config-file"
	case bytes.HasPrefix(line, []byte("```")):
		fault.Message += "; remove the Markdown fence"
	case bytes.Contains(d.source.text, []byte(":\u00a0")):
		fault.Message += "; a colon in the file is followed by a no-break space, not a plain one"
	case secretLinePattern.Match(line):
		fault.Message += "; " + quoteHint
	}
	return fault
}

// firstFailingLine finds the shortest beginning of the text that fails as the
// whole does. The parser itself names the start of the enclosing block, which
// may be far above, or no line at all.
func firstFailingLine(text []byte, failure error) (number int, line []byte) {
	offsets := []int{0}
	for line := range bytes.Lines(text) {
		offsets = append(offsets, offsets[len(offsets)-1]+len(line))
	}
	number = 1 + sort.Search(len(offsets)-2, func(index int) bool {
		_, err := parseYAML(text[:offsets[index+1]])
		return err != nil && err.Error() == failure.Error()
	})
	return number, text[offsets[number-1]:offsets[number]]
}
