//go:build acceptance

package neutron

import (
	"errors"
	"fmt"
	"os/exec"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
	"github.com/plumbline/plumbline/state/model"
)

// subject is connection 1, which a test edits, in a service of its own.
type subject struct {
	*site
	*testing.T
	service    *cloud.VPNService
	connection *cloud.Connection
}

// testAttributes edits each attribute of one connection while another of the
// same router, which must not notice, is under a ping.
func testAttributes(t *testing.T, c *cloud.Cloud) {
	s := newSite(t, c)
	startPlumbline(t, s.host)
	s.connect(t, s.addService(t, s.tenant), 0)
	service := s.addService(t, s.tenant)

	run := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			s.peer.Accept(t, tunnel(0), tunnel(1))
			wire, ping := lab.StartCapture(t, "", cloud.WAN), s.guest.StartPing(t, farHost(0))
			test(t)
			lossless(t, ping)
			wire.Tunnelled()
		})
	}
	for _, attribute := range []struct {
		name string
		test func(subject)
	}{
		{"name", subject.name},
		{"psk", subject.key},
		{"peer_address", subject.peerAddress},
		{"peer_id", subject.peerID},
		{"local_id", subject.localID},
		{"peer_cidrs", subject.peerCIDRs},
		{"mtu", subject.mtu},
		{"initiator", subject.initiator},
		{"dpd", subject.dpd},
		{"admin_state_up", subject.enabled},
		{"service_admin_state_up", subject.serviceEnabled},
	} {
		run(attribute.name, func(t *testing.T) { attribute.test(subject{s, t, service, s.connect(t, service, 1)}) })
	}
	run("ep_group_ids", s.endpointGroups)
}

func (s subject) set(changes cloud.Connection) {
	s.Helper()
	must(s.T, s.edit(s.connection, changes))
}

func (s subject) goesDown() {
	s.Helper()
	lab.Eventually(s.T, "the status", s.HasStatus("DOWN", s.connection))
}

// renegotiates has the peer accept only what the changes make of the connection,
// and demands a new SA that carries traffic to far host n.
func (s subject) renegotiates(changes cloud.Connection, n int, atPeer func(*cloud.Tunnel)) {
	s.Helper()
	far := tunnel(1)
	atPeer(&far)
	s.peer.Accept(s.T, tunnel(0), far)
	old := s.local(s.T, s.connection).Children[0].SPIIn
	s.set(changes)
	lab.Eventually(s.T, "a new SA", func() error {
		if now := s.local(s.T, s.connection); len(now.Children) != 1 || now.Children[0].SPIIn == old {
			return fmt.Errorf("the connection is %+v", now)
		}
		return nil
	})
	s.Sync(s.T)
	s.works(s.T, s.connection, n)
}

func (s subject) name() {
	old := s.local(s.T, s.connection).Children[0].SPIIn
	s.set(cloud.Connection{Object: cloud.Named("Zürich office")})
	lab.Eventually(s.T, "the name", func() error { return contains(s.local(s.T, s.connection).Label, "Zürich office") })
	must(s.T, contains(s.local(s.T, s.connection).Children[0].SPIIn, old))
}

func (s subject) key() {
	const key = "0x12 clé #1"
	s.set(cloud.Connection{Key: "not what the peer has"})
	s.goesDown()
	far := tunnel(1)
	far.Key = key
	s.peer.Accept(s.T, tunnel(0), far)
	s.set(cloud.Connection{Key: key})
	s.works(s.T, s.connection, 1)
}

func (s subject) peerAddress() {
	s.renegotiates(cloud.Connection{PeerAddress: "192.0.2.202"}, 1, func(far *cloud.Tunnel) { far.ID, far.Address = far.Address, "192.0.2.202" })
}

func (s subject) peerID() {
	s.renegotiates(cloud.Connection{PeerID: "peer.example.com"}, 1, func(far *cloud.Tunnel) { far.ID = "peer.example.com" })
}

// The server makes names of both ids when either is one.
func (s subject) localID() {
	s.renegotiates(cloud.Connection{LocalID: "cloud.example.com"}, 1, func(far *cloud.Tunnel) {
		far.GatewayID, far.ID = "cloud.example.com", "@"+far.Address
	})
}

func (s subject) peerCIDRs() {
	s.renegotiates(cloud.Connection{PeerCIDRs: []string{tunnel(2).Prefix}}, 2, func(far *cloud.Tunnel) { far.Prefix = tunnel(2).Prefix })
}

func (s subject) mtu() {
	large := s.guest.Reaches(farHost(1), "-Mdo", "-s1250")
	lab.Eventually(s.T, "a large packet", large)
	s.set(cloud.Connection{MTU: 1200})
	lab.Eventually(s.T, "a large packet to be refused", func() error { return contains(fmt.Sprint(large()), "1200") })
	lab.Eventually(s.T, "a packet that fits", s.guest.Reaches(farHost(1), "-Mdo", "-s1172"))
}

func (s subject) initiator() {
	hangUp := func() {
		argv := s.peer.SwanctlCommand("--terminate", "--ike", tunnel(1).Name)
		_ = exec.Command(argv[0], argv[1:]...).Run() // There may be nothing to end.
	}
	s.set(cloud.Connection{Initiator: "response-only"})
	lab.Eventually(s.T, "the gateway to wait for a call", func() error {
		hangUp()
		return contains(string(s.local(s.T, s.connection).Cause), string(model.CauseAwaitingPeer))
	})
	s.goesDown()

	far := tunnel(1)
	far.Gateway = s.service.Address
	s.peer.Accept(s.T, tunnel(0), far)
	s.peer.Swanctl("--initiate", "--child", far.Name)
	s.works(s.T, s.connection, 1)

	hangUp()
	s.goesDown()
	s.set(cloud.Connection{Initiator: "bi-directional"})
	s.works(s.T, s.connection, 1)
}

// By default it would take two minutes to notice a silent peer.
func (s subject) dpd() {
	s.renegotiates(cloud.Connection{DPD: cloud.DPD{Action: "restart", Interval: 1, Timeout: 6}}, 1, func(*cloud.Tunnel) {})
	resume := s.peer.Silence(s.T, tunnel(1).Address)
	s.goesDown()
	resume()
	s.works(s.T, s.connection, 1)
}

func (s subject) enabled() {
	s.switches(func(on bool) { s.set(cloud.Connection{Object: cloud.Object{Enabled: &on}}) })
}

func (s subject) serviceEnabled() {
	s.switches(func(on bool) {
		must(s.T, s.Update(&cloud.VPNService{Object: cloud.Object{ID: s.service.ID, Enabled: &on}}))
		lab.Eventually(s.T, "the service's status", s.HasStatus(map[bool]string{true: "ACTIVE", false: "DOWN"}[on], s.service))
	})
}

func (s subject) switches(turn func(on bool)) {
	turn(false)
	s.goesDown()
	lab.Eventually(s.T, "traffic to stop", fails(s.guest.Reaches(farHost(1))))
	turn(true)
	s.works(s.T, s.connection, 1)
}

func fails(cond func() error) func() error {
	return func() error {
		if cond() == nil {
			return errors.New("it still works")
		}
		return nil
	}
}

func (s *site) endpointGroups(t *testing.T) {
	subnet := s.AddSubnet(t, s.tenant, "10.1.1.0/24")
	guest := s.host.AddGuest(t, subnet)
	otherLocal, otherPeer := s.AddGroup(t, "subnet", subnet.ID), s.AddGroup(t, "cidr", tunnel(2).Prefix)
	service := &cloud.VPNService{Router: s.tenant.Router.ID}
	s.Create(t, service)
	connection := s.connection(service, 1)
	connection.PeerCIDRs, connection.LocalGroup, connection.PeerGroup = nil, s.AddGroup(t, "subnet", s.tenant.Subnets[0].ID), s.AddGroup(t, "cidr", tunnel(1).Prefix)
	s.Create(t, connection)
	s.Sync(t)
	s.works(t, connection, 1)

	subject{s, t, service, connection}.renegotiates(cloud.Connection{PeerGroup: otherPeer}, 2, func(far *cloud.Tunnel) { far.Prefix = tunnel(2).Prefix })

	must(t, s.edit(connection, cloud.Connection{LocalGroup: otherLocal}))
	lab.Eventually(t, "the other subnet's SA", func() error { return contains(s.peer.Swanctl("--list-sas"), subnet.CIDR) })
	lab.Eventually(t, "the other subnet's traffic", guest.Reaches(farHost(2)))
}
