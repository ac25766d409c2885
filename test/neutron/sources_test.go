//go:build acceptance

package neutron

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

var seeds = flag.Int("seeds", 3, "how many random clouds to compare the sources on")

// testSources compares RPC with the database on random VPNs of two routers.
func testSources(t *testing.T, c *cloud.Cloud) {
	host := c.AddHost(t, "")
	tenants := []*cloud.Tenant{c.AddTenant(t, "one", "10.1.0.0/24", "10.1.1.0/24"), c.AddTenant(t, "two", "10.2.0.0/24")}
	agent := startPlumbline(t, host)
	for _, tenant := range tenants { // A service without connections, which also spares each seed the making of a gateway.
		c.Create(t, &cloud.VPNService{Router: tenant.Router.ID})
	}
	agent.Stop(t)

	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			g := &generator{Cloud: c, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t}
			for _, tenant := range tenants {
				for range 1 + g.IntN(2) {
					g.service(tenant)
				}
			}

			// From nothing, the two would make the same.
			byRPC, byDB := reconcile(t, host, "--dry-run", "--source", "rpc"), reconcile(t, host, "--dry-run", "--source", "db")
			lab.Same(t, string(byRPC.Changes), string(byDB.Changes))
			lab.Same(t, fmt.Sprintln(ofType(byRPC, "invalid")), fmt.Sprintln(ofType(byDB, "invalid")))
			for _, id := range g.enabled {
				must(t, contains(byDB.String(), id))
			}

			// A plan shows no key. But what the one has loaded, the other finds in order.
			agent := host.StartPlumbline(t)
			lab.Eventually(t, "the database to agree with the daemon", func() error {
				if p := reconcile(t, host, "--dry-run"); !p.changesNothing() || len(ofType(p, "invalid")) < len(p.Problems) {
					return errors.New(p.String())
				}
				return nil
			})
			agent.Stop(t)
			destroy(t, host)
		})
	}
}

func ofType(p plan, kind string) []problem {
	return slices.DeleteFunc(slices.Clone(p.Problems), func(p problem) bool { return p.Type != kind })
}

// generator creates VPNs that the API accepts, whether or not they can work.
type generator struct {
	*cloud.Cloud
	*rand.Rand
	t       *testing.T
	peers   int
	enabled []string // the connections that a plan must load or refuse
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) object() cloud.Object {
	return cloud.Object{Name: pick(g, "", "branch", "Zürich 東京", `a "b" \c`), Enabled: new(g.IntN(6) > 0)}
}

func (g *generator) service(tenant *cloud.Tenant) {
	service := cloud.VPNService{Object: g.object(), Router: tenant.Router.ID, Subnet: pick(g, "", pick(g, tenant.Subnets...).ID)}
	g.Create(g.t, &service)
	for range 1 + g.IntN(2) {
		connection := g.connection(service.ID)
		prefixes := connection.PeerCIDRs
		if service.Subnet == "" {
			var subnets []string
			for _, i := range g.Perm(len(tenant.Subnets))[:1+g.IntN(len(tenant.Subnets))] {
				subnets = append(subnets, tenant.Subnets[i].ID)
			}
			connection.PeerCIDRs, connection.LocalGroup, connection.PeerGroup = nil, g.AddGroup(g.t, "subnet", subnets...), g.AddGroup(g.t, "cidr", prefixes...)
		}
		g.Create(g.t, connection)
		if *service.Enabled && *connection.Enabled {
			g.enabled = append(g.enabled, connection.ID)
		}
	}
}

func (g *generator) suite() cloud.Suite {
	return cloud.Suite{
		Cipher:   pick(g, "3des", "aes-128", "aes-192", "aes-256", "aes-128-ctr", "aes-256-gcm-16"),
		Hash:     pick(g, "sha1", "sha256", "sha384", "sha512"),
		Group:    pick(g, "group2", "group5", "group14", "group19", "group31"),
		Lifetime: cloud.Lifetime{Value: 600 + g.IntN(86400)},
	}
}

func (g *generator) connection(service string) *cloud.Connection {
	ike := cloud.IKEPolicy{Suite: g.suite(), Version: pick(g, "v1", "v2", "v2"), Mode: pick(g, "main", "main", "main", "aggressive")}
	ipsec := cloud.IPsecPolicy{Suite: g.suite(), Protocol: pick(g, "esp", "esp", "esp", "esp", "esp", "ah", "ah-esp")}
	g.Create(g.t, &ike)
	g.Create(g.t, &ipsec)
	g.peers++
	n := 200 + g.peers
	address := fmt.Sprintf(pick(g, "192.0.2.%d", "192.0.2.%d", "2001:db8::%d"), n)
	prefixes := []string{fmt.Sprintf("10.200.%d.%d/24", n, pick(g, 0, 0, 5)), fmt.Sprintf("10.199.%d.0/25", n)}
	return &cloud.Connection{
		Object: g.object(), Service: service, IKEPolicy: ike.ID, IPsecPolicy: ipsec.ID,
		PeerAddress: address, PeerCIDRs: prefixes[:1+g.IntN(2)],
		PeerID:    pick(g, address, address, fmt.Sprintf("peer%d.example.com", n), fmt.Sprintf("peer%d@example.com", n)),
		LocalID:   pick(g, "", "", "192.0.2.199", "cloud.example.com", "@cloud"),
		Key:       pick(g, "plain", " padded ", `clé "鍵" \ $x`, "0sQUJD") + fmt.Sprint(n),
		MTU:       pick(g, 0, 1280, 1400),
		Initiator: pick(g, "bi-directional", "bi-directional", "response-only"),
		DPD:       cloud.DPD{Action: pick(g, "hold", "clear", "restart", "restart-by-peer", "disabled"), Interval: 5 + g.IntN(30), Timeout: 60 + g.IntN(100)},
	}
}
