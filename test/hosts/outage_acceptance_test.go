//go:build acceptance

package hosts_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// outlastJudgement returns once the leader has heard every amphora for longer than the timeout.
func (c *cluster) outlastJudgement(amphorae int) {
	c.Helper()
	var leader *controller
	var before float64
	c.Eventually("the leader to hear the amphorae", func() error {
		if now := c.leader(); now != leader { // After an outage, the lease names its last holder until it lapses.
			leader, before = now, c.Metric(now.metrics(), accepted)
		}
		if beats := c.Metric(leader.metrics(), accepted) - before; beats < float64(amphorae)*(timeout.Seconds()+3) {
			return fmt.Errorf("it has had %g beats", beats)
		}
		return nil
	})
}

const accepted = `plumbline_api_heartbeats_total{outcome="accepted"}`

func TestAcceptanceNothingFailsOverAfterAnOutage(t *testing.T) {
	c := newCluster(t, options{})
	if c == nil {
		return
	}
	all := append(c.onEachHost(), c.pair())
	for _, lb := range all[:3] {
		c.KeepAsking(lb.URL())
	}
	both := func(act func(*controller)) func() {
		return func() {
			for _, each := range c.controllers {
				act(each)
			}
		}
	}
	for _, outage := range []struct {
		name       string
		begin, end func()
	}{
		{"both controllers killed", both((*controller).Kill), both((*controller).Start)},
		{"both frozen", both(func(c *controller) { c.Signal(syscall.SIGSTOP) }), both(func(c *controller) { c.Signal(syscall.SIGCONT) })},
		{"both cut off", both(func(c *controller) { c.machine.Cut(mgmt) }), both(func(c *controller) { c.machine.Heal(mgmt) })},
		{"the database stopped", c.Database.Stop, c.Database.Start},
	} {
		t.Log(outage.name)
		outage.begin()
		time.Sleep(3 * timeout)
		outage.end()
		c.awaitAPI()
		c.outlastJudgement(5)
		c.unmoved(all...)
	}
}

func (c *cluster) awaitAPI() {
	c.Helper()
	c.Eventually("the API", func() error {
		_, err := c.api.Call("GET", amphoraePath, "", nil)
		return err
	})
}

func TestAcceptanceRestartsMoveNothing(t *testing.T) {
	c := newCluster(t, options{converged: true})
	if c == nil {
		return
	}
	all := c.onEachHost()
	for _, lb := range all {
		c.KeepAsking(lb.URL())
	}
	for _, h := range c.hosts {
		h.agent.Stop()
		time.Sleep(2 * timeout)
		h.agent.Launch()
		c.awaitAPI()
		c.awaitHosts("hv1 alive, hv2 alive, hv3 alive")
	}
	c.outlastJudgement(3)
	c.unmoved(all...)
}

func TestAcceptanceTheCircuitBreaker(t *testing.T) {
	c := newCluster(t, options{settings: "[health_manager]\nfailover_threshold = 2\n"})
	if c == nil {
		return
	}
	all := c.onEachHost()
	for _, lb := range all[1:] {
		c.KeepAsking(lb.URL())
	}
	c.hosts[0].Cut(mgmt, lan)
	c.hosts[1].Cut(mgmt)
	c.awaitStatus("FAILOVER_STOPPED", all[0].amphorae[0], all[1].amphorae[0])
	c.AwaitMetric(c.leader().metrics(), "plumbline_api_failover_suspended 1")
	c.Stuck("failover_threshold")

	t.Log("once one is heard again it stays, and the other is replaced")
	c.hosts[1].Heal(mgmt)
	c.settle(c.hosts[1:], all[0])
	c.unmoved(all[1:]...)
}

func TestAcceptanceALeaderThatHearsNoHostMovesNothing(t *testing.T) {
	c := newCluster(t, options{})
	if c == nil {
		return
	}
	all := c.onEachHost()
	for n, h := range c.hosts {
		c.KeepAsking(all[n].URL())
		h.Cut(mgmt)
	}
	for _, lb := range all {
		c.awaitStatus("FAILOVER_STOPPED", lb.amphorae[0])
	}
	for _, h := range c.hosts {
		h.Heal(mgmt)
		time.Sleep(time.Second)
	}
	c.outlastJudgement(3)
	c.unmoved(all...)
}
