package record

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var hostNamePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)

// CheckHostName fails for what cannot be a [Host]'s name.
func CheckHostName(name string) error {
	if len(name) > 255 || !hostNamePattern.MatchString(name) {
		return errors.New("a host's name is up to 255 letters, digits and _ . -, and begins with a letter or digit")
	}
	return nil
}

// CheckZone fails for what cannot be a [Host]'s zone.
func CheckZone(zone string) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	if zone == "" || len(zone) > 255 || zone != strings.TrimSpace(zone) || !utf8.ValidString(zone) || strings.ContainsFunc(zone, unprintable) {
		return errors.New("a zone's name is 1 to 255 bytes of printable text, with no space at either end")
	}
	return nil
}
