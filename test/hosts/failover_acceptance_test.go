//go:build acceptance

package hosts_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestAcceptanceAPairLosesOnlyTheTakeover(t *testing.T) {
	c := newCluster(t, options{settings: patient})
	if c == nil {
		return
	}
	pair := c.pair()
	// The second round's master is the first's survivor, and its standby a replacement.
	for range 2 {
		active, standby := c.roles(pair)
		active.host.kill()
		stop := c.KeepAsking(pair.URL())
		if status := c.api.Do("GET", amphoraePath+"/"+active.ID, "").Status; status != "ALLOCATED" {
			t.Errorf("the VIP came back only when the lost amphora was %s", status)
		}
		c.settle(c.without(active.host), pair)
		c.reboot(active.host)
		c.awaitStatus("DELETED", active)
		c.outlastJudgement(2)
		if holder, _ := c.roles(pair); holder != standby {
			t.Errorf("the VIP went on from %v to %v", standby, holder)
		}
		stop()
	}
}

func TestAcceptanceTheLeadersOwnHostIsKilled(t *testing.T) {
	c := newCluster(t, options{converged: true})
	if c == nil {
		return
	}
	all := append(c.onEachHost(), c.pair())
	leader := c.leader()
	lost := c.hosts[slices.Index(c.controllers, leader)]
	c.api = c.other(leader)
	for _, h := range c.without(lost) {
		c.KeepAsking(all[h.number-1].URL())
	}
	old := c.amphorae(func(a amphora) bool { return a.host == lost })
	lost.kill()
	c.settle(c.without(lost), all...)

	c.reboot(lost)
	c.awaitStatus("DELETED", old...)
	c.awaitBare(lost)
	c.unmoved(all...)
}

// TestAcceptanceTheLeaderIsKilledAtEachCommitOfAFailover kills it a half step later each time, until the failover ends first.
func TestAcceptanceTheLeaderIsKilledAtEachCommitOfAFailover(t *testing.T) {
	c := newCluster(t, options{tapped: true})
	if c == nil {
		return
	}
	pair := c.pair()
	for halfStep := 1; ; halfStep++ {
		leader := c.leader()
		c.api = c.other(leader)
		active, standby := c.roles(pair)
		c.api.Await(pair.Path(), "operating ONLINE")
		var killed atomic.Bool
		c.tap.Arm(halfStep, func() { killed.Store(leader.Process.Kill() == nil) })
		active.host.kill()
		c.awaitStatus("PENDING_DELETE", active)
		c.api.Await(pair.Path(), "ACTIVE")
		c.tap.Arm(0, nil)

		c.settle(c.without(active.host), pair)
		if all := c.amphorae(func(amphora) bool { return true }); len(all) != 3 || !slices.Contains(all, standby) {
			t.Fatalf("after half step %d there are %v", halfStep, all)
		}
		c.reboot(active.host)
		c.awaitStatus("DELETED", active)
		if !killed.Load() {
			// It commits its beginning, the new amphora's address, and ACTIVE.
			if t.Log("half steps:", halfStep-1); halfStep <= 6 {
				t.Error("the tap has missed a commit")
			}
			break
		}
		leader.AwaitKilled()
		c.Eventually("the other to lead", func() error {
			if c.leader() == leader {
				return errors.New("it does not")
			}
			return nil
		})
		leader.Start()
	}
	c.deleteAll(c.hosts, pair)
}

func TestAcceptanceALeaderThatFrozeInAFailoverUndoesNothing(t *testing.T) {
	c := newCluster(t, options{})
	if c == nil {
		return
	}
	lb := c.single()
	lost, resume := c.stallFailover(lb)
	leader := c.leader()
	c.api = c.other(leader)
	leader.Signal(syscall.SIGSTOP)
	resume()
	c.settle(c.without(lost), lb)

	c.KeepAsking(lb.URL())
	leader.Signal(syscall.SIGCONT)
	c.AwaitMetric(leader.metrics(), "plumbline_api_leader 0")
	c.outlastJudgement(1)
	c.unmoved(lb)
}

func TestAcceptanceAProxyThatCannotBeRepairedMoves(t *testing.T) {
	c := newCluster(t, options{})
	if c == nil {
		return
	}
	lb := c.single()
	old := lb.amphorae[0]
	old.host.Sh(t, "mount --bind /bin/false $(command -v haproxy)")
	c.crash(old)
	c.settle(c.without(old.host), lb)
	c.awaitStatus("DELETED", old)
	c.awaitBare(old.host)
}
