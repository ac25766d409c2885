package hosts_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/lab/serve"
	"github.com/plumbline/plumbline/internal/lists"
)

const amphoraePath = "/v2.0/octavia/amphorae"

// balancer is a load balancer, and its amphorae when it was last seen to have settled.
type balancer struct {
	serve.Object
	amphorae []amphora
	size     int
}

// amphora is one as the API shows it.
type amphora struct {
	ID, Status, Role string
	LoadBalancer     string `json:"loadbalancer_id"`
	Compute          string `json:"compute_id"`
	Address          string `json:"vrrp_ip"`

	host *host
}

func (a amphora) String() string { return fmt.Sprint(a.Compute, " ", a.Status) }

func (a amphora) namespace() string { return "amphora-" + a.ID }

// holds reports whether it has the address.
func (a amphora) holds(vip string) bool {
	out, _ := a.host.Run("ip", "-n", a.namespace(), "address", "show", "to", vip)
	return out != ""
}

// crash kills all that runs in it. A worker may have ended with its master.
func (c *cluster) crash(a amphora) {
	a.host.Sh(c, `pids=$(ip netns pids `+a.namespace()+`); test -n "$pids"; kill -KILL $pids || true`)
}

// namespaces is empty for a host that is dead.
func (h *host) namespaces() []string {
	entries, _ := os.ReadDir(h.Path("/run/netns"))
	return lists.Map(entries, os.DirEntry.Name)
}

// single makes a load balancer, with the fields of [serve.Web], and waits until it serves.
func (c *cluster) single(fields ...string) *balancer {
	c.Helper()
	return c.create(1, fields)
}

func (c *cluster) pair() *balancer {
	c.Helper()
	if c.pairFlavor == "" {
		c.pairFlavor = c.api.Flavor("pair", `{"loadbalancer_topology": "ACTIVE_STANDBY"}`)
	}
	return c.create(2, []string{c.pairFlavor})
}

func (c *cluster) create(size int, fields []string) *balancer {
	c.Helper()
	lb := &balancer{Object: c.api.Create(serve.Web(serve.LANMember, fields...)), size: size}
	c.settle(c.hosts, lb)
	return lb
}

// amphorae lists those that meet the condition.
func (c *cluster) amphorae(wanted func(amphora) bool) (all []amphora) {
	c.Helper()
	_, err := c.api.Call("GET", amphoraePath, "", &all)
	c.Must(err)
	for i, a := range all {
		all[i].host = c.hosts[slices.IndexFunc(c.hosts, func(h *host) bool { return strings.HasPrefix(a.Compute, h.Name+"/") })]
	}
	return slices.DeleteFunc(all, func(a amphora) bool { return !wanted(a) })
}

// awaitStatus waits until the API gives each of the amphorae that status.
func (c *cluster) awaitStatus(want string, all ...amphora) {
	c.Helper()
	for _, a := range all {
		c.api.Await(amphoraePath+"/"+a.ID, want)
	}
}

// settle waits until each load balancer is ACTIVE, has all its amphorae on those hosts, apart if they can be, and serves.
func (c *cluster) settle(on []*host, all ...*balancer) {
	c.Helper()
	for _, lb := range all {
		c.Eventually(lb.VIP+" to settle", func() error {
			lb.amphorae = c.amphorae(func(a amphora) bool { return a.LoadBalancer == lb.ID && a.Status != "PENDING_DELETE" })
			amiss := slices.ContainsFunc(lb.amphorae, func(a amphora) bool {
				return a.Status != "ALLOCATED" || !slices.Contains(on, a.host) || !slices.Contains(a.host.namespaces(), a.namespace())
			})
			status := c.api.Do("GET", lb.Path(), "").Provisioning
			if amiss || status != "ACTIVE" || len(lb.amphorae) != lb.size || lb.size == 2 && len(on) > 1 && lb.amphorae[0].host == lb.amphorae[1].host {
				return fmt.Errorf("it is %s, with %v", status, lb.amphorae)
			}
			return nil
		})
		c.AwaitAnswer(lb.URL(), member)
	}
}

// unmoved demands that each load balancer still has the amphorae that it settled with.
func (c *cluster) unmoved(all ...*balancer) {
	c.Helper()
	for _, lb := range all {
		before := fmt.Sprint(lb.amphorae)
		if c.settle(c.hosts, lb); fmt.Sprint(lb.amphorae) != before {
			c.Errorf("%s has moved from %s to %v", lb.VIP, before, lb.amphorae)
		}
	}
}

// roles waits until just one of a pair has the VIP.
func (c *cluster) roles(pair *balancer) (active, standby amphora) {
	c.Helper()
	c.Eventually("one holder of "+pair.VIP, func() error {
		active, standby = pair.amphorae[0], pair.amphorae[1]
		if first, second := active.holds(pair.VIP), standby.holds(pair.VIP); first == second {
			return fmt.Errorf("both say %t", first)
		} else if second {
			active, standby = standby, active
		}
		return nil
	})
	return active, standby
}

// onEachHost makes singles until each host has one. It returns them in the order of the hosts.
func (c *cluster) onEachHost() []*balancer {
	c.Helper()
	all := make([]*balancer, len(c.hosts))
	for n := range all {
		c.Eventually("placement by load to reach "+c.hosts[n].Name, func() error {
			for all[n] == nil {
				lb := c.single()
				if at := lb.amphorae[0].host.number - 1; all[at] == nil {
					all[at] = lb
					continue
				}
				c.api.Delete(lb.Object) // A host that is late with its call is passed over.
				return fmt.Errorf("it chose %v", lb.amphorae)
			}
			return nil
		})
	}
	return all
}

// awaitBare waits until a host has no amphora, and nothing of one runs.
func (c *cluster) awaitBare(h *host) {
	c.Helper()
	c.Eventually(h.Name+" to be bare", func() error {
		running, _ := h.Run("pgrep", "-a", "haproxy|keepalived")
		if left := strings.Join(h.namespaces(), " ") + running; left != "" {
			return errors.New("it has " + left)
		}
		return nil
	})
}

// deleteAll demands that nothing is left of them, in the store or on those hosts.
func (c *cluster) deleteAll(on []*host, all ...*balancer) {
	c.Helper()
	for _, lb := range all {
		c.api.Delete(lb.Object)
	}
	for _, h := range on {
		c.awaitBare(h)
	}
	if len(on) == len(c.hosts) {
		c.AwaitText("the addresses in use", "", func() string { return c.Database.SQL("SELECT address FROM octavia.addresses") })
		c.NothingStuck()
	}
}
