//go:build acceptance

package serve_test

import (
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

func TestAcceptanceTheDatabaseAwayForAMinute(t *testing.T) {
	if lab.Isolate(t, "haproxy") {
		checkOutage(serve.NewBridgedSite(t).OnMariaDB("127.0.0.1:3306"), time.Minute)
	}
}

func TestAcceptanceTheDatabaseHangs(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t).OnMariaDB("127.0.0.1:3306")
	c := s.Serve("9876")
	lb := c.Create(serve.Web(serve.LANMember))
	s.KeepAsking(lb.URL())
	lab.Signal(t, syscall.SIGSTOP, "", "mariadbd")
	c.Refuses(http.StatusServiceUnavailable, "", "GET", lb.Path(), "")
	s.Says(2, "database octavia", "status", "--check")
	lab.Signal(t, syscall.SIGCONT, "", "mariadbd")
	c.Await(lb.Path(), "ACTIVE")
	c.Delete(c.Create(serve.Web(serve.LANMember)))
	s.Says(0, "", "status", "--check")
}

// TestAcceptanceKillAtAnyMoment kills a little later each time, until the work is done first.
func TestAcceptanceKillAtAnyMoment(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	c := newCrashes(serve.NewBridgedSite(t))
	for _, round := range []func(trigger) bool{c.whileCreating, c.whileDeleting} {
		for delay := time.Duration(0); round(func(kill func()) func() {
			began := time.Now()
			return when(func() bool { return time.Since(began) >= delay })(kill)
		}); delay += time.Millisecond + delay/10 {
			t.Log("that was after", delay)
		}
	}
}

func TestAcceptanceAChangeThatCannotBeMadeFails(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t)
	lab.Sh(t, "ip link delete back")
	c := s.Serve("9876")
	lb := c.Create(serve.Web(serve.LANMember))
	s.KeepAsking(lb.URL())
	member := c.Do("POST", lb.MembersPath(), `{"member": {"address": "10.2.0.11", "protocol_port": 8080, "weight": 0, "subnet_id": "`+serve.BackSubnet+`"}}`)
	other := c.Do("POST", serve.Root+"loadbalancers", serve.Web(serve.BackMember))
	c.Await(lb.MembersPath()+"/"+member.ID, "ERROR")
	c.Await(lb.Path(), "ACTIVE")
	c.Await(other.Path(), "ERROR")
	s.Stuck("back is not a Linux bridge")
	s.Says(0, "", "status", "--check")
	if now := s.Snapshot(); strings.Contains(now, other.ID) {
		t.Errorf("the failed load balancer is still on the host:\n%s", now)
	}
}

func TestAcceptanceKillAtEachCommit(t *testing.T) {
	checkKillsAtCommits(t, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, []int{1, 2, 3, 4, 5, 6, 7, 8})
}

// when kills as soon as it sees a condition hold.
func when(condition func() bool) trigger {
	return func(kill func()) func() {
		var watching sync.WaitGroup
		var late atomic.Bool
		watching.Go(func() {
			for last := false; !condition(); last = late.Load() {
				if last {
					return
				}
				time.Sleep(100 * time.Microsecond)
			}
			kill()
		})
		return func() {
			late.Store(true)
			watching.Wait()
		}
	}
}

func TestAcceptanceKillAtEachStepOnTheHost(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	c := newCrashes(serve.NewBridgedSite(t))
	// Each counts what the witness has too.
	for index, sign := range []func() int{
		func() int { return matches("/run/netns/*") },
		func() int { return matches("/run/plumbline/api/scopes/*/files/accepted.json") },
		links,
		func() int { return matches("/run/plumbline/api/scopes/*/processes/*") },
	} {
		alone := sign()
		if !c.whileCreating(when(func() bool { return sign() > alone })) || !c.whileDeleting(when(func() bool { return sign() == alone })) {
			t.Errorf("sign %d never came", index)
		}
	}
}

func matches(pattern string) int {
	found, _ := filepath.Glob(pattern)
	return len(found)
}

func links() int {
	all, _ := net.Interfaces()
	return len(all)
}
