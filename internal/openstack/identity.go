package openstack

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/plumbline/plumbline/internal/secret"
)

// Token is what we read of what Keystone says of one.
type Token struct {
	Expires time.Time `json:"expires_at"`
	User    struct{ ID string }
	Project struct{ ID string }
	System  struct{ All bool }
	Roles   []struct{ Name string }
	Catalog []struct {
		Type      string
		Endpoints []struct{ URL string }
	}
}

// Account describes the client's own token. It is zero for a client without one.
func (c *Client) Account(ctx context.Context) (Token, error) {
	var token Token
	provider, _, err := c.connect(ctx)
	if err != nil {
		return token, err
	}
	if result, ok := provider.GetAuthResult().(tokens.CreateResult); ok {
		err = result.ExtractInto(&token)
	}
	return token, err
}

// Identity is Keystone's API.
type Identity struct{ *Client }

// NewIdentity has contacted nothing yet. It asks where it authenticates.
func NewIdentity(c Config) *Identity {
	c.Endpoint = cmp.Or(c.Endpoint, c.AuthURL)
	return &Identity{newClient(c, "identity", "v3")}
}

// Validate asks about another's token. A bad one gives a [Refusal] with the status 404.
func (i *Identity) Validate(ctx context.Context, subject secret.Secret) (Token, error) {
	var answer struct{ Token Token }
	err := i.Do(ctx, Request{
		Method: http.MethodGet, Path: []string{"auth", "tokens"}, Query: url.Values{"nocatalog": {""}},
		headers: map[string]string{"X-Subject-Token": subject.Reveal()}, Answer: &answer,
	})
	return answer.Token, err
}
