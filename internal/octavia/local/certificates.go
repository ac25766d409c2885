package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/secret"
)

const maxSecretSize = 1 << 20

// referencePattern is NAME or PROJECT/NAME, neither of which can lead upwards.
var referencePattern = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9_.-]{0,127}/)?[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$`)

// Certificates is a directory whose files' names are references. It implements
// [tenant.Secrets], and has none if it is empty.
type Certificates string

// Admit keeps all but an administrator to their project's subdirectory.
func (dir Certificates) Admit(ctx context.Context, caller tenant.Caller, reference string) (secret.Secret, error) {
	if !caller.IsAdmin() && !strings.HasPrefix(reference, caller.Project+"/") {
		return secret.Secret{}, notFound(reference)
	}
	return dir.Read(ctx, reference)
}

func notFound(reference string) error {
	return tenant.ErrInvalid.Errorf("the certificate file %q was not found", reference)
}

func (dir Certificates) Read(_ context.Context, reference string) (secret.Secret, error) {
	if dir == "" {
		return secret.Secret{}, tenant.ErrInvalid.Errorf("%q cannot be read: this service was started without a directory of certificates", reference)
	} else if !referencePattern.MatchString(reference) {
		return secret.Secret{}, tenant.ErrInvalid.Errorf("%q is not the name of a file in the directory of certificates", reference)
	}
	path := filepath.Join(string(dir), reference)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && !info.Mode().IsRegular() {
		return secret.Secret{}, notFound(reference)
	} else if err == nil && info.Size() > maxSecretSize {
		return secret.Secret{}, tenant.ErrInvalid.Errorf("the certificate file %q is larger than 1 MiB", reference)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return secret.Secret{}, tenant.ErrUnavailable.Errorf("%w", err)
	}
	return secret.New(string(content)), nil
}
