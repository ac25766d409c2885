package tenant

import (
	"context"

	"github.com/plumbline/plumbline/internal/secret"
)

// Secrets holds what references such as default_tls_container_ref name: PKCS#12
// or PEM, for package certificate to unpack. Nothing is needed of it to delete.
type Secrets interface {
	// Admit reads a secret as the caller, and sees to it that Read will succeed.
	// Every reference that a request brings must pass it.
	Admit(ctx context.Context, caller Caller, reference string) (secret.Secret, error)
	// Read reads a secret that was once admitted. It is cheap to repeat.
	Read(ctx context.Context, reference string) (secret.Secret, error)
}
