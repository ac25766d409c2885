package hosts_test

import (
	"fmt"
	"slices"
	"testing"
)

func TestAKilledHostsLoadBalancersServeElsewhere(t *testing.T) {
	t.Parallel()
	c := newCluster(t, options{settings: patient})
	if c == nil {
		return
	}
	singles, pair := c.onEachHost(), c.pair()
	active, standby := c.roles(pair)
	lost := active.host
	single, witness := singles[lost.number-1], singles[standby.host.number-1]
	old := single.amphorae[0]
	stop := c.KeepAsking(witness.URL())
	counted := c.api.AwaitConnections(single.Object, 1).TotalConnections

	lost.kill()
	c.settle(c.without(lost), single, pair)
	if !slices.Contains(pair.amphorae, standby) {
		t.Errorf("the survivor %v was replaced too: the pair has %v", standby, pair.amphorae)
	}
	c.unmoved(witness)
	c.api.AwaitConnections(single.Object, counted+1)
	c.api.Await(single.Path(), "operating ONLINE")
	c.awaitStatus("PENDING_DELETE", old, active)

	t.Log("after a reboot it brings nothing back")
	c.reboot(lost)
	c.awaitStatus("DELETED", old, active)
	c.awaitBare(lost)
	c.awaitHosts("hv1 alive, hv2 alive, hv3 alive")
	c.unmoved(single, pair)
	stop()
	c.deleteAll(c.hosts, append(singles, pair)...)
}

// In Octavia's bug 2033734 the second went to ERROR, and stayed there.
func TestBothAmphoraeOfAPairAreReplaced(t *testing.T) {
	t.Parallel()
	c := newCluster(t, options{settings: patient})
	if c == nil {
		return
	}
	pair := c.pair()
	first, second := pair.amphorae[0].host, pair.amphorae[1].host
	first.kill()
	second.kill()
	last := c.without(first, second)
	c.settle(last, pair)
	c.roles(pair)
	c.api.Await(pair.Path(), "operating ONLINE")

	t.Log("a deletion does not wait for dead hosts")
	c.deleteAll(last, pair)
}

func TestAHostThatReturnsGivesUpWhatHasMoved(t *testing.T) {
	t.Parallel()
	c := newCluster(t, options{settings: patient})
	if c == nil {
		return
	}
	singles, pair := c.onEachHost(), c.pair()
	active, _ := c.roles(pair)
	lost := active.host
	single := singles[lost.number-1]
	old := single.amphorae[0]

	lost.Cut(mgmt, lan)
	c.settle(c.without(lost), single, pair)
	if !old.holds(single.VIP) {
		t.Fatal("the host had nothing to give up")
	}
	if fresh := c.pair(); slices.ContainsFunc(fresh.amphorae, func(a amphora) bool { return a.Address == active.Address }) {
		t.Errorf("%s was given out again while the lost host may use it", active.Address)
	}

	lost.Heal(lan, mgmt)
	c.awaitStatus("DELETED", old, active)
	c.awaitBare(lost)
	c.unmoved(single, pair)
}

// stallFailover kills a single's host while no other has the bridge, and returns in the middle of the failover.
func (c *cluster) stallFailover(lb *balancer) (lost *host, resume func()) {
	c.Helper()
	lost = lb.amphorae[0].host
	for _, h := range c.without(lost) {
		h.Sh(c, "ip link delete lan")
	}
	lost.kill()
	c.awaitStatus("PENDING_DELETE", lb.amphorae[0])
	c.api.Await(lb.Path(), "PENDING_UPDATE")
	return lost, func() {
		for _, h := range c.without(lost) {
			h.Sh(c, makeBridge)
		}
	}
}

func TestTheOtherControllerFinishesAFailover(t *testing.T) {
	t.Parallel()
	c := newCluster(t, options{settings: patient})
	if c == nil {
		return
	}
	lb := c.single()
	lost, resume := c.stallFailover(lb)
	leader := c.leader()
	c.api = c.other(leader)
	leader.machine.Kill()
	resume()
	c.settle(c.without(lost), lb)
	c.AwaitText("the number of amphorae, the lost one too,", "2", func() string {
		return fmt.Sprint(len(c.amphorae(func(amphora) bool { return true })))
	})
}
