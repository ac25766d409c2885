// Package secret keeps keys and passwords out of logs, plans and errors.
package secret

import (
	"crypto/subtle"
	"fmt"
	"io"
)

const redacted = "(secret)"

// Secret is text that prints and marshals as "(secret)". It holds a pointer,
// because fmt shows the value of an unexported field without asking its type.
type Secret struct{ text *string }

// New wraps text.
func New(text string) Secret { return Secret{&text} }

// Reveal returns the text, for the one place that has to hand it over.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

// Equal compares in constant time.
func (s Secret) Equal(other Secret) bool {
	return subtle.ConstantTimeCompare([]byte(s.Reveal()), []byte(other.Reveal())) == 1
}

// Format redacts under every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// MarshalText redacts in JSON, YAML and slog.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }

// UnmarshalText lets a decoder put a secret straight where it is safe.
func (s *Secret) UnmarshalText(text []byte) error {
	*s = New(string(text))
	return nil
}
