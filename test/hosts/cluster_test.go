// Package hosts_test tries load balancers on three hosts and two controllers with
// MariaDB. Each of the five is a machine of its own, which can be killed or cut off.
package hosts_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
	"github.com/plumbline/plumbline/internal/netns"
)

func TestMain(m *testing.M) { lab.Main(m) }

// The lab's bridges. Its own namespace has the database on mgmt, and the client and the member on lan.
const (
	mgmt = "mgmt"
	lan  = "lan"

	labAddress = "172.16.0.254"
	member     = "10.1.0.11"
	hostsPort  = ":9443"
)

// options is how a cluster differs from one on Linux bridges with the default settings.
type options struct {
	settings string   // more of the controllers' octavia.conf
	zones    []string // of the hosts, in order
	// converged has the controllers be two of the hosts.
	converged bool
	ovn       bool
	// tapped has them reach the database through the cluster's tap.
	tapped bool
}

// timeout is the default heartbeat_timeout.
const timeout = 5 * time.Second

// patient is for gate tests: no load on the machine makes a host look dead.
const patient = "[health_manager]\nheartbeat_timeout = 10\n"

type cluster struct {
	*serve.Site
	options
	hosts       []*host
	controllers []*controller
	// api takes the requests. It began as the standby.
	api        *controller
	tap        *serve.Tap
	pairFlavor string
}

// host is a machine with an agent.
type host struct {
	*lab.Machine
	agent  *serve.Daemon
	number int
}

type controller struct {
	*serve.Controller
	machine *lab.Machine
	address string
}

// newCluster returns nil where [lab.Isolate] returns false. Otherwise the first controller leads, and all hosts live.
func newCluster(t *testing.T, o options) *cluster {
	t.Helper()
	if !lab.Isolate(t, "haproxy", "keepalived") {
		return nil
	}
	c := &cluster{Site: serve.NewSite(t, serve.Subnets), options: o}
	lab.Sh(t, `ip link add mgmt address 02:00:00:00:16:fe up type bridge; ip address add `+labAddress+`/24 dev mgmt`)
	if o.ovn {
		c.startOVN()
	} else {
		lab.Sh(t, `ip link add lan address 02:00:00:00:00:01 up type bridge; ip address add `+member+`/16 dev lan`)
		c.StartMember(netns.Host, member+":8080", member)
	}
	database := labAddress
	if o.tapped {
		c.tap, database = c.StartTap(labAddress), labAddress+serve.TapPort
	}
	c.OnMariaDB(database, "--bind-address="+labAddress)
	c.Flags = append(c.Flags, "--config-file", c.Write("settings.conf", o.settings))
	c.Must(os.Mkdir(c.Dir+"/certificates", 0o700))

	for n := 1; n <= 3; n++ {
		h := &host{Machine: lab.NewMachine(t, fmt.Sprint("hv", n)), number: n}
		c.wire(h)
		c.hosts = append(c.hosts, h)
	}
	c.addController(1)
	c.leader()
	c.api = c.addController(2)
	for _, h := range c.hosts {
		if h.agent == nil {
			h.agent = c.NewDaemon(h.Machine, h.Name, "run", "-f", "subnets.yaml", "--token-file", c.invite(h),
				"--controller", c.controllers[0].address+hostsPort+","+c.controllers[1].address+hostsPort)
			h.agent.Launch()
		}
	}
	c.awaitHosts("hv1 alive, hv2 alive, hv3 alive")
	return c
}

func (c *cluster) connect(m *lab.Machine, number int) (address string) {
	address = fmt.Sprint("172.16.0.", number)
	m.Plug(mgmt, mgmt)
	m.Sh(c, fmt.Sprintf("ip link set mgmt address 02:00:00:00:16:%02x; ip address add %s/24 dev mgmt", number, address))
	if c.ovn {
		c.connectToOVN(m, number)
	}
	return address
}

const makeBridge = "ip link add lan up type bridge; ip link set uplink master lan"

// wire does what a host's own start-up would.
func (c *cluster) wire(h *host) {
	c.connect(h.Machine, h.number)
	if c.ovn {
		c.startChassis(h)
		return
	}
	h.Plug(lan, "uplink")
	h.Sh(c, makeBridge)
}

func (c *cluster) addController(number int) *controller {
	var next controller
	flags := []string{"--allow-remote-without-auth", "--certificates", "certificates"}
	if c.converged {
		next.machine, next.address = c.hosts[number-1].Machine, fmt.Sprint("172.16.0.", number)
	} else {
		next.machine = lab.NewMachine(c, fmt.Sprint("controller", number))
		next.address, flags = c.connect(next.machine, 100+number), append(flags, "--no-agent")
	}
	next.Controller = c.PrepareOn(next.machine, next.address+":9876", append(flags, "--listen-hosts", next.address+hostsPort, "--metrics", next.metrics())...)
	next.Start()
	if c.converged {
		c.hosts[number-1].agent = next.Daemon
	}
	c.controllers = append(c.controllers, &next)
	return &next
}

func (c *controller) metrics() string { return c.address + ":9712" }

// leader waits until one of the controllers holds the lease.
func (c *cluster) leader() (found *controller) {
	c.Helper()
	c.Eventually("a leader", func() error {
		lease := c.Database.SQL("SELECT document FROM octavia.documents WHERE kind = 'lease'")
		for _, found = range c.controllers {
			if strings.Contains(lease, found.address+hostsPort) {
				return nil
			}
		}
		return fmt.Errorf("the lease is %q", lease)
	})
	return found
}

func (c *cluster) other(than *controller) *controller {
	return c.controllers[1-slices.Index(c.controllers, than)]
}

// operate runs plumbline host, which must succeed.
func (c *cluster) operate(args ...string) string {
	c.Helper()
	return c.Stdout(slices.Concat([]string{"host"}, args, c.Flags)...)
}

// invite returns the path of a new token.
func (c *cluster) invite(h *host) string {
	args := []string{"invite", h.Name}
	if c.zones != nil {
		args = append(args, "--zone", c.zones[h.number-1])
	}
	return c.Write(h.Name+".token", c.operate(args...))
}

// awaitHosts takes each one's name and liveness.
func (c *cluster) awaitHosts(want string) {
	c.Helper()
	c.AwaitText("the hosts", want, func() string {
		var list struct {
			Hosts []struct{ Name, Liveness string }
		}
		c.Must(json.Unmarshal([]byte(c.operate("list", "-o", "json")), &list))
		var all []string
		for _, h := range list.Hosts {
			all = append(all, h.Name+" "+h.Liveness)
		}
		return strings.Join(all, ", ")
	})
}

// kill pulls a host's plug.
func (h *host) kill() {
	h.Kill()
	h.agent.AwaitKilled()
}

// reboot brings a killed host back, with its agent.
func (c *cluster) reboot(h *host) {
	h.Boot()
	c.wire(h)
	h.agent.Launch()
}

// without lists the other hosts.
func (c *cluster) without(lost ...*host) []*host {
	return slices.DeleteFunc(slices.Clone(c.hosts), func(h *host) bool { return slices.Contains(lost, h) })
}

// says waits until the host's status has the text.
func (c *cluster) says(h *host, text string) {
	c.Helper()
	c.Eventually(fmt.Sprintf("%s to say %q", h.Name, text), func() error {
		if out, err := h.Run(lab.Binary(c), "status"); !strings.Contains(out, text) {
			return fmt.Errorf("%s: %w", out, err)
		}
		return nil
	})
}
