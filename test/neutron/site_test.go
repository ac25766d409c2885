//go:build acceptance || bench

package neutron

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

var modern = cloud.Suite{Cipher: "aes-256", Hash: "sha256", Group: "group14"}

// site is what most tests begin with: a host, a tenant with a guest there, and
// the outside peer. It has no agent yet, and no VPN.
type site struct {
	*cloud.Cloud
	host   *cloud.Host
	tenant *cloud.Tenant
	guest  cloud.Guest
	peer   *cloud.Peer
	ike    cloud.IKEPolicy
	ipsec  cloud.IPsecPolicy
}

func newSite(t *testing.T, c *cloud.Cloud) *site {
	t.Helper()
	return siteOn(t, c, c.AddHost(t, ""), cloud.Router{Object: cloud.Named("tenant")})
}

func siteOn(t *testing.T, c *cloud.Cloud, host *cloud.Host, router cloud.Router) *site {
	t.Helper()
	s := &site{Cloud: c, host: host, ike: cloud.IKEPolicy{Suite: modern, Version: "v2"}, ipsec: cloud.IPsecPolicy{Suite: modern}}
	s.tenant = c.AddTenantBehind(t, router, "10.1.0.0/24")
	s.guest = s.host.AddGuest(t, s.tenant.Subnets[0])
	s.peer = cloud.StartPeer(t, tunnel(0), tunnel(1))
	c.Create(t, &s.ike)
	c.Create(t, &s.ipsec)
	return s
}

// tunnel is the peer's end of connection number n, and farHost is behind it.
func tunnel(n int) cloud.Tunnel {
	return cloud.Tunnel{
		Name: fmt.Sprint("tunnel", n), Key: fmt.Sprint("secret-of-tunnel-", n),
		Address: fmt.Sprint("192.0.2.20", n), Prefix: fmt.Sprintf("10.200.%d.0/24", n),
	}
}

func farHost(n int) string { return fmt.Sprintf("10.200.%d.1", n) }

// startPlumbline returns once the server lists the agent as alive.
func startPlumbline(t *testing.T, host *cloud.Host, args ...string) *cloud.Process {
	t.Helper()
	agent := host.StartPlumbline(t, args...)
	lab.Eventually(t, "a live agent", host.Alive)
	return agent
}

// addService creates a VPN service for a tenant's first subnet.
func (s *site) addService(t *testing.T, tenant *cloud.Tenant) *cloud.VPNService {
	t.Helper()
	service := &cloud.VPNService{Object: cloud.Named("service"), Router: tenant.Router.ID, Subnet: tenant.Subnets[0].ID}
	s.Create(t, service)
	return service
}

// connection is yet to be created, and fits tunnel n.
func (s *site) connection(service *cloud.VPNService, n int) *cloud.Connection {
	far := tunnel(n)
	return &cloud.Connection{
		Object: cloud.Named(far.Name), Service: service.ID, IKEPolicy: s.ike.ID, IPsecPolicy: s.ipsec.ID,
		PeerAddress: far.Address, PeerID: far.Address, Key: far.Key, PeerCIDRs: []string{far.Prefix},
	}
}

// connect creates connection n, and returns once it works.
func (s *site) connect(t *testing.T, service *cloud.VPNService, n int) *cloud.Connection {
	t.Helper()
	connection := s.connection(service, n)
	s.Create(t, connection)
	s.Sync(t)
	s.works(t, connection, n)
	return connection
}

// works waits until a connection is ACTIVE in the API, and carries the guest's traffic to far host n.
func (s *site) works(t *testing.T, connection *cloud.Connection, n int) {
	t.Helper()
	lab.Eventually(t, "an active connection", s.HasStatus("ACTIVE", connection))
	lab.Eventually(t, "traffic", s.guest.Reaches(farHost(n)))
}

// edit changes the attributes of a connection that are set in changes.
func (s *site) edit(connection *cloud.Connection, changes cloud.Connection) error {
	changes.ID = connection.ID
	return s.Update(&changes)
}

func (s *site) namespace() string { return "qvpn-" + s.tenant.Router.ID }

// holdsNothing is the condition that a host has no trace of any gateway.
func holdsNothing(t *testing.T, host *cloud.Host) func() error {
	return func() error {
		traces := host.Sh(t, `ip netns list; ls -A /run/plumbline/neutron/scopes 2>/dev/null || true
			{ ovs-vsctl list-ports br-int; ls /sys/class/net; ps -eo comm=; } | grep -E '^(vg|vr|charon|starter)' || true`)
		if traces != "" {
			return fmt.Errorf("%s still has: %s", host.Name, strings.Fields(traces))
		}
		return nil
	}
}

// destroy removes all that Plumbline has made on a host.
func destroy(t *testing.T, host *cloud.Host) {
	t.Helper()
	_, err := host.Run(lab.Binary(t), "destroy", "--instance", "neutron")
	must(t, err)
	must(t, holdsNothing(t, host)())
}
