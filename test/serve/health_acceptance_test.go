//go:build acceptance

package serve_test

import (
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

// amphoraOf returns the ID of the one that is in service.
func amphoraOf(c *serve.Controller, lb serve.Object) string {
	c.Helper()
	all := c.List("/v2.0/octavia/amphorae?status=ALLOCATED&loadbalancer_id=" + lb.ID)
	if len(all) != 1 {
		c.Fatalf("the amphorae are %+v", all)
	}
	return all[0].ID
}

func TestAcceptanceTotalsAreExactThroughRestartsAndFailovers(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s := serve.NewBridgedSite(t)
	c := s.Serve("9876", "--config-file", s.Write("octavia.conf", "[health_manager]\nheartbeat_key = insecure\n[plumbline]\nencrypt_heartbeats = true\n"))
	lb := c.Create(serve.Web(serve.LANMember))
	var made uint64
	connect := func() {
		for range 10 {
			_, err := c.Ask(lb.URL(), serve.Patience)
			c.Must(err)
			made++
		}
	}
	count := func(after string) {
		connect()
		if got := c.AwaitConnections(lb, made).TotalConnections; got != made {
			t.Fatalf("after %s, %d connections count as %d", after, made, got)
		}
	}
	count("its creation")

	c.Kill()
	connect()
	c.Start()
	count("a crash of the controller")

	c.Do("POST", lb.MembersPath(), `{"member": `+serve.BackMember+`}`)
	c.Await(lb.Path(), "ACTIVE")
	count("a reload")

	first := amphoraOf(c, lb)
	c.Do("PUT", lb.Path()+"/failover", "")
	if c.Await(lb.Path(), "ACTIVE"); amphoraOf(c, lb) == first {
		t.Fatal("the amphora is not replaced")
	}
	count("a failover")

	c.Stop()
	c.Start()
	count("a restart")
}

func TestAcceptanceAProxyHasFailedOnlyIfItStaysDead(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	const failed = "cannot repair it: HAProxy is not running"
	c := serve.NewBridgedSite(t).Serve("9876")
	lb := c.Create(serve.Web(serve.LANMember))
	amphora := amphoraOf(c, lb)
	kill := "kill -KILL $(ip netns pids amphora-" + amphora + ") || true" // The worker may have ended with its master.
	lab.Sh(t, kill)
	c.AwaitAnswer(lb.URL(), "10.1.0.11")
	c.AwaitConnections(lb, 1)
	if strings.Contains(c.Logged(), failed) {
		t.Error("a crash counts as a failure")
	}

	lab.Sh(t, "mount --bind /bin/false $(command -v haproxy); "+kill)
	c.Await(lb.Path(), "operating ERROR")
	c.Says(2, failed+", and no other host can take over", "stuck")
	lab.Sh(t, "umount --lazy $(command -v haproxy)")
	c.Await(lb.Path(), "operating ONLINE")
	if c.NothingStuck(); amphoraOf(c, lb) != amphora {
		t.Error("the amphora is replaced, though there is no other host")
	}
}
