package iptables

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxRule is well within the buffer of iptables-restore, which reads the rest
// of a longer line as another one.
const maxRule = 4096

// words splits a rule as iptables-restore does, and reports whether its
// quotes are closed.
func words(text string) (all []string, closed bool) {
	var word []byte
	quoted, escaped := false, false
	for _, b := range []byte(text) {
		switch {
		case escaped:
			word, escaped = append(word, b), false
		case quoted && b == '\\':
			escaped = true
		case !quoted && b == '"':
			quoted = true
		case quoted && b == '"', !quoted && b == ' ' && len(word) > 0:
			all, word, quoted = append(all, string(word)), word[:0], false
		case quoted || b != ' ':
			word = append(word, b)
		}
	}
	if len(word) > 0 {
		all = append(all, string(word))
	}
	return all, !quoted
}

// quote writes a word as iptables-save writes a comment with punctuation.
func quote(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `'`, `\'`).Replace(word) + `"`
}

// checkRule makes sure that text stays on its line and in its table, and runs
// no program. Whether it is exactly one rule is for a trial to show.
func checkRule(text string) error {
	if len(text) > maxRule {
		return fmt.Errorf("it is longer than %d bytes", maxRule)
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return errors.New("it has a line break or another control character")
	}
	all, closed := words(text)
	if !closed {
		return errors.New("a quote is not closed")
	}
	if len(all) == 0 {
		return errors.New("it is empty")
	}
	if i := slices.IndexFunc(all, isProgramOption); i >= 0 {
		return fmt.Errorf("%q is an option of the iptables command, not a part of a rule", all[i])
	}
	return nil
}

var (
	shortOption = regexp.MustCompile(`^-[A-Za-z46]`)
	ruleOption  = regexp.MustCompile(`^-([sdiopmjg]|f$)`)
)

// isProgramOption allows for abbreviated long options and for bundled short
// ones. Quotes do not make an option a value, so they are no excuse.
func isProgramOption(word string) bool {
	if name, _, _ := strings.Cut(word, "="); len(name) > len("--") {
		for _, option := range []string{"--table", "--modprobe"} {
			if strings.HasPrefix(option, name) {
				return true
			}
		}
	}
	return shortOption.MatchString(word) && !ruleOption.MatchString(word)
}

// arguments returns what follows each occurrence of the options in a saved
// rule. A comment that reads "-j" adds a false one, and hides no true one.
func arguments(text string, options ...string) []string {
	all, _ := words(text)
	var found []string
	for i := 1; i < len(all); i++ {
		if slices.Contains(options, all[i-1]) {
			found = append(found, all[i])
		}
	}
	return found
}

func targets(text string) []string { return arguments(text, "-j", "-g") }
