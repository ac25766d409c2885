package cloud

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// The services that [NewWithKeystone] adds.
const (
	Keystone Service = "keystone"
	Barbican Service = "barbican"
)

const (
	keystoneURL = "http://" + Controller + ":5000/v3"
	// BarbicanURL is the key manager's endpoint.
	BarbicanURL = "http://" + Controller + ":9311"
	// LoadBalancerURL is the catalogue's, and where the first host would serve it.
	LoadBalancerURL = "http://198.51.100.2:9876"

	password = "lab-password"
)

// ServiceAccount is the options of the account that all services share.
const ServiceAccount = `auth_type = password
auth_url = ` + keystoneURL + `
username = service
password = ` + password + `
project_name = service
user_domain_id = default
project_domain_id = default
`

const keystoneSettings = `[DEFAULT]
log_file =
log_dir =
[database]
connection = sqlite:////var/lib/keystone/lab.sqlite
[identity]
password_hash_rounds = 4
[token]
expiration = 86400
`

const barbicanSettings = `[DEFAULT]
host_href = ` + BarbicanURL + `
[database]
connection = sqlite:////var/lib/barbican/lab.sqlite
[oslo_policy]
enforce_new_defaults = true
[simple_crypto_plugin]
kek = bGFiLWxhYi1sYWItbGFiLWxhYi1sYWItbGFiLWxhYiE=
[keystone_authtoken]
` + ServiceAccount

// With no agent to talk to, the server needs no broker.
const keystoneServerSettings = `[DEFAULT]
auth_strategy = keystone
service_plugins = ovn-router
transport_url = fake:/
[keystone_authtoken]
` + ServiceAccount

// User is a name in Keystone, and the project that it works in.
type User struct{ Name, Project, ProjectID, Token string }

// IsolateWithKeystone is [Isolate] for a test that calls [NewWithKeystone].
func IsolateWithKeystone(t *testing.T) bool {
	t.Helper()
	return lab.Isolate(t, debian13+"/usr/bin/keystone-manage", "chroot", "ip", "ethtool", "ping", "haproxy", "keepalived")
}

// NewWithKeystone starts Keystone, Barbican, and a Neutron that demands tokens and has no
// external network. "packaging/fetch-debian13 cloud" fetches them.
func NewWithKeystone(t testing.TB) *Cloud {
	t.Helper()
	c := bootController(t, Classic, serverSettings+keystoneServerSettings)
	c.write(t, chroot+"/etc/keystone/keystone.conf", keystoneSettings)
	c.write(t, chroot+"/etc/barbican/barbican.conf", barbicanSettings)
	c.Start(t, Northbound, Southbound, northd, MariaDB)
	// Keystone reads on one connection while it writes on another.
	c.Sh(t, `for service in keystone barbican; do python3 -m sqlite3 /var/lib/$service/lab.sqlite 'PRAGMA journal_mode=WAL'; done`)
	c.launch(API, Barbican)
	c.Sh(t, fmt.Sprintf(`keystone-manage bootstrap --bootstrap-username service --bootstrap-project-name service --bootstrap-password %s \
		--bootstrap-region-id lab --bootstrap-public-url %s --bootstrap-internal-url %[2]s`, password, keystoneURL))
	c.Start(t, Keystone)
	c.token = c.logIn(t, "service", "service")
	for kind, url := range map[string]string{"network": "http://" + Controller + ":9696", "key-manager": BarbicanURL, "load-balancer": LoadBalancerURL} {
		service := c.register(t, "service", map[string]string{"type": kind, "name": kind})
		c.register(t, "endpoint", map[string]string{"service_id": service, "interface": "public", "url": url, "region_id": "lab"})
	}
	c.token = c.logIn(t, "service", "service") // for a catalogue that has them
	c.Start(t, API, Barbican)
	return c
}

func (c *Cloud) logIn(t testing.TB, user, project string) string {
	t.Helper()
	request := fmt.Sprintf(`{"auth": {"scope": {"project": {"name": %q, "domain": {"id": "default"}}},
		"identity": {"methods": ["password"], "password": {"user": {"name": %q, "domain": {"id": "default"}, "password": %q}}}}}`, project, user, password)
	header, err := call("", http.MethodPost, keystoneURL+"/auth/tokens", json.RawMessage(request), nil)
	must(t, err)
	return header.Get("X-Subject-Token")
}

// register creates something in Keystone, and returns its id.
func (c *Cloud) register(t testing.TB, kind string, attributes map[string]string) string {
	t.Helper()
	var answer map[string]struct{ ID string }
	must(t, Call(c.token, http.MethodPost, keystoneURL+"/"+kind+"s", map[string]any{kind: attributes}, &answer))
	return answer[kind].ID
}

// named finds something in Keystone, or else creates it.
func (c *Cloud) named(t testing.TB, kind, name string) string {
	t.Helper()
	var answer struct{ Projects, Roles []struct{ ID string } }
	must(t, Call(c.token, http.MethodGet, keystoneURL+"/"+kind+"s?name="+name, nil, &answer))
	if found := slices.Concat(answer.Projects, answer.Roles); len(found) > 0 {
		return found[0].ID
	}
	return c.register(t, kind, map[string]string{"name": name})
}

// AddUser creates a user with one role in a project, and those two if need be.
func (c *Cloud) AddUser(t testing.TB, name, project, role string) User {
	t.Helper()
	user, projectID := c.register(t, "user", map[string]string{"name": name, "password": password}), c.named(t, "project", project)
	must(t, Call(c.token, http.MethodPut, keystoneURL+"/projects/"+projectID+"/users/"+user+"/roles/"+c.named(t, "role", role), nil, nil))
	return User{name, project, projectID, c.logIn(t, name, project)}
}

// OpenStack runs the openstack client as a user, and returns its output.
func (c *Cloud) OpenStack(u User, args ...string) (string, error) {
	out, err := c.Run(packaged(append([]string{
		"OS_AUTH_URL=" + keystoneURL, "OS_USERNAME=" + u.Name, "OS_PASSWORD=" + password, "OS_PROJECT_NAME=" + u.Project,
		"OS_USER_DOMAIN_ID=default", "OS_PROJECT_DOMAIN_ID=default", "openstack",
	}, args...)...)...)
	return strings.TrimSpace(out), err
}

// Join starts "plumbline run" as a host of the load balancer API.
func (h *Host) Join(t testing.TB, controller, token string) *Process {
	t.Helper()
	const settings, invitation = "/run/lab/octavia.conf", "/run/lab/token"
	h.write(t, settings, "")
	h.write(t, invitation, token)
	return h.start(t, "plumbline", lab.Binary(t), "run", "--controller", controller, "--token-file", invitation, "--config-file", settings)
}

// Serve starts "plumbline serve" with these settings as its octavia.conf.
func (h *Host) Serve(t testing.TB, settings string, args ...string) *Process {
	t.Helper()
	const path = "/run/lab/octavia.conf"
	h.write(t, path, settings)
	p := h.start(t, "plumbline", append([]string{lab.Binary(t), "serve", "--config-file", path}, args...)...)
	p.await(t, func() error { return Call("", http.MethodGet, LoadBalancerURL, nil, nil) })
	return p
}
