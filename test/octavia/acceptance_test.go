//go:build acceptance

package octavia

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
	"github.com/plumbline/plumbline/internal/lab/pki"
)

func TestAcceptanceCloud(t *testing.T) {
	if !cloud.IsolateWithKeystone(t) {
		return
	}
	s := newSite(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, session)
	}{
		{"amphora", testAmphora},
		{"ovn", testOVN},
		{"flavors", testFlavors},
		{"projects", testProjects},
		{"failover", testFailover},
		{"outages", testOutages}, // last, since its server ends with it
	} {
		t.Run(test.name, func(t *testing.T) {
			before := s.traces(t)
			defer session{s, t, s.admin}.deleteAll()
			test.run(t, session{s, t, s.alice})
			lab.Same(t, before, s.traces(t))
		})
	}
}

// deleteAll keeps one subtest's failure from being the next one's.
func (s session) deleteAll() {
	cloud.Await(s.t, "no load balancer to be left", func() error {
		var left struct{ LoadBalancers []cloud.Object }
		if err := s.api(http.MethodGet, "loadbalancers", nil, &left); err != nil || len(left.LoadBalancers) == 0 {
			return err
		}
		return fmt.Errorf("deleting one: %w", s.api(http.MethodDelete, "loadbalancers/"+left.LoadBalancers[0].ID+"?cascade=true", nil, nil))
	})
}

// certificate stores one for web.example, and returns a client that demands it.
func (s session) certificate() (reference string, client *http.Client) {
	ca := pki.NewCA(s.t, "ca")
	identity := ca.Issue("web.example", "web.example")
	bundle, err := pkcs12.Modern.Encode(identity.TLS.PrivateKey, identity.TLS.Leaf, nil, "")
	must(s.t, err)
	client = s.browser()
	client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: ca.Pool(), ServerName: "web.example"}
	return strings.Fields(s.run("secret store -t application/octet-stream -e base64 --payload %s -f value", base64.StdEncoding.EncodeToString(bundle)))[0], client
}

func testAmphora(t *testing.T, s session) {
	vip := s.lb("create --wait --name web --vip-subnet-id front -f value -c vip_address")
	s.lb("listener create --wait --name http --protocol HTTP --protocol-port 80 web")
	s.lb("pool create --wait --name servers --protocol HTTP --lb-algorithm ROUND_ROBIN --listener http")
	s.lb("member create --wait --name near --address %s --protocol-port 8080 servers", s.servers["near"])
	s.lb("member create --wait --name far --address %s --protocol-port 8080 servers", s.servers["far"])
	s.lb("member create --wait --name apart --address %s --protocol-port 8080 --subnet-id island servers", s.servers["apart"])
	s.lb("healthmonitor create --wait --name check --type HTTP --delay 5 --timeout 4 --max-retries 1 servers")
	s.answers(s.browser(), "http://"+vip, "near", "far", "apart")

	reference, secure := s.certificate()
	s.lb("listener create --wait --name https --protocol TERMINATED_HTTPS --protocol-port 443 --default-tls-container-ref %s --default-pool servers web", reference)
	s.answers(secure, "https://"+vip, "near", "far", "apart")
	reference, secure = s.certificate()
	s.lb("listener set --wait --default-tls-container-ref %s https", reference)
	s.answers(secure, "https://"+vip, "near", "far", "apart")

	s.lb("l7policy create --wait --name block --action REJECT http")
	// With --wait the client asks for the new rule with its two ids swapped.
	rule := s.lb("l7rule create --type PATH --compare-type STARTS_WITH --value /a -f value -c id block")
	s.awaitActive("loadbalancers/" + s.lb("show web -f value -c id"))
	s.answers(s.browser(), "http://"+vip+"/a", "403 Forbidden")
	s.lb("l7rule set --wait --value /b block %s", rule)
	s.lb("l7policy set --wait --name guard block")
	s.answers(s.browser(), "http://"+vip+"/b", "403 Forbidden")

	s.lb("set --wait --description shop web")
	s.lb("pool set --wait --description all servers")
	s.lb("healthmonitor set --wait --url-path /health check")
	s.lb("member set --wait --weight 0 servers far")
	s.answers(s.browser(), "http://"+vip+"/a", "near", "apart")
	s.lb("listener set --wait --allowed-cidr 192.0.2.0/24 http")
	s.silent("http://" + vip)
	s.lb("listener unset --wait --allowed-cidrs http")

	s.shows("list -c name -c provider -c provisioning_status -c operating_status", "web ACTIVE ONLINE amphora")
	s.shows("listener list -c name --loadbalancer web", "http", "https")
	s.shows("pool list -c name", "servers")
	s.shows("member list -c name -c operating_status servers", "near ONLINE", "far DRAINING", "apart ONLINE")
	s.shows("healthmonitor list -c name", "check")
	s.shows("l7policy list -c name", "guard")
	s.shows("l7rule list -c value guard", "/b")
	if connections := s.lb("stats show web -f value -c total_connections"); connections == "0" {
		t.Error("no connection was counted")
	}
	if tree := s.lb("status show web"); !strings.Contains(tree, s.servers["apart"]) {
		t.Errorf("the status tree lacks a member: %s", tree)
	}

	s.lb("l7rule delete --wait guard %s", rule)
	s.lb("l7policy delete --wait guard")
	s.lb("member delete --wait servers apart")
	s.answers(s.browser(), "http://"+vip+"/b", "near")
	if left := s.SQL(t, "SELECT name FROM ports WHERE name LIKE 'octavia-lb-member-%'"); left != "" {
		t.Errorf("the port %s outlasts its member", left)
	}
	for _, object := range []string{"healthmonitor delete --wait check", "pool delete --wait servers", "listener delete --wait https", "listener delete --wait http", "delete --wait web"} {
		s.lb("%s", object)
	}
	s.shows("list")
}

func testOVN(t *testing.T, s session) {
	vip := s.lb("create --wait --name hashed --provider ovn --vip-network-id front -f value -c vip_address")
	s.refused("501", "listener create --protocol HTTP --protocol-port 80 hashed")
	s.lb("listener create --wait --name tcp --protocol TCP --protocol-port 80 hashed")
	s.lb("pool create --wait --name servers --protocol TCP --lb-algorithm SOURCE_IP_PORT --listener tcp")
	s.lb("member create --wait --name near --address %s --protocol-port 8080 servers", s.servers["near"])
	s.lb("member create --wait --name far --address %s --protocol-port 8080 --subnet-id back servers", s.servers["far"])
	s.answers(s.browser(), "http://"+vip, "near", "far")

	s.lb("member create --wait --name dead --address %s --protocol-port 9 --subnet-id back servers", s.servers["far"])
	s.lb("healthmonitor create --wait --name check --type TCP --delay 2 --timeout 2 --max-retries 1 servers")
	cloud.Await(t, "OVN's checks", func() error {
		if got := s.lb("member list servers -f value -c name -c operating_status"); got != "near ONLINE\nfar ONLINE\ndead ERROR" {
			return fmt.Errorf("the members are %q", got)
		}
		return nil
	})
	s.answers(s.browser(), "http://"+vip, "near", "far")

	s.lb("healthmonitor set --wait --delay 3 check")
	s.lb("pool set --wait --name all servers")
	s.lb("listener set --wait --name port-80 tcp")
	s.lb("member set --wait --disable all near")
	s.answers(s.browser(), "http://"+vip, "far")
	s.shows("list -c name -c provider", "hashed ovn")
	s.shows("listener list -c name", "port-80")
	s.shows("pool list -c name", "all")
	s.shows("healthmonitor list -c name", "check")
	s.lb("set --wait --disable hashed")
	s.silent("http://" + vip)
	for _, object := range []string{"healthmonitor delete --wait check", "member delete --wait all far", "pool delete --wait all", "listener delete --wait port-80", "delete --wait hashed"} {
		s.lb("%s", object)
	}
}

// testFlavors also has a pair on a port of the user's own, and quotas.
func testFlavors(t *testing.T, s session) {
	admin := session{s.site, t, s.admin}
	const profile = `flavorprofile create --name pair --provider amphora --flavor-data {"loadbalancer_topology":"ACTIVE_STANDBY"}`
	s.refused("403", profile)
	admin.lb(profile)
	admin.lb("flavorprofile set --name two pair")
	admin.lb("flavor create --name first --flavorprofile two")
	admin.lb("flavor set --name ha first")
	admin.shows("flavorprofile list -c name", "two")
	s.shows("flavor list -c name", "ha")
	s.shows("provider list -c name", "amphora", "octavia", "ovn")
	admin.lb("quota set --loadbalancer 1 %s", s.alice.Project)
	admin.shows("quota list -c load_balancer", "1")

	s.run("port create --network front own")
	vip := s.lb("create --wait --name pair --flavor ha --vip-port-id own -f value -c vip_address")
	s.refused("403", "create --vip-subnet-id front")
	s.lb("listener create --wait --name tcp --protocol TCP --protocol-port 80 pair")
	s.lb("pool create --wait --name servers --protocol TCP --lb-algorithm ROUND_ROBIN --listener tcp")
	s.lb("member create --wait --address %s --protocol-port 8080 --subnet-id island servers", s.servers["apart"])
	s.answers(s.browser(), "http://"+vip, "apart")

	// With the agent frozen, only VRRP through the security group and OVN's virtual port can move the VIP.
	holders := func() []string {
		return strings.Fields(s.host.Sh(t, "for n in $(ls /run/netns); do if ip -n $n address | grep -q ' "+vip+"/'; then echo $n; fi; done"))
	}
	lab.Eventually(t, "one holder of the VIP", func() error {
		if now := holders(); len(now) != 1 {
			return fmt.Errorf("%v have it", now)
		}
		return nil
	})
	s.server.Signal(t, syscall.SIGSTOP)
	t.Cleanup(func() { s.server.Signal(t, syscall.SIGCONT) })
	s.host.Sh(t, "ip -n "+holders()[0]+" link set vip down")
	s.answers(s.browser(), "http://"+vip, "apart")
	s.server.Signal(t, syscall.SIGCONT)

	s.lb("delete --wait --cascade pair")
	s.run("port delete own")
	admin.lb("quota reset %s", s.alice.Project)
	admin.lb("flavor delete ha")
	admin.lb("flavorprofile delete two")
}

// createSecure makes a whole load balancer with a TLS listener, and returns the paths of its objects, its own first.
func (s session) createSecure(reference string) (vip string, paths []string) {
	type object struct{ ID string }
	var answer struct {
		LoadBalancer struct {
			object
			VIP       string `json:"vip_address"`
			Listeners []object
			Pools     []struct {
				object
				Members []object
			}
		}
	}
	must(s.t, s.api(http.MethodPost, "loadbalancers", json.RawMessage(fmt.Sprintf(`{"loadbalancer": {"name": "secure", "vip_subnet_id": %q, "listeners": [{
		"protocol": "TERMINATED_HTTPS", "protocol_port": 443, "default_tls_container_ref": %q,
		"default_pool": {"name": "p", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN", "members": [{"address": %q, "protocol_port": 8080}]}}]}}`,
		s.subnets["front"].ID, reference, s.servers["near"])), &answer))
	lb := answer.LoadBalancer
	pool := "pools/" + lb.Pools[0].ID
	paths = []string{"loadbalancers/" + lb.ID, "listeners/" + lb.Listeners[0].ID, pool, pool + "/members/" + lb.Pools[0].Members[0].ID}
	s.awaitActive(paths[0])
	return lb.VIP, paths
}

func (s session) awaitActive(path string) {
	s.t.Helper()
	cloud.Await(s.t, path, func() error {
		var answer map[string]struct {
			Status string `json:"provisioning_status"`
		}
		if err := s.api(http.MethodGet, path, nil, &answer); err != nil || answer["loadbalancer"].Status != "ACTIVE" {
			return fmt.Errorf("got %v and %w", answer, err)
		}
		return nil
	})
}

// gets demands one of some statuses.
func (s session) gets(statuses, method, path, body string) {
	s.t.Helper()
	var request any
	if body != "" {
		request = json.RawMessage(body)
	}
	err := s.api(method, path, request, nil)
	for status := range strings.SplitSeq(statuses, "|") {
		if strings.Contains(fmt.Sprint(err), ": "+status) {
			return
		}
	}
	s.t.Errorf("%s %s as %s: got %v, want %s", method, path, s.user.Name, err, statuses)
}

func testProjects(t *testing.T, s session) {
	reference, secure := s.certificate()
	vip, paths := s.createSecure(reference)
	bob, reader := session{s.site, t, s.bob}, session{s.site, t, s.AddUser(t, "carol", s.alice.Project, "reader")}
	const hidden = "403|not found"

	for _, kind := range []string{"", "listener ", "pool "} {
		bob.shows(kind + "list")
	}
	bob.refused("Unable to locate", "show secure")
	for _, path := range paths {
		bob.gets(hidden, http.MethodGet, path, "")
		bob.gets(hidden, http.MethodDelete, path+"?cascade=true", "")
		reader.gets("403", http.MethodDelete, path+"?cascade=true", "")
	}
	bob.gets(hidden, http.MethodGet, paths[0]+"/status", "")
	bob.gets(hidden, http.MethodPut, paths[0], `{"loadbalancer": {"admin_state_up": false}}`)
	bob.gets(hidden, http.MethodPost, paths[2]+"/members", `{"member": {"address": "10.0.0.9", "protocol_port": 1}}`)
	reader.shows("list -c name", "secure")
	session{s.site, t, s.admin}.shows("list -c name", "secure")
	session{s.site, t, cloud.User{Name: "nobody", Token: "gAAAAwrong"}}.gets("401", http.MethodGet, "loadbalancers", "")

	front := s.subnets["front"]
	bob.gets("400", http.MethodPost, "loadbalancers", fmt.Sprintf(`{"loadbalancer": {"vip_subnet_id": %q}}`, front.ID))
	bob.gets("400", http.MethodPost, "loadbalancers", fmt.Sprintf(`{"loadbalancer": {"vip_network_id": %q}}`, front.Network))
	bob.gets("400", http.MethodPost, "loadbalancers", fmt.Sprintf(`{"loadbalancer": {"vip_port_id": %q}}`, s.lb("show secure -f value -c vip_port_id")))
	bob.gets("403", http.MethodPost, "loadbalancers", fmt.Sprintf(`{"loadbalancer": {"vip_subnet_id": %q, "project_id": %q}}`, s.subnets["bobs"].ID, s.alice.ProjectID))

	bob.lb("create --wait --name bobs --vip-subnet-id bobs --vip-address %s", vip) // the same address, on another network
	bob.refused("was not found", "listener create --protocol TERMINATED_HTTPS --protocol-port 443 --default-tls-container-ref %s bobs", reference)
	pool := bob.lb("pool create --wait --protocol HTTP --lb-algorithm ROUND_ROBIN --loadbalancer bobs -f value -c id")
	bob.gets("400", http.MethodPut, "pools/"+pool, fmt.Sprintf(`{"pool": {"tls_enabled": true, "tls_container_ref": %q}}`, reference))
	bob.gets("400", http.MethodPost, "pools/"+pool+"/members", fmt.Sprintf(`{"member": {"address": "10.2.0.9", "protocol_port": 1, "subnet_id": %q}}`, s.subnets["island"].ID))
	s.answers(secure, "https://"+vip, "near")

	bob.lb("delete --wait --cascade bobs")
	s.lb("delete --wait --cascade secure")
}

func testOutages(t *testing.T, s session) {
	reference, secure := s.certificate()
	vip, paths := s.createSecure(reference)
	s.answers(secure, "https://"+vip, "near")
	fresh := session{s.site, t, s.AddUser(t, "dave", s.alice.Project, "member")}
	t.Run("keystone", func(t *testing.T) {
		s.Stop(t, cloud.Keystone)
		session{s.site, t, fresh.user}.gets("503", http.MethodGet, "loadbalancers", "")
	})

	s.Stop(t, cloud.Barbican)
	s.refused("503", "listener create --protocol TERMINATED_HTTPS --protocol-port 444 --default-tls-container-ref %s secure", reference)
	s.lb("set --wait --description changed secure")

	daemons := func() string { return s.host.Sh(t, "pgrep -x haproxy") }
	before := daemons()
	s.Stop(t, cloud.API)
	s.server.Signal(t, syscall.SIGKILL)
	s.server.Stop(t)
	s.serve(t)
	s.gets("503", http.MethodPost, "loadbalancers", fmt.Sprintf(`{"loadbalancer": {"vip_subnet_id": %q}}`, s.subnets["front"].ID))
	s.answers(secure, "https://"+vip, "near")
	s.Start(t, cloud.API)
	s.awaitActive(paths[0])
	s.answers(secure, "https://"+vip, "near")
	lab.Same(t, before, daemons())

	s.lb("delete --wait --cascade secure") // Octavia's bug 2077348
}
