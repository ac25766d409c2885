//go:build acceptance

package serve_test

import (
	"net/http"
	"strings"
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
