package cloud

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/secret"
)

func testRoles(t *testing.T, plain *trial) {
	advanced := plain.try(t, "[plumbline]\nroles = advanced")
	describe := func(c tenant.Caller) string {
		var may []string
		for i, allowed := range []bool{c.MayRead(c.Project), c.MayWrite(c.Project), c.MayRead("x"), c.MayWrite("x"), c.MayWriteQuota(), c.IsAdmin()} {
			if allowed {
				may = append(may, []string{"read", "write", "read-all", "write-all", "quotas", "admin"}[i])
			}
		}
		return strings.Join(may, " ")
	}
	const all = "read write read-all write-all quotas admin"
	for role, want := range map[string][2]string{
		"reader": {"read", ""}, "member": {"read write", ""}, "admin": {all, all}, "other": {"", ""},
		"load-balancer_observer": {"", "read"}, "load-balancer_member": {"", "read write"}, "load-balancer_global_observer": {"", "read read-all"},
		"load-balancer_quota_admin": {"", "quotas"}, "load-balancer_admin": {"", all},
	} {
		u := plain.addUser(t, "has-"+role, "a", role)
		if got := [2]string{describe(plain.as(u)), describe(advanced.as(u))}; got != want || plain.as(u).Project != u.ProjectID {
			t.Errorf("%s may %q in %s, want %q in %s", role, got, plain.as(u).Project, want, u.ProjectID)
		}
	}
}

func testTokens(t *testing.T, c *trial) {
	authenticate := func(token string) error {
		_, err := c.Authenticator.Authenticate(t.Context(), secret.New(token))
		if err != nil && token != "" && strings.Contains(err.Error(), token) {
			t.Errorf("the error holds the token: %v", err)
		}
		return err
	}
	for _, token := range []string{"", "gAAAAwrong", "a b", "a\r\nX-Roles: admin", strings.Repeat("a", maxTokenLength+1)} {
		fails(t, fmt.Sprintf("the token %.20q", token), authenticate(token), tenant.ErrUnauthenticated)
	}
	now := time.Now()
	c.Authenticator.(*tokens).now = func() time.Time { return now }
	must(t, authenticate(c.alice.Token))

	c.toKeystone.away.Store(true)
	must(t, authenticate(c.alice.Token))
	fails(t, "a new token without Keystone", authenticate(c.bob.Token), tenant.ErrUnavailable)
	now = now.Add(time.Minute)
	fails(t, "a token of a minute ago without Keystone", authenticate(c.alice.Token), tenant.ErrUnavailable)

	c.toKeystone.away.Store(false)
	must(t, authenticate(c.alice.Token))
	now = now.Add(48 * time.Hour)
	fails(t, "an expired token", authenticate(c.alice.Token), tenant.ErrUnauthenticated)
}

func TestKeystonesRarerAnswers(t *testing.T) {
	const admin = `"user": {"id": "u"}, "roles": [{"name": "admin"}], "expires_at": "2999-01-01T00:00:00.000000Z"`
	for name, test := range map[string]struct {
		status int
		body   string
		sort   tenant.Failure
		rights tenant.Right
	}{
		"system scope":          {status: 200, body: `{"token": {"system": {"all": true}, ` + admin + `}}`, rights: tenant.Administer},
		"domain scope":          {status: 200, body: `{"token": {"domain": {"id": "d"}, ` + admin + `}}`},
		"our token is refused":  {status: 401, sort: tenant.ErrUnavailable},
		"our account is denied": {status: 403, sort: tenant.ErrUnavailable},
		"not Keystone":          {status: 200, body: `{}`, sort: tenant.ErrUnavailable},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		}))
		t.Cleanup(server.Close)
		w := newStandIn(t)
		w.keystone = server.URL
		caller, err := w.try(t, "").Authenticator.Authenticate(t.Context(), secret.New("token"))
		if test.sort != "" {
			fails(t, name, err, test.sort)
		} else if err != nil || caller.Rights != test.rights {
			t.Errorf("%s: got the rights %b and %v, want %b", name, caller.Rights, err, test.rights)
		}
	}
}
