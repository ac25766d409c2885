//go:build acceptance

package octavia

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

// fleet is the cloud with a second host, in the zone east. Its user is an administrator.
type fleet struct {
	session
	second *cloud.Host
	agent  *cloud.Process
	// routed is a client beyond the router, which finds a VIP by OVN's virtual port and not by ARP.
	routed *http.Client
}

// manage runs plumbline host beside the store.
func (f fleet) manage(args ...string) string {
	f.t.Helper()
	out, err := f.host.Run(append([]string{lab.Binary(f.t), "host"}, args...)...)
	must(f.t, err)
	return out
}

type amphora struct {
	ID      string
	Compute string `json:"compute_id"`
	Port    string `json:"vrrp_port_id"`
}

// balancer is one whose only member is near.
type balancer struct{ id, vip, port string }

func (s session) createPlain(options string) balancer {
	b := balancer{id: s.lb("create --wait --vip-subnet-id front -f value -c id %s", options)}
	b.vip, b.port, _ = strings.Cut(s.lb("show %s -f value -c vip_address -c vip_port_id", b.id), "\n")
	listener := s.lb("listener create --wait --protocol TCP --protocol-port 80 -f value -c id %s", b.id)
	pool := s.lb("pool create --wait --protocol TCP --lb-algorithm ROUND_ROBIN --listener %s -f value -c id", listener)
	s.lb("member create --wait --address %s --protocol-port 8080 %s", s.servers["near"], pool)
	return b
}

// serving waits until a load balancer is ACTIVE with amphorae on just these hosts, and both clients reach it.
func (f fleet) serving(b balancer, hosts ...string) (byHost map[string]amphora) {
	f.t.Helper()
	cloud.Await(f.t, "the amphorae", func() error {
		var found struct{ Amphorae []amphora }
		err := cloud.Call(f.user.Token, http.MethodGet, cloud.LoadBalancerURL+"/v2/octavia/amphorae?status=ALLOCATED&loadbalancer_id="+b.id, nil, &found)
		byHost = map[string]amphora{}
		var on []string
		for _, a := range found.Amphorae {
			host, _, _ := strings.Cut(a.Compute, "/")
			byHost[host], on = a, append(on, host)
		}
		if slices.Sort(on); err == nil && !slices.Equal(on, hosts) {
			return fmt.Errorf("they are %+v", found.Amphorae)
		}
		return err
	})
	f.awaitActive("loadbalancers/" + b.id)
	f.answers(f.browser(), "http://"+b.vip, "near")
	f.answers(f.routed, "http://"+b.vip, "near")
	return byHost
}

// fenced waits until neither Neutron nor OVN knows of an amphora's port, also not as the VIP's.
func (f fleet) fenced(a amphora) {
	f.t.Helper()
	cloud.Await(f.t, "the old port to be gone", func() error {
		all := f.SQL(f.t, "SELECT id FROM ports") + f.Sh(f.t, "ovn-sbctl --columns logical_port,options,virtual_parent list port_binding")
		if strings.Contains(all, a.Port) {
			return fmt.Errorf("%s is in %s", a.Port, all)
		}
		return nil
	})
}

// holds waits until an amphora on the second host has the VIP.
func (f fleet) holds(a amphora, b balancer) {
	f.t.Helper()
	cloud.Await(f.t, "the VIP on the second host", func() error {
		if has := f.second.Sh(f.t, "ip -brief -n amphora-"+a.ID+" address"); !strings.Contains(has, " "+b.vip+"/") {
			return fmt.Errorf("it has %s", has)
		}
		return nil
	})
}

func (f fleet) givenUp(a amphora) {
	f.t.Helper()
	cloud.Await(f.t, "the host to give the amphora up", func() error {
		if left := f.second.Sh(f.t, "ip netns list"); strings.Contains(left, a.ID) {
			return fmt.Errorf("it has %s", left)
		}
		return nil
	})
}

func testFailover(t *testing.T, alice session) {
	f := fleet{session: session{alice.site, t, alice.admin}, second: alice.AddHost(t, ""), routed: alice.remote.Client(clientPatience, false)}
	f.agent = f.second.Join(t, hostsAddress, f.manage("invite", "--zone", "east", f.second.Name))
	t.Cleanup(func() { f.manage("remove", f.second.Name) })
	cloud.Await(t, "the second host", func() error {
		if hosts := f.manage("list"); strings.Count(hosts, "alive") != 2 {
			return fmt.Errorf("there are %s", hosts)
		}
		return nil
	})
	f.zones(alice)
	f.single(alice)
	f.pair(alice)
}

func (f fleet) zones(alice session) {
	f.lb(`availabilityzoneprofile create --name far --provider amphora --availability-zone-data {"compute_zone":"east"}`)
	f.lb("availabilityzone create --name dawn --availabilityzoneprofile far")
	f.lb("availabilityzone set --description early dawn")
	alice.shows("availabilityzone list -c name", "dawn")
	id := alice.lb("create --wait --vip-subnet-id front --availability-zone dawn -f value -c id")
	f.shows("amphora list --long -c cached_zone --loadbalancer "+id, "east")
	alice.lb("delete --wait %s", id)
	f.lb("availabilityzone delete dawn")
	f.lb("availabilityzoneprofile delete far")
}

func (f fleet) single(alice session) {
	t, first, second := f.t, f.host.Name, f.second.Name
	f.manage("drain", second)
	b := alice.createPlain("")
	f.manage("undrain", second)
	old := f.serving(b, first)[first]
	f.shows("amphora show -c ha_ip -c role "+old.ID, b.vip, "STANDALONE")
	cloud.Await(t, "the amphora's statistics", func() error {
		if count := f.lb("amphora stats show -f value -c total_connections %s", old.ID); count == "0" {
			return fmt.Errorf("it has had %s connections", count)
		}
		return nil
	})
	f.lb("amphora configure %s", old.ID)

	t.Log("an operator moves it")
	alice.refused("403", "failover %s", b.id)
	f.lb("failover --wait %s", b.id)
	moved := f.serving(b, second)[second]
	f.fenced(old)
	f.shows("show -c vip_address -c vip_port_id "+b.id, b.vip, b.port)

	t.Log("its host's agent hangs, while the amphora and the chassis go on")
	f.agent.Signal(t, syscall.SIGSTOP)
	t.Cleanup(func() { f.agent.Signal(t, syscall.SIGCONT) })
	f.serving(b, first)
	f.fenced(moved)
	f.holds(moved, b) // So it is the fence that has moved the traffic.
	f.agent.Signal(t, syscall.SIGCONT)
	f.givenUp(moved)
	alice.lb("delete --wait --cascade %s", b.id)
}

func (f fleet) pair(alice session) {
	t, first, second := f.t, f.host.Name, f.second.Name
	f.lb(`flavorprofile create --name pair --provider amphora --flavor-data {"loadbalancer_topology":"ACTIVE_STANDBY"}`)
	f.lb("flavor create --name pair --flavorprofile pair")
	b := alice.createPlain("--flavor pair")
	old := f.serving(b, first, second)

	t.Log("an operator replaces the one on the first host, which leaves the VIP on the second")
	f.lb("amphora failover --wait %s", old[first].ID)
	f.fenced(old[first])
	now := f.serving(b, first, second)
	f.holds(old[second], b)

	t.Log("the second host keeps only its tunnels, with the VIP's virtual port bound to its chassis")
	f.second.Sh(t, "ip link set mgmt down")
	f.serving(b, first, first)
	f.fenced(now[second])
	f.second.Sh(t, "ip link set mgmt up")
	f.givenUp(now[second])
	f.serving(b, first, second)

	alice.lb("delete --wait --cascade %s", b.id)
	f.lb("flavor delete pair")
	f.lb("flavorprofile delete pair")
}
