//go:build acceptance

// Package octavia tests the load balancer API in a real cloud, with the real client.
package octavia

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
	"github.com/plumbline/plumbline/internal/netns"
)

func TestMain(m *testing.M) { lab.Main(m) }

const (
	hostsAddress   = "198.51.100.2:9443" // the first host's
	clientPatience = 2 * time.Second
)

const settings = `[api_settings]
bind_host = 0.0.0.0
enabled_provider_drivers = amphora:Amphorae,ovn:OVN
[ovn]
ovn_nb_connection = tcp:` + cloud.Controller + `:6641
ovn_sb_connection = tcp:` + cloud.Controller + `:6642
[keystone_authtoken]
` + cloud.ServiceAccount + `[service_auth]
` + cloud.ServiceAccount

// site is a cloud with one host. Alice has a client and the server "near" on the subnet
// front, a remote client and "far" on the subnet back behind the same router, and "apart" on the subnet island.
type site struct {
	*cloud.Cloud
	host              *cloud.Host
	server            *cloud.Process
	alice, bob, admin cloud.User

	subnets        map[string]cloud.Subnet
	servers        map[string]string // addresses
	client, remote cloud.Guest
}

func newSite(t *testing.T) *site {
	c := cloud.NewWithKeystone(t)
	s := &site{
		Cloud: c, host: c.AddHost(t, ""), subnets: map[string]cloud.Subnet{}, servers: map[string]string{},
		alice: c.AddUser(t, "alice", "a", "member"), bob: c.AddUser(t, "bob", "b", "member"), admin: c.AddUser(t, "root", "ops", "admin"),
	}
	router := s.addRouter(t, s.alice)
	for i, names := range [][2]string{{"front", "near"}, {"back", "far"}, {"island", "apart"}} {
		if names[0] == "island" {
			router = s.addRouter(t, s.alice)
		}
		s.addSubnet(t, s.alice, names[0], fmt.Sprintf("10.%d.0.0/24", i), router)
		s.addServer(t, names[1], s.subnets[names[0]])
	}
	s.secureServers(t)
	s.addSubnet(t, s.bob, "bobs", "10.0.0.0/24", s.addRouter(t, s.bob))
	s.client, s.remote = s.host.AddGuest(t, s.subnets["front"]), s.host.AddGuest(t, s.subnets["back"])
	s.serve(t)
	return s
}

func (s *site) serve(t *testing.T) {
	s.server = s.host.Serve(t, settings, "--listen-hosts", hostsAddress)
}

func (s *site) addRouter(t *testing.T, owner cloud.User) string {
	var answer struct{ Router cloud.Object }
	must(t, s.Call(http.MethodPost, "routers", map[string]cloud.Object{"router": {Project: owner.ProjectID}}, &answer))
	return answer.Router.ID
}

func (s *site) addSubnet(t *testing.T, owner cloud.User, name, prefix, router string) {
	network := cloud.Network{Object: cloud.Object{Name: name, Project: owner.ProjectID}, MTU: 1400}
	subnet := cloud.Subnet{Object: network.Object, Version: 4, CIDR: prefix}
	s.Create(t, &network)
	subnet.Network = network.ID
	s.Create(t, &subnet)
	must(t, s.Call(http.MethodPut, "routers/"+router+"/add_router_interface", map[string]string{"subnet_id": subnet.ID}, nil))
	s.subnets[name] = subnet
}

// addServer starts a guest that answers with its name on port 8080.
func (s *site) addServer(t *testing.T, name string, subnet cloud.Subnet) {
	guest := string(s.host.AddGuest(t, subnet))
	s.servers[name], _, _ = strings.Cut(strings.Fields(lab.Sh(t, "ip -n "+guest+" -4 -brief address show eth0"))[2], "/")
	var listener net.Listener
	must(t, netns.Do(guest, func() (err error) {
		listener, err = net.Listen("tcp4", ":8080")
		return err
	}))
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, name) })}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
}

// secureServers turns port security on, with a group that admits all. Without
// it Neutron does not tell OVN a port's addresses, and OVN checks no such member.
func (s *site) secureServers(t *testing.T) {
	var found struct {
		Ports  []cloud.Object
		Groups []cloud.Object `json:"security_groups"`
	}
	must(t, s.Call(http.MethodGet, "ports?project_id=lab", nil, &found))
	must(t, s.Call(http.MethodGet, "security-groups?name=default&project_id=lab", nil, &found))
	group := found.Groups[0].ID
	must(t, s.Call(http.MethodPost, "security-group-rules",
		json.RawMessage(fmt.Sprintf(`{"security_group_rule": {"security_group_id": %q, "direction": "ingress", "project_id": "lab"}}`, group)), nil))
	for _, port := range found.Ports {
		must(t, s.Call(http.MethodPut, "ports/"+port.ID, json.RawMessage(fmt.Sprintf(`{"port": {"port_security_enabled": true, "security_groups": [%q]}}`, group)), nil))
	}
}

// session is a user of the openstack client.
type session struct {
	*site
	t    *testing.T
	user cloud.User
}

// run takes words that are split at spaces.
func (s session) run(format string, arguments ...any) string {
	s.t.Helper()
	out, err := s.OpenStack(s.user, strings.Fields(fmt.Sprintf(format, arguments...))...)
	must(s.t, err)
	return out
}

func (s session) lb(format string, arguments ...any) string {
	s.t.Helper()
	return s.run("loadbalancer "+format, arguments...)
}

// shows demands these lines of "openstack loadbalancer", in any order.
func (s session) shows(command string, want ...string) {
	s.t.Helper()
	got := slices.Sorted(strings.FieldsFuncSeq(s.lb("%s -f value", command), func(r rune) bool { return r == '\n' }))
	if slices.Sort(want); !slices.Equal(got, want) {
		s.t.Fatalf("%s: got %q, want %q", command, got, want)
	}
}

func (s session) refused(why, format string, arguments ...any) {
	s.t.Helper()
	command := "loadbalancer " + fmt.Sprintf(format, arguments...)
	_, err := s.OpenStack(s.user, strings.Fields(command)...)
	if _, said, _ := strings.Cut(fmt.Sprint(err), "\n"); !strings.Contains(said, why) {
		s.t.Errorf("%s: got %v, want %q", command, err, why)
	}
}

// api calls the load balancer API without the client, which would look ids up first.
func (s session) api(method, path string, request, response any) error {
	return cloud.Call(s.user.Token, method, cloud.LoadBalancerURL+"/v2/lbaas/"+path, request, response)
}

// fetch returns the body of an answer, or the status unless that is 200.
func fetch(client *http.Client, url string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	answer, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return answer.Status, nil
	}
	body, err := io.ReadAll(answer.Body)
	return string(body), err
}

func (s session) browser() *http.Client { return s.client.Client(clientPatience, false) }

// answers waits until twenty requests in a row get all of these answers, and no other.
func (s session) answers(client *http.Client, url string, want ...string) {
	s.t.Helper()
	slices.Sort(want)
	lab.Eventually(s.t, url, func() error {
		seen := map[string]bool{}
		for range 20 {
			answer, err := fetch(client, url)
			if err != nil {
				return err
			}
			seen[answer] = true
		}
		if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, want) {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

func (s session) silent(url string) {
	s.t.Helper()
	lab.Eventually(s.t, url+" to fall silent", func() error {
		if answer, err := fetch(s.browser(), url); err == nil {
			return fmt.Errorf("got %q", answer)
		}
		return nil
	})
}

// traces lists what load balancers may leave in Neutron, in OVN and on the host.
func (s *site) traces(t *testing.T) string {
	return s.SQL(t, "SELECT id, name FROM ports UNION SELECT id, name FROM securitygroups WHERE name != 'default' ORDER BY id") +
		s.Sh(t, "ovn-nbctl lb-list; ovn-nbctl --bare --columns name list logical_switch_port | sort") +
		s.host.Sh(t, "ip netns list; ovs-vsctl list-ports br-int | grep -v ^ovn-")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
