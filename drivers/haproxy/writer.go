package haproxy

import (
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/plumbline/plumbline/internal/secret"
)

// syntax is text in HAProxy's language. A constant is syntax; a string becomes
// it only through [writer.phrase].
type syntax string

// writer collects the files of a configuration, and the first fault in them.
type writer struct {
	object  string // what the next lines stand for, as a user would name it
	lines   []string
	objects []string
	files   map[string]File
	err     error
}

// section begins one, with a heading made as by [writer.phrase].
func (w *writer) section(format syntax, args ...any) {
	if len(w.lines) > 0 {
		w.append("")
	}
	w.append(w.phrase(format, args...))
}

// line adds a directive made as by [writer.phrase].
func (w *writer) line(format syntax, args ...any) { w.append("    " + w.phrase(format, args...)) }

func (w *writer) append(line syntax) {
	w.lines = append(w.lines, string(line))
	w.objects = append(w.objects, w.object)
}

// phrase fills each %s of the format. Whatever a string holds, HAProxy reads it
// as that text, within one word.
func (w *writer) phrase(format syntax, args ...any) syntax {
	words := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case syntax:
			words[i] = arg
		case string:
			words[i] = w.quote(arg)
		case int:
			words[i] = strconv.Itoa(arg)
		case time.Duration:
			words[i] = fmt.Sprintf("%dms", arg.Milliseconds())
		default:
			panic(fmt.Sprintf("a %T has no spelling in a configuration", arg))
		}
	}
	return syntax(fmt.Sprintf(string(format), words...))
}

var plainWord = regexp.MustCompile(`^[\w./:@,+=\[\]-]+$`)

// quote uses single quotes, between which HAProxy interprets nothing.
func (w *writer) quote(text string) string {
	switch {
	case text == "": // it would end the line
		w.fail("a value is empty")
	case strings.ContainsFunc(text, unicode.IsControl):
		w.fail("%q holds a control character", text)
	case plainWord.MatchString(text):
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// literal is text for a place where HAProxy expects a log format.
func literal(text string) string { return strings.ReplaceAll(text, "%", "%%") }

var (
	idPattern    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	tokenPattern = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$") // RFC 9110, 5.6.2
	solidPattern = regexp.MustCompile(`^\S+$`)
)

// sample is a fetch with one argument. No token can end the double quotes.
func (w *writer) sample(fetch syntax, field, argument string) string {
	return string(fetch) + `("` + w.matching(tokenPattern, field, argument) + `")`
}

// id is an ID as part of a name, in which ':' and '/' can then divide.
func (w *writer) id(id string) string { return w.matching(idPattern, "the ID", id) }

func (w *writer) matching(pattern *regexp.Regexp, field, value string) string {
	if !pattern.MatchString(value) {
		w.fail("%s cannot be %q", field, value)
	}
	return value
}

func (w *writer) between(least, most int, field string, value int) int {
	if value < least || value > most {
		w.fail("%s cannot be %d", field, value)
	}
	return value
}

// timeout refuses zero, which to HAProxy means none.
func (w *writer) timeout(field string, value time.Duration) time.Duration {
	if value < time.Millisecond {
		w.fail("%s cannot be %v", field, value)
	}
	return value
}

func (w *writer) endpoint(address netip.Addr, port int) string {
	if !address.IsValid() || address.IsUnspecified() || address.Zone() != "" {
		w.fail("an address cannot be %q", address)
	}
	return netip.AddrPortFrom(address, uint16(w.between(1, 65535, "a port", port))).String()
}

// spell looks up how HAProxy says one of the model's words.
func spell[Word ~string](w *writer, spellings map[Word]syntax, field string, word Word) syntax {
	spelling, ok := spellings[word]
	if !ok {
		w.fail("%s cannot be %q", field, word)
	}
	return spelling
}

// within has the lines and faults up to the call of leave stand for a part of the current object.
func (w *writer) within(kind, id string) (leave func()) {
	outer := w.object
	w.object = strings.TrimPrefix(outer+", "+kind+" "+w.id(id), ", ")
	return func() { w.object = outer }
}

func (w *writer) fail(format string, args ...any) {
	if w.err == nil {
		w.err = blame(w.object, fmt.Sprintf(format, args...))
	}
}

// attach adds a file, and returns its name.
func (w *writer) attach(file File) string {
	if w.files == nil {
		w.files = map[string]File{}
	}
	w.files[file.Name] = file
	return file.Name
}

func (w *writer) attachText(name, content string) string {
	return w.attach(File{Name: name, Content: secret.New(content)})
}

func (w *writer) finish() (Config, error) {
	if w.err != nil {
		return Config{}, w.err
	}
	w.attachText(configFile, strings.Join(w.lines, "\n")+"\n")
	byName := func(a, b File) int { return strings.Compare(a.Name, b.Name) }
	return Config{Files: slices.SortedFunc(maps.Values(w.files), byName), objects: w.objects}, nil
}
