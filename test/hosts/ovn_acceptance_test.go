//go:build acceptance

package hosts_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

// boundTo names the chassis that have bound the amphora's ports.
func (c *cluster) boundTo(a amphora) string {
	return strings.TrimSpace(lab.Sh(c, `ovn-sbctl show | awk '$1 == "Chassis" { chassis = $2 } /`+a.ID+`/ { print chassis }'`))
}

func (a amphora) reachMember() error {
	_, err := a.host.Run("ip", "netns", "exec", a.namespace(), "timeout", "2", "busybox", "wget", "-qO-", "http://"+member+":8080")
	return err
}

func TestAcceptanceACutOffHostIsFencedOnOVN(t *testing.T) {
	for name, cut := range map[string][]string{"from the controllers": {mgmt}, "from OVN too": {mgmt, control}} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, options{ovn: true})
			if c == nil {
				return
			}
			singles, pair := c.onEachHost(), c.pair()
			active, _ := c.roles(pair)
			lost := active.host
			single := singles[lost.number-1]
			old := []amphora{single.amphorae[0], active}
			for _, a := range old {
				c.AwaitText("the chassis of "+a.ID, lost.Name, func() string { return c.boundTo(a) })
				c.Eventually("the member to be reached", a.reachMember)
			}

			lost.Cut(cut...)
			c.settle(c.without(lost), single, pair)
			lost.agent.Kill() // Nor may its next start claim anything.
			lost.agent.Launch()
			c.says(lost, "no leader answers")
			for n, lb := range []*balancer{single, pair} {
				if !old[n].holds(lb.VIP) {
					t.Fatalf("%v has given up %s, so there was nothing to fence", old[n], lb.VIP)
				}
				c.AwaitText("the chassis of "+old[n].ID, "", func() string { return c.boundTo(old[n]) })
				c.Eventually("the old amphora to reach nobody", func() error {
					if old[n].reachMember() == nil {
						return errors.New("the member answers it")
					}
					return nil
				})
				// From now on, a request that went there would hang.
				lost.Sh(t, "for pid in $(ip netns pids "+old[n].namespace()+"); do if grep -q haproxy /proc/$pid/comm; then kill -STOP $pid; fi; done")
				c.Reaches(lb.URL(), member)
				c.KeepAsking(lb.URL())
			}

			t.Log("it claims nothing as it comes back")
			for _, bridge := range slices.Backward(cut) {
				lost.Heal(bridge)
				lab.Sh(t, "ovn-nbctl --timeout=60 --wait=hv sync")
			}
			c.awaitStatus("DELETED", old...)
			c.awaitBare(lost)
			c.unmoved(single, pair)
		})
	}
}

func TestAcceptanceTheOVNProviderOutlivesItsWriter(t *testing.T) {
	c := newCluster(t, options{ovn: true})
	if c == nil {
		return
	}
	c.StartMember("member", member+":8081", "second")
	lb := c.api.Create(`{"loadbalancer": {"provider": "ovn", "vip_subnet_id": "` + serve.LANSubnet + `", "listeners": [{"protocol": "TCP", "protocol_port": 80,
		"default_pool": {"name": "servers", "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT", "members": [` + serve.LANMember + `]}}]}}`)
	stop := c.KeepAsking(lb.URL())
	row := lab.Sh(t, "ovn-nbctl --bare --columns _uuid list Load_Balancer")
	knows := func(h *host) bool {
		status, _ := h.Run(lab.Binary(t), "status")
		return strings.Contains(status, lb.ID)
	}

	first := c.hosts[slices.IndexFunc(c.hosts, knows)]
	first.Cut(mgmt)
	c.api.Do("POST", lb.MembersPath(), `{"member": {"address": "`+member+`", "protocol_port": 8081}}`)
	c.api.Await(lb.Path(), "ACTIVE")
	c.Reaches(lb.URL(), member+",second")

	t.Log("the former writer lets go, and leaves the rows")
	first.Heal(mgmt)
	c.Eventually(first.Name+" to let go", func() error {
		if knows(first) {
			return errors.New("it still has it")
		}
		return nil
	})
	c.Reaches(lb.URL(), member+",second")
	lab.Same(t, row, lab.Sh(t, "ovn-nbctl --bare --columns _uuid list Load_Balancer"))

	t.Log("they go with the load balancer, though their writer is dead")
	stop()
	c.hosts[slices.IndexFunc(c.hosts, knows)].kill()
	c.api.Delete(lb)
	lab.Same(t, "", lab.Sh(t, "ovn-nbctl lb-list"))
}
