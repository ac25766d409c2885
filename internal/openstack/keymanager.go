package openstack

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/secret"
)

// KeyManager is Barbican's API. Its calls are made as a user, or with an empty token as the client.
type KeyManager struct{ *Client }

// NewKeyManager has contacted nothing yet.
func NewKeyManager(c Config) *KeyManager { return &KeyManager{newClient(c, "key-manager", "v1")} }

// Stored is a secret or a container.
type Stored struct{ Collection, ID string }

// Prefixes lists how this Barbican's references may begin, each ending in "/v1/":
// with the endpoint that is called, or with another that the catalogue has for it.
func (k *KeyManager) Prefixes(ctx context.Context) ([]string, error) {
	_, base, err := k.connect(ctx)
	if err != nil {
		return nil, err
	}
	account, err := k.Account(ctx)
	prefixes := []string{base}
	for _, service := range account.Catalog {
		for _, endpoint := range service.Endpoints {
			if service.Type == k.service {
				prefixes = append(prefixes, k.versioned(endpoint.URL))
			}
		}
	}
	return prefixes, err
}

// Payload returns the first bytes of a secret, up to the limit.
func (k *KeyManager) Payload(ctx context.Context, as secret.Secret, id string, limit int64) (secret.Secret, error) {
	answer, err := k.send(ctx, Request{
		Method: http.MethodGet, Path: []string{"secrets", id, "payload"}, As: as,
		headers: map[string]string{"Accept": "application/octet-stream"}, raw: true,
	})
	if err != nil {
		return secret.Secret{}, err
	}
	defer answer.Body.Close()
	var payload strings.Builder
	_, err = io.Copy(&payload, io.LimitReader(answer.Body, limit))
	return secret.New(payload.String()), err
}

// Contents gives the reference of each secret in a container, by its name there.
func (k *KeyManager) Contents(ctx context.Context, as secret.Secret, id string) (map[string]string, error) {
	var container struct {
		Secrets []struct {
			Name      string
			Reference string `json:"secret_ref"`
		} `json:"secret_refs"`
	}
	err := k.Do(ctx, Request{Method: http.MethodGet, Path: []string{"containers", id}, As: as, Answer: &container})
	contents := map[string]string{}
	for _, s := range container.Secrets {
		contents[s.Name] = s.Reference
	}
	return contents, err
}

// Share lets a user read something, besides those who can.
func (k *KeyManager) Share(ctx context.Context, as secret.Secret, what Stored, user string) error {
	var acl struct {
		Read struct {
			Users         []string `json:"users"`
			ProjectAccess *bool    `json:"project-access,omitempty"`
		} `json:"read"`
	}
	path := []string{what.Collection, what.ID, "acl"}
	if err := k.Do(ctx, Request{Method: http.MethodGet, Path: path, As: as, Answer: &acl}); err != nil || slices.Contains(acl.Read.Users, user) {
		return err
	}
	acl.Read.Users = append(acl.Read.Users, user)
	return k.Do(ctx, Request{Method: http.MethodPut, Path: path, As: as, Body: acl})
}
