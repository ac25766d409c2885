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
	"github.com/plumbline/plumbline/internal/lab/serve"
	"github.com/plumbline/plumbline/internal/lists"
)

func TestTheDatabaseAway(t *testing.T) {
	if lab.Isolate(t, "haproxy") {
		checkOutage(serve.NewBridgedSite(t).OnMariaDB("127.0.0.1:3306"), 0)
	}
}

// checkOutage has a change under way when the database goes, and restarts the controller meanwhile.
func checkOutage(s *serve.Site, lasting time.Duration) {
	c, other := s.Serve("9876"), s.Serve("9877", "--no-agent", "--metrics", "127.0.0.1:9713")
	steady, repaired, doomed := c.Create(serve.Web(serve.LANMember)), c.Create(serve.Web(serve.LANMember)), c.Create(serve.Web(serve.LANMember))
	s.KeepAsking(steady.URL())
	s.Says(0, "", "status", "--check")
	amphora := c.List("/v2.0/octavia/amphorae?loadbalancer_id=" + repaired.ID)[0]

	c.Signal(syscall.SIGSTOP)
	s.Database.Stop()
	s.Database.Start() // It forgets any lock that the stopped controller had.
	s.Eventually("the other controller to reconnect", func() error {
		_, err := other.Call("GET", serve.Root+"loadbalancers", "", nil)
		return err
	})
	fresh := other.Do("POST", serve.Root+"loadbalancers", serve.Web(serve.BackMember))
	other.Do("DELETE", doomed.Path()+"?cascade=true", "")
	s.Database.Stop()
	s.Must(c.Process.Signal(syscall.SIGCONT))

	s.Says(2, "database octavia at 127.0.0.1:3306", "status", "--check")
	s.AwaitMetric("127.0.0.1:9713", "plumbline_api_store_up 0")
	c.Refuses(http.StatusServiceUnavailable, "", "GET", serve.Root+"loadbalancers", "")
	other.Refuses(http.StatusServiceUnavailable, "", "DELETE", steady.Path()+"?cascade=true", "")
	lab.Signal(s.T, syscall.SIGKILL, "amphora-"+amphora.ID, "haproxy")
	s.AwaitAnswer(repaired.URL(), "")
	time.Sleep(lasting)

	c.Kill()
	c.Start()
	s.Says(2, "database octavia at 127.0.0.1:3306", "status", "--check")
	s.AwaitAnswer(doomed.URL(), "")
	s.Database.Start()
	other.Await(fresh.Path(), "ACTIVE")
	s.AwaitAnswer(fresh.URL(), "10.2.0.11")
	other.Await(doomed.Path(), "DELETED")
	s.Says(0, "", "status", "--check")
	s.NothingStuck()
}

func TestTwoControllersRace(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t).OnMariaDB("127.0.0.1:3306")
	second := s.Serve("9877", "--no-agent")
	lb := second.Do("POST", serve.Root+"loadbalancers", serve.Web(serve.LANMember))
	s.Stuck("no controller leads")
	first := s.Serve("9876")
	first.Await(lb.Path(), "ACTIVE")
	s.KeepAsking(lb.URL())

	// both returns the replies of those that were accepted.
	both := func(path string, body func(n int) string) (accepted []serve.Object) {
		var mu sync.Mutex
		var all sync.WaitGroup
		for n, c := range []*serve.Controller{first, second, first, second} {
			all.Go(func() {
				var reply serve.Object
				status, err := c.Call("POST", path, body(n), &reply)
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
	sorted := func(objects []serve.Object, key func(serve.Object) string) []string {
		return slices.Sorted(slices.Values(lists.Map(objects, key)))
	}
	id := func(o serve.Object) string { return o.ID }

	t.Log("every accepted member is there, and no other")
	want := lb.Pools[0].Members
	for round := range 6 {
		accepted := both(lb.MembersPath(), func(n int) string {
			return fmt.Sprintf(`{"member": {"address": "10.1.0.11", "protocol_port": %d, "weight": 0}}`, 1000+10*round+n)
		})
		if want = append(want, accepted...); len(accepted) == 0 {
			t.Error("all were refused")
		}
		second.Await(lb.Path(), "ACTIVE")
	}
	if got := sorted(first.List(lb.MembersPath()), id); !slices.Equal(got, sorted(want, id)) {
		t.Errorf("the members are %v, and accepted were %v", got, want)
	}
	status, _ := s.Plumbline("status", "-o", "json")
	for _, member := range want {
		if !strings.Contains(status, member.ID) {
			t.Errorf("the host lacks member %s", member.ID)
		}
	}

	t.Log("no address is given twice")
	if got := both(serve.Root+"loadbalancers", func(int) string { return serve.Web(serve.LANMember, `"vip_address": "10.1.1.77",`) }); len(got) != 1 {
		t.Errorf("one address went to %v", got)
	}
	vips := sorted(both(serve.Root+"loadbalancers", func(int) string { return serve.Web(serve.LANMember) }), func(o serve.Object) string { return o.VIP })
	if !slices.Equal(vips, []string{"10.1.1.2", "10.1.1.3", "10.1.1.4", "10.1.1.5"}) {
		t.Errorf("the VIPs are %v", vips)
	}
	s.NothingStuck()
}
