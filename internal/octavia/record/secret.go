package record

import (
	"github.com/plumbline/plumbline/internal/certificate"
	"github.com/plumbline/plumbline/internal/secret"
)

// Secret is what a reference names, opened.
type Secret struct {
	content secret.Secret
	bundle  certificate.Bundle
	// notBundle is why it is no key with its chain. It may still be a CA or a CRL.
	notBundle error
}

// OpenSecret can take seconds, at the choice of whoever made the secret. So the result is to be kept.
func OpenSecret(content secret.Secret) Secret {
	bundle, err := certificate.Unpack([]byte(content.Reveal()))
	return Secret{content, bundle, err}
}

// Holds reports whether it was opened from this content.
func (s Secret) Holds(content secret.Secret) bool { return s.content.Equal(content) }
