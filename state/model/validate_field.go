package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// This file holds the checks of single values. The result of one is whether its value is sound.

// maxText is Octavia's limit for a string.
const maxText = 255

var tokenPattern = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$") // RFC 9110, section 5.6.2

func (f *field) refuseIf(broken bool, format string, args ...any) (sound bool) {
	if broken {
		f.refuse(format, args...)
	}
	return !broken
}

func checkOneOf[T comparable](f *field, value T, known []T) bool {
	return f.refuseIf(!slices.Contains(known, value), "%q is not one of: %s", fmt.Sprint(value), listed(known))
}

func listed[T any](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return strings.Join(words, ", ")
}

func checkRange(f *field, value, least, most int) bool {
	return f.refuseIf(value < least || value > most, "%d is out of range: give %d to %d", value, least, most)
}

func checkProtocolPort(f *field, port int) bool { return checkRange(f, port, 1, 65535) }

func checkCount(f *field, count, limit int) bool {
	return f.refuseIf(count > limit, "has %d entries; at most %d are allowed", count, limit)
}

// checkDuration takes a unit of a second or a millisecond.
func checkDuration(f *field, d, least, most, unit time.Duration) bool {
	return f.refuseIf(d < least || d > most, "%s is out of range: give %s to %s", d, least, most) &&
		f.refuseIf(d%unit != 0, "%s is not a multiple of %s", d, unit)
}

// checkText allows what can stand on one line of a configuration.
func checkText(f *field, text string, limit int) bool {
	length := utf8.RuneCountInString(text)
	return f.refuseIf(text == "", "is required, and cannot be empty") &&
		f.refuseIf(!utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl), "%q holds a control character, or is not UTF-8", text) &&
		f.refuseIf(length > limit, "has %d characters; at most %d are allowed", length, limit)
}

func checkToken(f *field, text string) {
	if checkText(f, text, maxText) && !tokenPattern.MatchString(text) {
		f.refuse("%q is not a name that HTTP allows: it takes no spaces, quotes or separators", text)
	}
}

// checkURLText allows a URL or a part of one.
func checkURLText(f *field, text string, limit int) bool {
	stray := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("\"<>\\^`{|}", r) }
	return checkText(f, text, limit) &&
		f.refuseIf(strings.ContainsFunc(text, stray), "%q holds a space or another character that a URL cannot: percent-encode it", text)
}
