//go:build acceptance

package neutron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

// TestAcceptanceL3 runs beside real L3 agents, which outlast the subtests.
func TestAcceptanceL3(t *testing.T) {
	if !cloud.Isolate(t) {
		return
	}
	lab.Binary(t)
	c := cloud.NewL3(t)
	var hosts []*cloud.L3Host
	run := func(name string, nodes int, test func(*testing.T, *l3Site), router cloud.Router) {
		cloudTest := t
		c.Subtest(t, name, func(t *testing.T, c *cloud.Cloud) {
			for len(hosts) < nodes {
				hosts = append(hosts, c.AddL3Host(cloudTest))
			}
			router.Name = name
			s := &l3Site{site: siteOn(t, c, hosts[0].Host, router), hosts: hosts}
			s.service = s.addService(t, s.tenant)
			t.Cleanup(func() { s.leave(t) })
			test(t, s)
		})
	}
	run("lifecycle", 1, testL3Lifecycle, cloud.Router{})
	run("database", 1, testL3Database, cloud.Router{})
	run("distributed", 1, testL3Distributed, cloud.Router{Distributed: true})
	run("handover", 1, testL3Handover, cloud.Router{})
	run("move", 2, testL3Move, cloud.Router{})
	run("ha", 2, testL3Failover, cloud.Router{HA: true})
	run("distributed-ha", 2, testL3Failover, cloud.Router{HA: true, Distributed: true})
}

// l3Site is a site with a VPN service, and all the network nodes. The first has the guest.
type l3Site struct {
	*site
	hosts   []*cloud.L3Host
	service *cloud.VPNService
}

func (s *l3Site) namespace() string {
	if s.tenant.Router.Distributed {
		return "snat-" + s.tenant.Router.ID
	}
	return "qrouter-" + s.tenant.Router.ID
}

// connect creates connection n, and returns once it works. Until an agent has
// heard of it, the router sends the peer's traffic out like any other.
func (s *l3Site) connect(t *testing.T, n int) *cloud.Connection {
	t.Helper()
	connection := s.connection(s.service, n)
	s.Create(t, connection)
	cloud.Await(t, "an active connection", s.HasStatus("ACTIVE", connection))
	s.works(t, connection, n)
	return connection
}

// leave removes Plumbline's work, and demands that none of it troubled an L3 agent.
func (s *l3Site) leave(t *testing.T) {
	t.Helper()
	for _, host := range s.hosts {
		_, err := host.Run(lab.Binary(t), "destroy", "--instance", "neutron")
		must(t, err)
		must(t, untouched(t, host)())
		for line := range strings.Lines(host.L3Log()) {
			if strings.Contains(line, "iptables_manager") && !strings.Contains(line, " INFO ") {
				t.Errorf("the L3 agent on %s: %s", host.Name, line)
			}
		}
	}
}

// untouched is the condition that no router of a host has a trace of a gateway.
func untouched(t *testing.T, host *cloud.L3Host) func() error {
	return func() error {
		traces := host.Sh(t, `{ ps -eo comm=; ls /run/plumbline/.leases; ip -all netns exec sh -c 'iptables-save; ip link; ip rule'; } 2>&1 |
			grep -E '^(charon|starter|netns:[a-z])|PL-|plumbline0|ipsec0|lookup 5?22[01]' || true`)
		tables, err := host.Run("sh", "-c", "ip -all netns exec nft list tables | grep plumbline || true")
		if traces+tables != "" {
			return fmt.Errorf("%s still has:\n%s%s", host.Name, traces, tables)
		}
		return err
	}
}

// inbound waits until the far host can begin an exchange with the guest.
func (s *l3Site) inbound(t *testing.T) {
	t.Helper()
	address := strings.TrimSpace(lab.Sh(t, "ip -n "+string(s.guest)+` -4 -o address show eth0 | grep -Eo '10\.[0-9.]+'`))
	lab.Eventually(t, "the far host's traffic", cloud.Guest("outside").Reaches(address, "-I", farHost(0)))
}

func daemons(t *testing.T, host *cloud.L3Host) string {
	t.Helper()
	return host.Sh(t, "ps -eo pid=,comm= | grep -E ' (charon|starter)$' || true")
}

func testL3Lifecycle(t *testing.T, s *l3Site) {
	host, router := s.hosts[0], s.tenant.Router.ID
	wire := lab.StartCapture(t, "", cloud.WAN)
	cloud.Await(t, "the outside", s.guest.Reaches(farHost(0)))
	wire.Clear()

	agent := host.StartPlumbline(t)
	connection := s.connect(t, 0)
	lab.Eventually(t, "an active service", s.HasStatus("ACTIVE", s.service))
	wire = lab.StartCapture(t, "", cloud.WAN)
	ping, before := s.guest.StartPing(t, farHost(0)), daemons(t, host)
	must(t, s.guest.Reaches(farHost(0), "-s3000", "-W10")())
	s.inbound(t)

	// Field report 16, and then all that the L3 agent does to a router's rules.
	floating := s.AddFloatingIP(t, s.tenant)
	s.works(t, connection, 0)
	host.StopL3Agent(t)
	host.StartL3Agent(t)
	cloud.Await(t, "the L3 agent's resync", host.Updated(router))
	s.works(t, connection, 0)
	s.inbound(t)
	lossless(t, ping)
	lab.Same(t, before, daemons(t, host))
	lab.Eventually(t, "a silent audit", silent(t, s.host))
	if strings.Contains(agent.Log(), "repair") {
		t.Errorf("the L3 agent has undone something:\n%s", agent.Log())
	}

	// A later tunnel too comes from the router's own address, and from IKE's own port.
	second := s.connect(t, 1)
	if sas := s.peer.Swanctl("--list-sas"); strings.Count(sas, "@ "+s.service.Address+"[4500]")+strings.Count(sas, "@ "+s.service.Address+"[500]") != 2 {
		t.Errorf("not both tunnels come from %s:\n%s", s.service.Address, sas)
	}

	// Without a tunnel nothing passes, and other traffic is translated as ever.
	agent.Stop(t)
	host.Sh(t, "kill -KILL "+strings.Fields(before)[0])
	if s.guest.Reaches(farHost(0))() == nil {
		t.Error("the far host answers without a tunnel")
	}
	wire.Tunnelled()
	must(t, s.guest.Reaches(farHost(2))())
	must(t, cloud.Guest("outside").Reaches(floating)())

	host.StartPlumbline(t)
	s.works(t, connection, 0)
	s.Delete(t, connection)
	s.Delete(t, second)
	lab.Eventually(t, "the gateway to go", untouched(t, host))
	must(t, s.guest.Reaches(farHost(2))())
}

func testL3Database(t *testing.T, s *l3Site) {
	host := s.hosts[0]
	host.Configure(t, cloud.WritableDatabase)
	defer host.Configure(t, "")
	connection := s.connection(s.service, 0)
	s.Create(t, connection)
	cloud.Await(t, "the outside", s.guest.Reaches(farHost(2)))
	byRPC, byDB := reconcile(t, s.host, "--dry-run", "--adopt", "--source", "rpc"), reconcile(t, s.host, "--dry-run", "--adopt")
	lab.Same(t, string(byRPC.Changes), string(byDB.Changes))
	must(t, contains(byDB.String(), connection.ID))

	agent := host.StartPlumbline(t, "--source", "db", "--write-status")
	lab.Eventually(t, "an active connection", s.HasStatus("ACTIVE", connection, s.service))
	wire := lab.StartCapture(t, "", cloud.WAN)
	s.works(t, connection, 0)
	wire.Tunnelled()
	agent.Stop(t)
	s.falseStatus(t, connection)

	host.Configure(t, "[DEFAULT]\nhost = nowhere\n")
	for _, source := range []string{"rpc", "db"} {
		_, err := host.Run(slices.Concat([]string{lab.Binary(t), "reconcile", "--source", source}, cloud.Files)...)
		must(t, contains(fmt.Sprint(err), "no L3 agent"))
	}
	s.works(t, connection, 0)
}

func testL3Handover(t *testing.T, s *l3Site) {
	host, router := s.hosts[0], s.tenant.Router.ID
	host.StopL3Agent(t)
	host.StartL3Agent(t, "vpnaas")
	cloud.Await(t, "the L3 agent's resync", host.Updated(router))
	connection := s.connection(s.service, 0)
	s.Create(t, connection)
	cloud.Await(t, "the stock tunnel", func() error { return contains(s.peer.Swanctl("--list-sas"), "INSTALLED") })
	cloud.Await(t, "a silent audit", func() error {
		// The extension reports once a minute, and sometimes leaves a connection pending for good.
		s.SQL(t, "UPDATE ipsec_site_connections SET status = 'ACTIVE'; UPDATE vpnservices SET status = 'ACTIVE'")
		return silent(t, s.host)()
	})
	t.Run("status", func(t *testing.T) { s.falseStatus(t, connection) })

	host.StopL3Agent(t)
	stock := daemons(t, host)
	if p := reconcile(t, s.host); len(ofType(p, "conflict")) == 0 {
		t.Errorf("without --adopt: %v", p)
	}
	lab.Same(t, stock, daemons(t, host))

	wire := lab.StartCapture(t, "", cloud.WAN)
	host.StartPlumbline(t, "--adopt")
	lab.Eventually(t, "our own tunnel", isWell(t, s.host))
	ping := s.guest.StartPing(t, farHost(0))
	host.StartL3Agent(t)
	cloud.Await(t, "the L3 agent's resync", host.Updated(router))
	lossless(t, ping)
	s.works(t, connection, 0)
	s.inbound(t)
	wire.Tunnelled()
	lab.Same(t, "charon\n", host.Sh(t, "ps -eo comm= | grep -E '^(charon|starter)'"))
	lab.Eventually(t, "a silent audit", silent(t, s.host))
}

func testL3Distributed(t *testing.T, s *l3Site) {
	s.hosts[0].StartPlumbline(t)
	connection := s.connect(t, 0)
	wire := lab.StartCapture(t, "", cloud.WAN)
	s.works(t, connection, 0)
	s.inbound(t)
	wire.Tunnelled()
	lab.Same(t, "netns:"+s.namespace()+"\n", s.host.Sh(t, "ls /run/plumbline/.leases"))
	lab.Eventually(t, "a silent audit", silent(t, s.host))
}

// testL3Move moves a router, of which the server tells no VPN agent.
func testL3Move(t *testing.T, s *l3Site) {
	for _, host := range s.hosts {
		host.StartPlumbline(t)
	}
	connection := s.connect(t, 0)
	from, to := s.holderAndOther(t)
	wire := lab.StartCapture(t, "", cloud.WAN)
	ping := s.guest.StartPing(t, farHost(0))
	to.Take(t, s.tenant.Router.ID)
	cloud.Await(t, "the tunnel on the new host", isWell(t, to.Host))
	cloud.Await(t, "the old gateway to go", untouched(t, from))
	t.Logf("move: %v", ping.End(t))
	s.works(t, connection, 0)
	wire.Tunnelled()
}

// holderAndOther waits until exactly one of two hosts runs a daemon.
func (s *l3Site) holderAndOther(t *testing.T) (holder, other *cloud.L3Host) {
	t.Helper()
	cloud.Await(t, "one daemon", func() error {
		holder, other = s.hosts[0], s.hosts[1]
		if daemons(t, holder) == "" {
			holder, other = other, holder
		}
		if daemons(t, holder) == "" || daemons(t, other) != "" {
			return errors.New("there is none, or there are two")
		}
		return nil
	})
	return holder, other
}

// testL3Failover is field report 37.
func testL3Failover(t *testing.T, s *l3Site) {
	for _, host := range s.hosts {
		host.StartPlumbline(t)
	}
	connection := s.connect(t, 0)
	wire := lab.StartCapture(t, "", cloud.WAN)
	for range 2 {
		holder, standby := s.holderAndOther(t)
		cloud.Await(t, "the standby", standsBy(t, standby))
		lab.Eventually(t, "a silent audit of the standby", silent(t, standby.Host))

		ping := s.guest.StartPing(t, farHost(0))
		vrrp := fmt.Sprintf(`ip -n %[1]s link set "$(ip netns exec %[1]s ls /sys/class/net | grep ^ha-)" `, s.namespace())
		holder.Sh(t, vrrp+"down")
		cloud.Await(t, "the tunnel on the other host", isWell(t, standby.Host))
		t.Logf("failover: %v", ping.End(t))
		holder.Sh(t, vrrp+"up")
		cloud.Await(t, "the former holder", standsBy(t, holder))
		s.works(t, connection, 0)
		s.inbound(t)
	}
	wire.Tunnelled()
}

func standsBy(t *testing.T, host *cloud.L3Host) func() error {
	return func() error {
		stdout, err := host.Run(lab.Binary(t), "status", "--check", "--instance", "neutron")
		if running := daemons(t, host); running != "" {
			return errors.New("it runs " + running)
		}
		return errors.Join(err, contains(stdout, "STANDBY"))
	}
}
