package cloud

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/secret"
)

const (
	maxSecretSize    = 256 << 10
	maxCachedSecrets = 10000

	inSecrets, inContainers = "secrets", "containers"
)

// secrets reads from Barbican. A reference only gives an id: no request goes to its host.
type secrets struct {
	barbican *openstack.KeyManager
	// known is by reference. Barbican's payloads never change, so none goes stale.
	known *lru.Cache[string, secret.Secret]
	// sharing keeps two requests from rewriting one ACL at once.
	sharing sync.Mutex
}

func newSecrets(barbican *openstack.KeyManager) *secrets {
	known, _ := lru.New[string, secret.Secret](maxCachedSecrets) // It fails only for a size below 1.
	return &secrets{barbican: barbican, known: known}
}

func (s *secrets) Admit(ctx context.Context, caller tenant.Caller, reference string) (secret.Secret, error) {
	_, parts, err := s.fetch(ctx, caller, reference)
	if err != nil {
		return secret.Secret{}, err
	}
	// The cache is passed over, since it does not tell that we could read after a restart.
	content, err := s.refresh(ctx, reference)
	if !errors.Is(err, tenant.ErrInvalid) {
		return content, err
	}
	if err := s.share(ctx, caller, parts); openstack.RefusalOf(err).Status == http.StatusForbidden {
		return secret.Secret{}, tenant.ErrInvalid.Errorf("you may read %s, but not share it with the load balancer service", reference)
	} else if err != nil {
		return secret.Secret{}, unseen(err, caller, reference)
	}
	return s.refresh(ctx, reference)
}

func (s *secrets) Read(ctx context.Context, reference string) (secret.Secret, error) {
	if content, ok := s.known.Get(reference); ok {
		return content, nil
	}
	return s.refresh(ctx, reference)
}

func (s *secrets) refresh(ctx context.Context, reference string) (secret.Secret, error) {
	content, _, err := s.fetch(ctx, tenant.Caller{}, reference)
	if err == nil {
		s.known.Add(reference, content)
	}
	return content, err
}

func (s *secrets) share(ctx context.Context, caller tenant.Caller, parts []openstack.Stored) error {
	account, err := s.barbican.Account(ctx)
	if err != nil {
		return err
	}
	s.sharing.Lock()
	defer s.sharing.Unlock()
	for _, part := range parts {
		if err := s.barbican.Share(ctx, caller.Token, part, account.User.ID); err != nil {
			return err
		}
	}
	return nil
}

// fetch also lists all that it has read. A container gives its parts as one PEM text.
func (s *secrets) fetch(ctx context.Context, caller tenant.Caller, reference string) (secret.Secret, []openstack.Stored, error) {
	var none secret.Secret
	whole, err := s.locate(ctx, reference)
	if err != nil {
		return none, nil, err
	}
	parts := []openstack.Stored{whole}
	if whole.Collection == inContainers {
		if parts, err = s.partsOf(ctx, caller, reference, whole); err != nil {
			return none, nil, err
		}
	}
	var texts []string
	for _, part := range parts {
		if part.Collection != inSecrets {
			continue
		}
		payload, err := s.barbican.Payload(ctx, caller.Token, part.ID, maxSecretSize+1)
		if err != nil {
			return none, nil, unseen(err, caller, "the secret "+reference)
		} else if len(payload.Reveal()) > maxSecretSize {
			return none, nil, tenant.ErrInvalid.Errorf("%s is larger than %d KiB", reference, maxSecretSize>>10)
		}
		texts = append(texts, payload.Reveal())
	}
	return secret.New(strings.Join(texts, "\n")), parts, nil
}

// partsOf lists a certificate container, and then its secrets.
func (s *secrets) partsOf(ctx context.Context, caller tenant.Caller, reference string, container openstack.Stored) ([]openstack.Stored, error) {
	contents, err := s.barbican.Contents(ctx, caller.Token, container.ID)
	switch {
	case err != nil:
		return nil, unseen(err, caller, "the container "+reference)
	case contents["certificate"] == "":
		return nil, tenant.ErrInvalid.Errorf("the container %s has no certificate", reference)
	case contents["private_key_passphrase"] != "":
		return nil, tenant.ErrInvalid.Errorf("the key in the container %s has a passphrase, which is not supported", reference)
	}
	parts := []openstack.Stored{container}
	for _, name := range []string{"certificate", "intermediates", "private_key"} {
		if contents[name] == "" {
			continue
		}
		part, err := s.locate(ctx, contents[name])
		if err != nil {
			return nil, fmt.Errorf("in the container %s: %w", reference, err)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (s *secrets) locate(ctx context.Context, reference string) (openstack.Stored, error) {
	prefixes, err := s.barbican.Prefixes(ctx)
	if err != nil {
		return openstack.Stored{}, tenant.ErrUnavailable.Errorf("%w", err)
	}
	for _, prefix := range prefixes {
		rest, under := strings.CutPrefix(reference, prefix)
		if collection, id, _ := strings.Cut(rest, "/"); under && isUUID(id) && (collection == inSecrets || collection == inContainers) {
			return openstack.Stored{Collection: collection, ID: id}, nil
		}
	}
	return openstack.Stored{}, tenant.ErrInvalid.Errorf("%q is not the reference of a secret or container in this cloud's key manager", reference)
}
