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
)

func TestAcceptanceTheDatabaseAwayForAMinute(t *testing.T) {
	if lab.Isolate(t, "haproxy") {
		checkOutage(newSite(t).onMariaDB("3306"), time.Minute)
	}
}

func TestAcceptanceTheDatabaseHangs(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t).onMariaDB("3306")
	c := s.serve("9876")
	lb := c.create(web(lanMember))
	s.keepAsking(lb.url())
	lab.Signal(t, syscall.SIGSTOP, "", "mariadbd")
	c.refuses(http.StatusServiceUnavailable, "", "GET", lb.path(), "")
	s.says(2, "database octavia", "status", "--check")
	lab.Signal(t, syscall.SIGCONT, "", "mariadbd")
	c.await(lb.path(), "ACTIVE")
	c.delete(c.create(web(lanMember)))
	s.says(0, "", "status", "--check")
}

// TestAcceptanceKillAtAnyMoment kills a little later each time, until the work is done first.
func TestAcceptanceKillAtAnyMoment(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	c := newCrashes(newSite(t))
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
	s := newSite(t)
	lab.Sh(t, "ip link delete back")
	c := s.serve("9876")
	lb := c.create(web(lanMember))
	s.keepAsking(lb.url())
	member := c.do("POST", lb.members(), `{"member": {"address": "10.2.0.11", "protocol_port": 8080, "weight": 0, "subnet_id": "`+backSubnet+`"}}`)
	other := c.do("POST", lbaas+"loadbalancers", web(backMember))
	c.await(lb.members()+"/"+member.ID, "ERROR")
	c.await(lb.path(), "ACTIVE")
	c.await(other.path(), "ERROR")
	s.stuck("back is not a Linux bridge")
	s.says(0, "", "status", "--check")
	if now := s.host(); strings.Contains(now, other.ID) {
		t.Errorf("the failed load balancer is still on the host:\n%s", now)
	}
}

func TestAcceptanceKillAtEachCommit(t *testing.T) {
	checkKillsAtCommits(t, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, []int{1, 2, 3, 4, 5, 6})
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
	c := newCrashes(newSite(t))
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
