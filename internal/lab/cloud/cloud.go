package cloud

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

const (
	// Controller is the address of the API, the broker and the databases.
	Controller = "198.51.100.1"
	// WAN is the lab's bridge that all traffic to the outside crosses.
	WAN = "wan"
)

// Cloud is the controller, with its external network.
type Cloud struct {
	*machine
	Public Network

	t       testing.TB
	queues  Queues
	token   string // an administrator's, if there is a Keystone
	running map[Service]*Process
	hosts   int // how many there have been
}

// Isolate is [lab.Isolate] for a test that starts a cloud.
func Isolate(t *testing.T) bool {
	t.Helper()
	return lab.Isolate(t, debian13+"/usr/bin/neutron-rpc-server", "chroot", "ip", "ethtool", "ping")
}

// New starts a cloud that has no hosts yet. A lab has room for one.
func New(t testing.TB, queues Queues) *Cloud {
	t.Helper()
	return startCloud(t, queues, serverSettings, Northbound, Southbound, northd)
}

func bootController(t testing.TB, queues Queues, settings string) *Cloud {
	t.Helper()
	lab.Sh(t, "for bridge in mgmt underlay "+WAN+"; do ip link add $bridge up type bridge; done; ip address add 198.51.100.254/24 dev mgmt")
	c := &Cloud{machine: bootMachine(t, "controller"), t: t, queues: queues, running: map[Service]*Process{}}
	c.Plug("mgmt", "mgmt")
	c.write(t, neutronConf, neutronSettings(queues))
	c.write(t, serverConf, settings)
	c.write(t, chroot+"/etc/rabbitmq/rabbitmq.conf", brokerSettings)
	c.Sh(t, "ip address add "+Controller+`/24 dev mgmt
		for db in nb sb; do ovsdb-tool create /tmp/ovn$db.db /usr/share/ovn/ovn-$db.ovsschema; done`)
	return c
}

// startCloud starts the server with these settings, after what else it needs.
func startCloud(t testing.TB, queues Queues, settings string, needs ...Service) *Cloud {
	t.Helper()
	c := bootController(t, queues, settings)
	c.launch(RabbitMQ)
	c.Start(t, append(needs, MariaDB)...)
	c.Start(t, RabbitMQ, API, RPC)

	c.Public = Network{Object: Named("public"), External: true, Type: "flat", Physical: "public"}
	c.Create(t, &c.Public)
	c.Create(t, &Subnet{
		Object: Named("public-v4"), Network: c.Public.ID, Version: 4,
		CIDR: "192.0.2.0/24", Gateway: "192.0.2.254", Pools: []Pool{{"192.0.2.1", "192.0.2.199"}},
	})
	c.Create(t, &Subnet{
		Object: Named("public-v6"), Network: c.Public.ID, Version: 6,
		CIDR: "2001:db8::/64", Gateway: "2001:db8::fe", Pools: []Pool{{"2001:db8::1", "2001:db8::c7"}},
	})
	return c
}

// Subtest runs a subtest on the whole cloud, whatever the last one left stopped. If
// it fails, the end of the server's logs is printed.
func (c *Cloud) Subtest(t *testing.T, name string, test func(*testing.T, *Cloud)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		c.Start(t, API, RPC)
		t.Cleanup(func() {
			for _, s := range slices.Sorted(maps.Keys(c.running)) {
				if t.Failed() && (s == API || s == RPC) {
					c.running[s].logTail(t)
				}
			}
		})
		test(t, c)
	})
}

// Sync returns once every host's switch does what the API has been told. Until
// then a router may itself send a new peer prefix's traffic out, in clear.
func (c *Cloud) Sync(t testing.TB) {
	t.Helper()
	c.Sh(t, "ovn-nbctl --timeout=120 --wait=hv sync")
}

// SQL runs a statement on Neutron's database, and returns its rows.
func (c *Cloud) SQL(t testing.TB, statement string) string {
	t.Helper()
	rows, err := c.Run(packaged("mariadb", "--skip-column-names", "neutron", "--execute", statement)...)
	must(t, err)
	return strings.TrimSpace(rows)
}
