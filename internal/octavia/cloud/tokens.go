package cloud

import (
	"context"
	"crypto/sha256"
	"net/http"
	"regexp"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/secret"
)

const (
	maxCachedTokens = 10000
	maxTokenLength  = 8192
)

var (
	errBadToken = tenant.ErrUnauthenticated.Errorf("the token is missing, invalid or expired")
	// tokenText has the characters of Fernet and JWS tokens.
	tokenText = regexp.MustCompile(`^[\w.=%+/-]+$`)
)

// roleScheme gives the rights of each role.
type roleScheme map[string]tenant.Right

// roleSchemes are Octavia's default policy, and its advanced-rbac-policy.yaml.
var roleSchemes = map[string]roleScheme{
	"default": {"reader": tenant.Read, "member": tenant.Read | tenant.Write, "admin": tenant.Administer},
	"advanced": {
		"load-balancer_observer": tenant.Read, "load-balancer_member": tenant.Read | tenant.Write,
		"load-balancer_global_observer": tenant.ReadAll, "load-balancer_quota_admin": tenant.ManageQuotas,
		"load-balancer_admin": tenant.Administer, "admin": tenant.Administer,
	},
}

// tokens asks Keystone, and remembers a good answer briefly.
type tokens struct {
	keystone *openstack.Identity
	roles    roleScheme
	life     time.Duration
	now      func() time.Time
	known    *lru.Cache[[sha256.Size]byte, verdict]
}

// verdict is a caller without its token.
type verdict struct {
	caller tenant.Caller
	until  time.Time
}

func newTokens(keystone *openstack.Identity, roles roleScheme, life time.Duration) *tokens {
	known, _ := lru.New[[sha256.Size]byte, verdict](maxCachedTokens) // It fails only for a size below 1.
	return &tokens{keystone, roles, life, time.Now, known}
}

func (t *tokens) Authenticate(ctx context.Context, token secret.Secret) (tenant.Caller, error) {
	if text := token.Reveal(); len(text) > maxTokenLength || !tokenText.MatchString(text) {
		return tenant.Caller{}, errBadToken
	}
	key := sha256.Sum256([]byte(token.Reveal()))
	v, _ := t.known.Get(key)
	if !t.now().Before(v.until) {
		var err error
		if v, err = t.validate(ctx, token); err != nil {
			return tenant.Caller{}, err
		}
		t.known.Add(key, v)
	}
	v.caller.Token = token
	return v.caller, nil
}

func (t *tokens) validate(ctx context.Context, token secret.Secret) (verdict, error) {
	until := t.now().Add(t.life)
	answer, err := t.keystone.Validate(ctx, token)
	switch {
	case openstack.RefusalOf(err).Status == http.StatusNotFound:
		return verdict{}, errBadToken
	case err != nil: // A 401 or 403 is about our own account.
		return verdict{}, tenant.ErrUnavailable.Errorf("%w", err)
	case answer.User.ID == "" || answer.Expires.IsZero():
		return verdict{}, tenant.ErrUnavailable.Errorf("the answer of %s describes no token", t.keystone)
	case !t.now().Before(answer.Expires):
		return verdict{}, errBadToken
	case answer.Expires.Before(until):
		until = answer.Expires
	}
	caller := tenant.Caller{User: answer.User.ID, Project: answer.Project.ID}
	if caller.Project != "" || answer.System.All { // A domain's administrator is not the cloud's.
		for _, role := range answer.Roles {
			caller.Rights |= t.roles[strings.ToLower(role.Name)]
		}
	}
	return verdict{caller, until}, nil
}
