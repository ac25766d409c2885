//go:build acceptance

package neutron

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/plumbline/plumbline/internal/lab/cloud"
)

// buildRecordedCloud returns its five routers.
func buildRecordedCloud(t *testing.T, c *cloud.Cloud) (routers []string) {
	t.Helper()
	ike := func(name, version string, suite cloud.Suite) string {
		policy := cloud.IKEPolicy{Object: cloud.Named(name), Suite: suite, Version: version}
		c.Create(t, &policy)
		return policy.ID
	}
	ipsec := func(name, protocol string, suite cloud.Suite) string {
		policy := cloud.IPsecPolicy{Object: cloud.Named(name), Suite: suite, Protocol: protocol}
		c.Create(t, &policy)
		return policy.ID
	}
	service := func(name string, tenant *cloud.Tenant, subnet string) string {
		service := cloud.VPNService{Object: cloud.Named(name), Router: tenant.Router.ID, Subnet: subnet}
		c.Create(t, &service)
		return service.ID
	}
	// What a connection leaves out is modern, with the peer 192.0.2.N and the prefix 10.N.0.0/24.
	modernIKE, modernIPsec := ike("modern", "v2", modern), ipsec("modern", "esp", modern)
	connect := func(name, service string, n int, conn cloud.Connection) {
		conn.Name, conn.Service, conn.Key = name, service, cmp.Or(conn.Key, "recorded-key")
		conn.IKEPolicy, conn.IPsecPolicy = cmp.Or(conn.IKEPolicy, modernIKE), cmp.Or(conn.IPsecPolicy, modernIPsec)
		conn.PeerAddress = cmp.Or(conn.PeerAddress, fmt.Sprint("192.0.2.", n))
		conn.PeerID = cmp.Or(conn.PeerID, conn.PeerAddress)
		if conn.PeerCIDRs == nil && conn.PeerGroup == "" {
			conn.PeerCIDRs = []string{fmt.Sprintf("10.%d.0.0/24", n)}
		}
		c.Create(t, &conn)
	}

	first := c.AddTenant(t, "router-1", "10.1.0.0/24", "10.1.1.0/24", "10.1.2.0/24")
	bySubnet, legacy := service("subnet-mode", first, first.Subnets[0].ID), cloud.Suite{Cipher: "3des", Hash: "sha1", Group: "group2"}
	for i, conn := range []cloud.Connection{
		{Object: cloud.Named("plain")},
		{Object: cloud.Named("defaults"), IKEPolicy: ike("defaults", "", cloud.Suite{}), IPsecPolicy: ipsec("defaults", "", cloud.Suite{})},
		{Object: cloud.Named("names"), PeerID: "peer.example.com", LocalID: "192.0.2.99"},
		{Object: cloud.Named("legacy"), IKEPolicy: ike("legacy", "", legacy), IPsecPolicy: ipsec("legacy", "", legacy)},
		{Object: cloud.Object{Name: "disabled", Enabled: new(false)}},
		{Object: cloud.Named("response-only"), Initiator: "response-only", MTU: 1400, DPD: cloud.DPD{Action: "clear", Interval: 10, Timeout: 40}},
		{Object: cloud.Named("ah-esp"), IPsecPolicy: ipsec("ah-esp", "ah-esp", modern)},
		{Object: cloud.Named("host-bits"), PeerCIDRs: []string{"10.207.0.5/24"}},
		{Object: cloud.Named("Zürich 東京"), Key: `clé "secrète" 鍵`},
		{Object: cloud.Named("ipv6-peer"), PeerAddress: "2001:db8::200"},
	} {
		connect(conn.Name, bySubnet, 200+i, conn)
	}
	connect("groups", service("group-mode", first, ""), 210, cloud.Connection{
		LocalGroup: c.AddGroup(t, "subnet", first.Subnets[1].ID, first.Subnets[2].ID),
		PeerGroup:  c.AddGroup(t, "cidr", "10.210.0.0/24", "10.210.1.0/24"),
	})

	routers = []string{first.Router.ID}
	for i, name := range []string{"single", "empty", "elsewhere", "unscheduled"} {
		n := 2 + i
		tenant := c.AddTenant(t, fmt.Sprint("router-", n), fmt.Sprintf("10.%d.0.0/24", n))
		routers = append(routers, tenant.Router.ID)
		if id := service(name, tenant, tenant.Subnets[0].ID); name != "empty" {
			connect(name, id, 220+n, cloud.Connection{})
		}
	}
	return routers
}
