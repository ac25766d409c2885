package serve_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lists"
)

func TestTheDatabaseAway(t *testing.T) {
	if lab.Isolate(t, "haproxy") {
		checkOutage(newSite(t).onMariaDB("3306"), 0)
	}
}

// checkOutage has a change under way when the database goes, and restarts the controller meanwhile.
func checkOutage(s *site, lasting time.Duration) {
	c, other := s.serve("9876"), s.serve("9877", "--no-agent", "--metrics", "127.0.0.1:9713")
	steady, repaired, doomed := c.create(web(lanMember)), c.create(web(lanMember)), c.create(web(lanMember))
	s.keepAsking(steady.url())
	s.says(0, "", "status", "--check")

	s.must(c.process.Signal(syscall.SIGSTOP))
	s.database.Stop()
	s.database.Start() // It forgets any lock that the stopped controller had.
	s.eventually("the other controller to reconnect", func() error {
		_, err := other.call("GET", lbaas+"loadbalancers", "", nil)
		return err
	})
	fresh := other.do("POST", lbaas+"loadbalancers", web(backMember))
	other.do("DELETE", doomed.path()+"?cascade=true", "")
	s.database.Stop()
	s.must(c.process.Signal(syscall.SIGCONT))

	s.says(2, "the last good state is kept: database octavia at 127.0.0.1:3306", "status", "--check")
	s.metric("9713", "plumbline_api_store_up 0")
	c.refuses(http.StatusServiceUnavailable, "", "GET", lbaas+"loadbalancers", "")
	other.refuses(http.StatusServiceUnavailable, "", "DELETE", steady.path()+"?cascade=true", "")
	lab.Signal(s.T, syscall.SIGKILL, "amphora-"+repaired.ID+"-1", "haproxy")
	s.awaitAnswer(repaired.url(), "")
	time.Sleep(lasting)

	c.kill()
	c.start()
	s.says(2, "database octavia at 127.0.0.1:3306", "status", "--check")
	s.awaitAnswer(doomed.url(), "")
	s.database.Start()
	other.await(fresh.path(), "ACTIVE")
	s.awaitAnswer(fresh.url(), "10.2.0.11")
	other.await(doomed.path(), "DELETED")
	s.says(0, "", "status", "--check")
	s.nothingStuck()
}

func TestTwoControllersRace(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t).onMariaDB("3306")
	second := s.serve("9877", "--no-agent")
	lb := second.do("POST", lbaas+"loadbalancers", web(lanMember))
	s.stuck("no controller has run an agent")
	first := s.serve("9876")
	first.await(lb.path(), "ACTIVE")
	s.keepAsking(lb.url())
	s.says(1, "only one controller may run an agent", append(s.prepare("9878").args, "--instance", "rival")...)

	// both returns the replies of those that were accepted.
	both := func(path string, body func(n int) string) (accepted []object) {
		var mu sync.Mutex
		var all sync.WaitGroup
		for n, c := range []*controller{first, second, first, second} {
			all.Go(func() {
				var reply object
				status, err := c.call("POST", path, body(n), &reply)
				mu.Lock()
				defer mu.Unlock()
				if err == nil {
					accepted = append(accepted, reply)
				} else if status != http.StatusConflict {
					t.Error(err)
				}
			})
		}
		all.Wait()
		return accepted
	}
	sorted := func(objects []object, key func(object) string) []string {
		return slices.Sorted(slices.Values(lists.Map(objects, key)))
	}
	id := func(o object) string { return o.ID }

	t.Log("every accepted member is there, and no other")
	want := lb.Pools[0].Members
	for round := range 6 {
		accepted := both(lb.members(), func(n int) string {
			return fmt.Sprintf(`{"member": {"address": "10.1.0.11", "protocol_port": %d, "weight": 0}}`, 1000+10*round+n)
		})
		if want = append(want, accepted...); len(accepted) == 0 {
			t.Error("all were refused")
		}
		second.await(lb.path(), "ACTIVE")
	}
	if got := sorted(first.list(lb.members()), id); !slices.Equal(got, sorted(want, id)) {
		t.Errorf("the members are %v, and accepted were %v", got, want)
	}
	status, _ := s.plumbline("status", "-o", "json")
	for _, member := range want {
		if !strings.Contains(status, member.ID) {
			t.Errorf("the host lacks member %s", member.ID)
		}
	}

	t.Log("no address is given twice")
	if got := both(lbaas+"loadbalancers", func(int) string { return web(lanMember, `"vip_address": "10.1.1.77",`) }); len(got) != 1 {
		t.Errorf("one address went to %v", got)
	}
	vips := sorted(both(lbaas+"loadbalancers", func(int) string { return web(lanMember) }), func(o object) string { return o.VIP })
	if !slices.Equal(vips, []string{"10.1.1.2", "10.1.1.3", "10.1.1.4", "10.1.1.5"}) {
		t.Errorf("the VIPs are %v", vips)
	}
	s.nothingStuck()
}
