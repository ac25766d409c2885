package config

import (
	"net/url"
	"regexp"
)

var percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// PercentDecoded reads a part of a URL in an option as Python does: a % that
// begins no escape stands for itself, and passwords in use rely on that.
func PercentDecoded(text string) string {
	return percentEscape.ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := url.PathUnescape(escape) // The pattern admits no faulty one.
		return decoded
	})
}
