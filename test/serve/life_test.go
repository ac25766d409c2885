package serve_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

func TestALoadBalancersLife(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t)
	c := s.Serve("9876", "--metrics", "127.0.0.1:9712")
	s.Says(0, "the load balancer API", "status", "--check", "--instance", "api")
	empty := s.Snapshot()

	lb := c.Create(serve.Web(serve.BackMember))
	if lb.VIP != serve.FirstVIP {
		t.Errorf("the VIP is %s", lb.VIP)
	}
	s.AwaitAnswer(lb.URL(), "10.2.0.11")
	c.Await(lb.Path(), "operating ONLINE")
	s.Says(0, "loadbalancer/"+lb.ID, "status", "--check")
	s.AwaitMetric("127.0.0.1:9712", `plumbline_api_loadbalancers{status="ACTIVE"} 1`)

	t.Log("a monitor finds a member down")
	dead := c.Do("POST", lb.MembersPath(), `{"member": {"address": "10.1.0.11", "protocol_port": 9, "weight": 0}}`)
	c.Await(lb.Path(), "ACTIVE")
	monitor := c.Do("POST", serve.Root+"healthmonitors",
		`{"healthmonitor": {"pool_id": "`+lb.Pools[0].ID+`", "type": "TCP", "delay": 1, "timeout": 1, "max_retries": 1, "max_retries_down": 1}}`)
	c.Await(lb.MembersPath()+"/"+dead.ID, "operating ERROR")
	c.Await(lb.Path(), "operating DEGRADED")
	c.Await(serve.Root+"healthmonitors/"+monitor.ID, "operating ONLINE")
	c.Await(lb.Path(), "ACTIVE")
	c.Do("DELETE", lb.MembersPath()+"/"+dead.ID, "")
	c.Await(lb.MembersPath()+"/"+dead.ID, "DELETED")
	c.Await(lb.Path(), "operating ONLINE")

	t.Log("destroy leaves the store, so the next start rebuilds, and the totals go on")
	for range 20 {
		s.AwaitAnswer(lb.URL(), "")
	}
	counted := c.AwaitConnections(lb, 21).TotalConnections
	s.Says(1, "holds the lock", "destroy", "--instance", "api")
	c.Stop()
	s.Says(0, "loadbalancer/"+lb.ID, "destroy", "--instance", "api")
	s.Says(0, "Nothing is running here.", "status")
	c.Start()
	s.Eventually("the totals to grow", func() error {
		s.AwaitAnswer(lb.URL(), "10.2.0.11")
		if now := c.AwaitConnections(lb, 0).TotalConnections; now < counted {
			t.Fatalf("the total fell from %d to %d", counted, now)
		} else if now == counted {
			return fmt.Errorf("it is still %d", now)
		}
		return nil
	})

	c.Delete(lb)
	s.AwaitSnapshot(empty)
	s.NothingStuck()
	if again := c.Create(serve.Web(serve.LANMember)); again.VIP != serve.FirstVIP {
		t.Errorf("the address was not given back: the next VIP is %s", again.VIP)
	}
}

func TestAFailedChangeIsUndone(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t)
	c := s.Serve("9876")
	lb := c.Create(serve.Web(serve.BackMember))
	s.KeepAsking(lb.URL())
	policy := c.Do("POST", serve.Root+"l7policies", `{"l7policy": {"listener_id": "`+lb.Listeners[0].ID+`", "action": "REJECT",
		"rules": [{"type": "PATH", "compare_type": "REGEX", "value": "^/private"}]}}`)
	c.Await(lb.Path(), "ACTIVE")

	t.Log("HAProxy refuses an expression")
	rule := serve.Root + "l7policies/" + policy.ID + "/rules/" + policy.Rules[0].ID
	c.Do("PUT", rule, `{"rule": {"value": "(?<!a+)b"}}`)
	c.Await(rule, "ERROR")
	c.Await(lb.Path(), "ACTIVE")
	s.Stuck("l7rule " + policy.Rules[0].ID + "  ERROR")
	if _, err := s.Ask(lb.URL()+"/private", serve.Patience); !strings.Contains(fmt.Sprint(err), "403") || c.Do("GET", rule, "").Value != "^/private" {
		t.Errorf("the old rule is not in force: %v", err)
	}
	c.Do("PUT", rule, `{"rule": {"value": "^/other"}}`)
	c.Await(rule, "ACTIVE")
	s.NothingStuck()

	t.Log("a member's subnet has no address left")
	second := c.Create(serve.Web(serve.BackMember))
	third := c.Do("POST", serve.Root+"loadbalancers", serve.Web(serve.BackMember))
	c.Await(third.Path(), "ERROR")
	s.Stuck("subnet " + serve.BackSubnet + " has no free address")
	c.Delete(third)
	c.Do("DELETE", second.MembersPath()+"/"+second.Pools[0].Members[0].ID, "")
	c.Await(second.Path(), "ACTIVE")
	s.AwaitAnswer(c.Create(serve.Web(serve.BackMember)).URL(), "10.2.0.11")
	s.NothingStuck()
}

func TestTheFileMayChangeOrBreak(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t)
	c := s.Serve("9876")
	lb := c.Create(serve.Web(serve.LANMember))
	s.KeepAsking(lb.URL())

	s.Write("subnets.yaml", "version: 1\nsubnets: {}\n")
	s.Stuck(`subnet "` + serve.LANSubnet + `" was not found`)
	s.Write("subnets.yaml", strings.Replace(serve.Subnets, "bridge: back", "bridge: missing", 1))
	s.NothingStuck()

	t.Log("a change waits for a bridge, and says so")
	s.Write("subnets.yaml", "version: 1\nsubnets:\n")
	s.Says(2, "subnets.yaml:2:1", "status", "--check")
	waiting := c.Do("POST", serve.Root+"loadbalancers", serve.Web(serve.BackMember))
	s.Stuck("missing")
	lab.Sh(t, "ip link add missing up type bridge")
	c.Await(waiting.Path(), "ACTIVE")
	c.Delete(waiting)
}

func TestDeletionsAreNeverHeld(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t)
	c := s.Serve("9876")
	var all []serve.Object
	for range 6 {
		all = append(all, c.Create(serve.Web(serve.LANMember)))
	}
	// With the agent away, it gets all deletions at once.
	c.Stop()
	other := s.Serve("9877", "--no-agent")
	for _, lb := range all {
		other.Do("DELETE", lb.Path()+"?cascade=true", "")
	}
	c.Start()
	for _, lb := range all {
		c.Await(lb.Path(), "DELETED")
	}
	if left := lab.Sh(t, "ip netns list"); left != "" || strings.Contains(c.Logged(), "is held") {
		t.Errorf("left are: %s", left)
	}
}

func TestALostStoreRemovesNothing(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t)
	c := s.Serve("9876")
	lb, stranger := c.Create(serve.Web(serve.LANMember)), c.Create(serve.Web(serve.LANMember))
	s.KeepAsking(lb.URL())

	s.Must(os.Rename("/var/lib/plumbline/api", "/var/lib/plumbline/aside"))
	c.Refuses(http.StatusServiceUnavailable, "", "DELETE", lb.Path()+"?cascade=true", "")
	s.Says(2, "store.db: no such file", "status", "--check")
	c.Kill()
	c.Start()
	s.Says(2, "the store has no such load balancer", "status", "--check")
	s.AwaitAnswer(stranger.URL(), "")

	c.Stop()
	s.Says(0, stranger.ID, "destroy", "--instance", "api", "--only", "loadbalancer/"+stranger.ID)
	if _, err := s.Ask(stranger.URL(), time.Second); err == nil {
		t.Error("it still answers")
	}
	lab.Sh(t, "cd /var/lib/plumbline; rm -r api; mv aside api")
	c.Start()
	s.AwaitAnswer(stranger.URL(), "")
	s.Says(0, "", "status", "--check")
}

func TestAnUnreadableRecordHoldsUpNoOther(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t)
	c := s.Serve("9876")
	lb := c.Create(serve.Web(serve.LANMember))
	s.KeepAsking(lb.URL())
	c.Stop()
	_, err := embeddedStore(s).Exec("UPDATE loadbalancers SET remarks = CAST('{' AS BLOB)")
	s.Must(err)
	c.Start()
	s.AwaitAnswer(c.Create(serve.Web(serve.LANMember)).URL(), "")
	s.Stuck("its record in the store is damaged")
}
