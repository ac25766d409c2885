package cloud

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	labcloud "github.com/plumbline/plumbline/internal/lab/cloud"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/secret"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestStandIns(t *testing.T) { newStandIn(t).contract(t) }

type user = labcloud.User

// world is the three services, real or not.
type world struct {
	account                     string // options
	keystone, neutron, barbican string // URLs
	host                        string
	addUser                     func(t testing.TB, name, project, role string) user

	alice, bob, admin user
}

func (w *world) contract(t *testing.T) {
	w.alice, w.bob, w.admin = w.addUser(t, "alice", "a", "member"), w.addUser(t, "bob", "b", "member"), w.addUser(t, "root", "ops", "admin")
	for _, test := range []struct {
		name string
		run  func(*testing.T, *trial)
	}{
		{"roles", testRoles},
		{"tokens", testTokens},
		{"secrets", testSecrets},
		{"containers", testContainers},
		{"what a VIP may name", testWhatAVIPMayName},
		{"a user's own port", testOwnPort},
		{"amphorae", testAmphorae},
		{"repair", testRepair},
		{"replacement", testReplacement},
		{"a full subnet", testFullSubnet},
		{"ovn", testOVN},
		{"crashes", testCrashes},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, w.try(t, "")) })
	}
}

// relay stands before a service, to count the calls and to lose answers.
type relay struct {
	url           string
	calls, writes atomic.Int32
	away          atomic.Bool
	loseWrite     atomic.Int32 // the number of the write that is done but not answered
}

func newRelay(t *testing.T, service string) *relay {
	target, err := url.Parse(service)
	must(t, err)
	r, proxy := &relay{}, httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.calls.Add(1)
		switch {
		case r.away.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case request.Method != http.MethodGet && r.writes.Add(1) == r.loseWrite.Load():
			proxy.ServeHTTP(httptest.NewRecorder(), request)
			w.WriteHeader(http.StatusGatewayTimeout)
		default:
			proxy.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// trial is a controller in a world.
type trial struct {
	*world
	*Cloud
	t                                 *testing.T
	toKeystone, toNeutron, toBarbican *relay
}

func (w *world) try(t *testing.T, settings string) *trial {
	c := &trial{world: w, t: t, toKeystone: newRelay(t, w.keystone), toNeutron: newRelay(t, w.neutron), toBarbican: newRelay(t, w.barbican)}
	s, err := readText(t, fmt.Sprintf("[service_auth]\n%s[keystone_authtoken]\n%[1]sendpoint_override = %s\n"+
		"[neutron]\nendpoint_override = %s\n[certificates]\nendpoint = %s\n%s", w.account, c.toKeystone.url, c.toNeutron.url, c.toBarbican.url, settings))
	must(t, err)
	c.Cloud = New(s)
	t.Cleanup(c.Close)
	return c
}

func readText(t *testing.T, text string) (Settings, error) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "octavia.conf"), []byte(text), 0o600))
	return ReadSettings([]config.Path{{Name: filepath.Join(dir, "octavia.conf")}, {Name: t.TempDir(), Dir: true}}, Choices{})
}

func (c *trial) as(u user) tenant.Caller {
	c.t.Helper()
	caller, err := c.Authenticator.Authenticate(c.t.Context(), secret.New(u.Token))
	must(c.t, err)
	return caller
}

// create returns the id of a new object in Neutron.
func (c *trial) create(u user, kind string, attributes doc) string {
	c.t.Helper()
	var answer map[string]object
	must(c.t, labcloud.Call(u.Token, http.MethodPost, c.neutron+"/v2.0/"+kind+"s", doc{kind: attributes}, &answer))
	return answer[kind].ID
}

func (c *trial) addSubnet(u user, network, cidr string, attributes doc) string {
	c.t.Helper()
	attributes["network_id"], attributes["cidr"], attributes["enable_dhcp"], attributes["ip_version"] = network, cidr, false, 6
	if netip.MustParsePrefix(cidr).Addr().Is4() {
		attributes["ip_version"] = 4
	}
	return c.create(u, "subnet", attributes)
}

func (c *trial) addNetwork(u user, cidr string) (network, subnet string) {
	c.t.Helper()
	network = c.create(u, "network", doc{})
	return network, c.addSubnet(u, network, cidr, doc{})
}

// inNeutron is what Neutron has that matches a query.
func (c *trial) inNeutron(query string) (found struct {
	Ports  []port
	Groups []group `json:"security_groups"`
},
) {
	c.t.Helper()
	must(c.t, labcloud.Call(c.admin.Token, http.MethodGet, c.neutron+"/v2.0/"+query, nil, &found))
	return found
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t testing.TB, what string, err error, sort tenant.Failure) {
	t.Helper()
	if !errors.Is(err, sort) {
		t.Errorf("%s: got %v, want an error that is %q", what, err, sort)
	}
}
