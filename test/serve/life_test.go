package serve_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestALoadBalancersLife(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	c := s.serve("9876", "--metrics", "127.0.0.1:9712")
	s.says(0, "the load balancer API", "status", "--check", "--instance", "api")
	empty := s.host()

	lb := c.create(web(backMember))
	if lb.VIP != firstVIP {
		t.Errorf("the VIP is %s", lb.VIP)
	}
	s.awaitAnswer(lb.url(), "10.2.0.11")
	c.await(lb.path(), "operating ONLINE")
	s.says(0, "loadbalancer/"+lb.ID, "status", "--check")
	s.metric("9712", `plumbline_api_loadbalancers{status="ACTIVE"} 1`)

	t.Log("a monitor finds a member down")
	dead := c.do("POST", lb.members(), `{"member": {"address": "10.1.0.11", "protocol_port": 9, "weight": 0}}`)
	c.await(lb.path(), "ACTIVE")
	monitor := c.do("POST", lbaas+"healthmonitors",
		`{"healthmonitor": {"pool_id": "`+lb.Pools[0].ID+`", "type": "TCP", "delay": 1, "timeout": 1, "max_retries": 1, "max_retries_down": 1}}`)
	c.await(lb.members()+"/"+dead.ID, "operating ERROR")
	c.await(lb.path(), "operating DEGRADED")
	c.await(lbaas+"healthmonitors/"+monitor.ID, "operating ONLINE")
	c.await(lb.path(), "ACTIVE")
	c.do("DELETE", lb.members()+"/"+dead.ID, "")
	c.await(lb.members()+"/"+dead.ID, "DELETED")
	c.await(lb.path(), "operating ONLINE")

	t.Log("destroy leaves the store, so the next start rebuilds, and the totals go on")
	for range 20 {
		s.awaitAnswer(lb.url(), "")
	}
	counted := c.awaitConnections(lb, 21).TotalConnections
	s.says(1, "holds the lock", "destroy", "--instance", "api")
	c.stop()
	s.says(0, "loadbalancer/"+lb.ID, "destroy", "--instance", "api")
	s.says(0, "Nothing is running here.", "status")
	c.start()
	s.eventually("the totals to grow", func() error {
		s.awaitAnswer(lb.url(), "10.2.0.11")
		if now := c.awaitConnections(lb, 0).TotalConnections; now < counted {
			t.Fatalf("the total fell from %d to %d", counted, now)
		} else if now == counted {
			return fmt.Errorf("it is still %d", now)
		}
		return nil
	})

	c.delete(lb)
	s.hostIs(empty)
	s.nothingStuck()
	if again := c.create(web(lanMember)); again.VIP != firstVIP {
		t.Errorf("the address was not given back: the next VIP is %s", again.VIP)
	}
}

func (s *site) metric(port, line string) {
	s.Helper()
	s.eventually(line, func() error {
		response, err := (&http.Client{Timeout: patience}).Get("http://127.0.0.1:" + port + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if text, _ := io.ReadAll(response.Body); !strings.Contains(string(text), line+"\n") {
			return errors.New("it is not there")
		}
		return nil
	})
}

func TestAFailedChangeIsUndone(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	c := s.serve("9876")
	lb := c.create(web(backMember))
	s.keepAsking(lb.url())
	policy := c.do("POST", lbaas+"l7policies", `{"l7policy": {"listener_id": "`+lb.Listeners[0].ID+`", "action": "REJECT",
		"rules": [{"type": "PATH", "compare_type": "REGEX", "value": "^/private"}]}}`)
	c.await(lb.path(), "ACTIVE")

	t.Log("HAProxy refuses an expression")
	rule := lbaas + "l7policies/" + policy.ID + "/rules/" + policy.Rules[0].ID
	c.do("PUT", rule, `{"rule": {"value": "(?<!a+)b"}}`)
	c.await(rule, "ERROR")
	c.await(lb.path(), "ACTIVE")
	s.stuck("l7rule " + policy.Rules[0].ID + "  ERROR")
	if _, err := ask(lb.url()+"/private", patience); !strings.Contains(fmt.Sprint(err), "403") || c.do("GET", rule, "").Value != "^/private" {
		t.Errorf("the old rule is not in force: %v", err)
	}
	c.do("PUT", rule, `{"rule": {"value": "^/other"}}`)
	c.await(rule, "ACTIVE")
	s.nothingStuck()

	t.Log("a member's subnet has no address left")
	second := c.create(web(backMember))
	third := c.do("POST", lbaas+"loadbalancers", web(backMember))
	c.await(third.path(), "ERROR")
	s.stuck("subnet " + backSubnet + " has no free address")
	c.delete(third)
	c.do("DELETE", second.members()+"/"+second.Pools[0].Members[0].ID, "")
	c.await(second.path(), "ACTIVE")
	s.awaitAnswer(c.create(web(backMember)).url(), "10.2.0.11")
	s.nothingStuck()
}

func TestTheFileMayChangeOrBreak(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	c := s.serve("9876")
	lb := c.create(web(lanMember))
	s.keepAsking(lb.url())

	s.write("subnets.yaml", "version: 1\nsubnets: {}\n")
	s.stuck(`subnet "` + lanSubnet + `" was not found`)
	s.write("subnets.yaml", strings.Replace(subnets, "bridge: back", "bridge: missing", 1))
	s.nothingStuck()

	t.Log("a change waits for a bridge, and says so")
	s.write("subnets.yaml", "version: 1\nsubnets:\n")
	s.says(2, "subnets.yaml:2:1", "status", "--check")
	waiting := c.do("POST", lbaas+"loadbalancers", web(backMember))
	s.stuck("missing")
	lab.Sh(t, "ip link add missing up type bridge")
	c.await(waiting.path(), "ACTIVE")
	c.delete(waiting)
}

func TestDeletionsAreNeverHeld(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	c := s.serve("9876")
	var all []object
	for range 6 {
		all = append(all, c.create(web(lanMember)))
	}
	// With the agent away, it gets all deletions at once.
	c.stop()
	other := s.serve("9877", "--no-agent")
	for _, lb := range all {
		other.do("DELETE", lb.path()+"?cascade=true", "")
	}
	c.start()
	for _, lb := range all {
		c.await(lb.path(), "DELETED")
	}
	if left := lab.Sh(t, "ip netns list"); left != "" || strings.Contains(c.logged(), "is held") {
		t.Errorf("left are: %s", left)
	}
}

func TestALostStoreRemovesNothing(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	c := s.serve("9876")
	lb, stranger := c.create(web(lanMember)), c.create(web(lanMember))
	s.keepAsking(lb.url())

	s.must(os.Rename("/var/lib/plumbline/api", "/var/lib/plumbline/aside"))
	c.refuses(http.StatusServiceUnavailable, "", "DELETE", lb.path()+"?cascade=true", "")
	s.says(2, "store.db: no such file", "status", "--check")
	c.kill()
	c.start()
	s.says(2, "the store has no such load balancer", "status", "--check")
	s.awaitAnswer(stranger.url(), "")

	c.stop()
	s.says(0, stranger.ID, "destroy", "--instance", "api", "--only", "loadbalancer/"+stranger.ID)
	if _, err := ask(stranger.url(), time.Second); err == nil {
		t.Error("it still answers")
	}
	lab.Sh(t, "cd /var/lib/plumbline; rm -r api; mv aside api")
	c.start()
	s.awaitAnswer(stranger.url(), "")
	s.says(0, "", "status", "--check")
}

func TestAnUnreadableRecordHoldsUpNoOther(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := newSite(t)
	c := s.serve("9876")
	lb := c.create(web(lanMember))
	s.keepAsking(lb.url())
	c.stop()
	_, err := s.embeddedStore().Exec("UPDATE loadbalancers SET remarks = CAST('{' AS BLOB)")
	s.must(err)
	c.start()
	s.awaitAnswer(c.create(web(lanMember)).url(), "")
	s.says(2, "unexpected end of JSON", "status", "--check")
	s.stuck("its record in the store is damaged")
}
