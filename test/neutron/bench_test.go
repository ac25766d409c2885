//go:build bench

package neutron

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

const (
	newConnections = 3
	// The stock agent takes some ten seconds for each router, and longer when there are many.
	benchPatience = 5 * time.Minute
)

// bench is a site whose routers each have one tunnel, but for a spare one.
type bench struct {
	*site
	routers int
	spare   *cloud.VPNService
}

// TestBenchNeutron measures Plumbline and the stock agent in turn, on one host
// of a cloud that grows.
func TestBenchNeutron(t *testing.T) {
	if !cloud.Isolate(t) {
		return
	}
	b := &bench{site: newSite(t, cloud.New(t, cloud.Classic))}
	for _, routers := range []int{1, 20, 50} {
		t.Run(fmt.Sprint(routers), func(sized *testing.T) {
			b.grow(t, routers)
			sized.Run("plumbline", func(t *testing.T) {
				start := func() *cloud.Process { return b.host.StartPlumbline(t) }
				agent, err := b.measureStart(t, start)
				must(t, err)
				b.measureChanges(t, agent, start).Stop(t)
				destroy(t, b.host)
			})
			sized.Run("stock", func(t *testing.T) {
				start := func() *cloud.Process { return b.host.StartStock(t) }
				agent, err := b.measureStart(t, start)
				if err != nil {
					b.figure(t, "cold start", "over %v: %v", benchPatience, err)
				} else if routers == 1 { // Each change makes it visit every router, which takes minutes at 20.
					agent = b.measureChanges(t, agent, start)
				}
				agent.Stop(t)
				b.clearStock(t)
			})
		})
	}
}

// grow needs a live agent for a while, without which the server creates no service.
func (b *bench) grow(t *testing.T, routers int) {
	agent := b.host.StartPlumbline(t)
	cloud.Await(t, "a live agent", b.host.Alive)
	if b.spare == nil {
		b.spare = b.addService(t, b.AddTenant(t, "spare", "10.0.0.0/24"))
	}
	for ; b.routers < routers; b.routers++ {
		tenant := b.tenant
		if b.routers > 0 {
			tenant = b.AddTenant(t, "tenant", fmt.Sprintf("10.%d.0.0/24", 1+b.routers))
		}
		b.Create(t, b.connection(b.addService(t, tenant), 0))
	}
	must(t, b.awaitTunnels(routers))
	b.Sync(t)
	agent.Stop(t)
	destroy(t, b.host)
}

func (b *bench) figure(t *testing.T, name, format string, args ...any) {
	fmt.Printf("%2d routers  %-9s  %-22s %s\n", b.routers, path.Base(t.Name()), name, fmt.Sprintf(format, args...))
}

// measureStart returns the running agent, and an error if it has not finished starting.
func (b *bench) measureStart(t *testing.T, start func() *cloud.Process) (*cloud.Process, error) {
	must(t, b.awaitTunnels(0))
	lab.AwaitQuiet(t)
	began := time.Now()
	agent := start()
	if err := b.awaitTunnels(b.routers); err != nil {
		return agent, err
	}
	b.figure(t, "cold start", "%v", time.Since(began).Round(10*time.Millisecond))

	own, gateways := megabytes(t, b.host)
	b.figure(t, "memory (PSS)", "%.0f MB the agent, %.1f MB a gateway, %.0f MB in all", own, gateways/float64(b.routers), own+gateways)
	return agent, nil
}

// measureChanges returns the agent that has replaced the running one.
func (b *bench) measureChanges(t *testing.T, agent *cloud.Process, start func() *cloud.Process) *cloud.Process {
	b.host.Introduce(t)
	b.newConnection(t) // which an agent comes to only when it has finished starting
	var times []time.Duration
	for range newConnections {
		lab.AwaitQuiet(t)
		times = append(times, b.newConnection(t))
	}
	slices.Sort(times)
	b.figure(t, "API answer, to ACTIVE", "median %v, slowest %v", times[len(times)/2], times[len(times)-1])

	ping := b.guest.StartPing(t, farHost(0))
	agent.Stop(t)
	agent = start()
	b.newConnection(t)
	b.figure(t, "restart", "%v", ping.End(t))
	return agent
}

// newConnection times the spare router's first connection, and deletes it again.
func (b *bench) newConnection(t *testing.T) time.Duration {
	connection := b.connection(b.spare, 1)
	b.Create(t, connection)
	began := time.Now()
	until(t, b.HasStatus("ACTIVE", connection))
	took := time.Since(began).Round(10 * time.Millisecond)
	b.Delete(t, connection)
	until(t, func() error {
		if strings.Contains(b.host.Sh(t, "ip netns list"), b.spare.Router) {
			return errors.New("the spare router's gateway is still there")
		}
		return nil
	})
	return took
}

func (b *bench) awaitTunnels(want int) error {
	return poll(func() error {
		if got := strings.Count(b.peer.Swanctl("--list-sas", "--ike", tunnel(0).Name), "INSTALLED"); got != want {
			return fmt.Errorf("the peer has %d tunnels, want %d", got, want)
		}
		return nil
	})
}

func until(t *testing.T, cond func() error) {
	t.Helper()
	must(t, poll(cond))
}

// poll asks often enough for a time taken around it, and seldom enough to leave the CPU to the agent.
func poll(cond func() error) error {
	for began := time.Now(); ; time.Sleep(max(50*time.Millisecond, time.Since(began)/50)) {
		if err := cond(); err == nil || time.Since(began) > benchPatience {
			return err
		}
	}
}

// megabytes adds up the host's processes, other than the switch's and the lab's.
func megabytes(t *testing.T, host *cloud.Host) (agent, gateways float64) {
	fs, err := procfs.NewFS(host.Path("/proc"))
	must(t, err)
	all, err := fs.AllProcs()
	must(t, err)
	for _, process := range all {
		name, _ := process.Comm()
		memory, _ := process.ProcSMapsRollup() // It may have ended.
		switch name {
		case "sh", "sleep", "ovsdb-server", "ovs-vswitchd", "ovn-controller":
		case "charon", "starter":
			gateways += float64(memory.Pss) / 1e6
		default:
			agent += float64(memory.Pss) / 1e6
			t.Logf("counted as the agent: %s, %.1f MB, of which %.1f MB anonymous", name, float64(memory.Pss)/1e6, float64(memory.Anonymous)/1e6)
		}
	}
	return agent, gateways
}

// clearStock does for the stock agent's gateways what "plumbline destroy" does for ours.
func (b *bench) clearStock(t *testing.T) {
	b.host.Sh(t, `for started in /var/lib/neutron/ipsec/*/var/run/starter.charon.pid; do kill "$(<$started)"; done
		while pgrep -x starter; do sleep 0.1; done
		for port in $(ovs-vsctl list-ports br-int | grep '^v[gr]'); do ovs-vsctl del-port $port; done
		ip -all netns delete; rm -r /var/lib/neutron/ipsec`)
	lab.Eventually(t, "an empty host", holdsNothing(t, b.host))
}
