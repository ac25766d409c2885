package cloud

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	labcloud "github.com/plumbline/plumbline/internal/lab/cloud"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/secret"
)

// store returns the reference of a new secret or container.
func (c *trial) store(u user, kind string, attributes doc) string {
	c.t.Helper()
	var answer map[string]string
	must(c.t, labcloud.Call(u.Token, http.MethodPost, c.barbican+"/v1/"+kind+"s", attributes, &answer))
	return answer[kind+"_ref"]
}

func (c *trial) holds(want string) func(secret.Secret, error) {
	return func(got secret.Secret, err error) {
		c.t.Helper()
		if err != nil || got.Reveal() != want {
			c.t.Fatalf("got %q and %v, want %q", got.Reveal(), err, want)
		}
	}
}

func testSecrets(t *testing.T, c *trial) {
	const bundle = "\x30\x82\x00\xff bundle"
	ctx := t.Context()
	reference := c.store(c.alice, "secret", doc{
		"payload": base64.StdEncoding.EncodeToString([]byte(bundle)), "payload_content_type": "application/octet-stream", "payload_content_encoding": "base64",
	})
	must(t, labcloud.Call(c.alice.Token, http.MethodPut, reference+"/acl", doc{"read": doc{"users": []string{"friend"}, "project-access": false}}, nil))
	c.holds(bundle)(c.Secrets.Admit(ctx, c.as(c.alice), reference))

	var acl struct {
		Read struct {
			Users  []string
			Access bool `json:"project-access"`
		}
	}
	if must(t, labcloud.Call(c.alice.Token, http.MethodGet, reference+"/acl", nil, &acl)); len(acl.Read.Users) != 2 || acl.Read.Access {
		t.Errorf("the ACL is %+v, want it as it was but for the service's user", acl)
	}
	_, err := c.Secrets.Admit(ctx, c.as(c.bob), reference)
	fails(t, "another project's secret, which we know", err, tenant.ErrInvalid)

	elsewhere, id := newRelay(t, c.barbican), reference[strings.LastIndex(reference, "/")+1:]
	calls := c.toBarbican.calls.Load()
	for _, bad := range []string{"", id, elsewhere.url + "/v1/secrets/" + id, reference + "/acl", reference + "?a", c.barbican + "/v1/orders/" + id, c.barbican + "/v1/secrets/.."} {
		_, err := c.Secrets.Admit(ctx, c.as(c.alice), bad)
		fails(t, bad, err, tenant.ErrInvalid)
	}
	if elsewhere.calls.Load() > 0 || c.toBarbican.calls.Load() > calls {
		t.Error("a bad reference was asked for")
	}

	c.toBarbican.away.Store(true)
	c.holds(bundle)(c.Secrets.Read(ctx, reference))
	_, err = c.Secrets.Admit(ctx, c.as(c.alice), reference)
	fails(t, "admitting without Barbican", err, tenant.ErrUnavailable)

	restarted := c.try(t, "")
	restarted.toBarbican.away.Store(true)
	_, err = restarted.Secrets.Read(ctx, reference)
	fails(t, "the first reading without Barbican", err, tenant.ErrUnavailable)
	restarted.toBarbican.away.Store(false)
	c.holds(bundle)(restarted.Secrets.Read(ctx, reference))

	must(t, labcloud.Call(c.alice.Token, http.MethodDelete, reference, nil, nil))
	_, err = restarted.Secrets.Admit(ctx, c.as(c.alice), reference)
	fails(t, "a deleted secret", err, tenant.ErrInvalid)
}

func testContainers(t *testing.T, c *trial) {
	container := func(names ...string) string {
		var parts []doc
		for _, name := range names {
			parts = append(parts, doc{"name": name, "secret_ref": c.store(c.alice, "secret", doc{"payload": name, "payload_content_type": "text/plain"})})
		}
		return c.store(c.alice, "container", doc{"type": "certificate", "secret_refs": parts})
	}
	reference := container("private_key", "certificate", "intermediates")
	c.holds("certificate\nintermediates\nprivate_key")(c.Secrets.Admit(t.Context(), c.as(c.alice), reference))
	_, err := c.Secrets.Admit(t.Context(), c.as(c.bob), reference)
	fails(t, "another project's container", err, tenant.ErrInvalid)
	_, err = c.Secrets.Admit(t.Context(), c.as(c.alice), container("certificate", "private_key", "private_key_passphrase"))
	fails(t, "a passphrase", err, tenant.ErrInvalid)
}
