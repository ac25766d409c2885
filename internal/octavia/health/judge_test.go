package health

import (
	"fmt"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

const (
	threeHosts = "a:one b:two c:three pair:one,two"
	// verdictTime is the longest that a verdict on a lost host takes by default.
	verdictTime = 5250 * time.Millisecond
)

func TestALostHostsAmphoraeFailAfterTheTimeout(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.hosts["one"].kill()
		c.expectUntroubled(3900 * time.Millisecond)
		c.expect(verdictTime-3900*time.Millisecond, Failed, "a@one pair@one")
		c.expectReason("a@one", "host one has been silent for 5s")
		c.start("one")
		c.expect(2*time.Second, Failed, "")
		c.expectEver(time.Minute, Stopped, "")
	})
}

func TestOctaviasTimersHold(t *testing.T) {
	s := Defaults()
	s.Interval, s.Timeout, s.CheckEvery = 10*time.Second, time.Minute, 3*time.Second
	simulate(t, s, threeHosts, func(c *cloud) {
		c.hosts["three"].kill()
		c.expectUntroubled(58 * time.Second)
		c.expect(5*time.Second, Failed, "c@three")
	})
}

func TestOnlyAnAmphoraInServiceIsJudged(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.hosts["three"].kill()
		booting := record.Amphora{ID: "c@three", Host: "three", Status: record.AmphoraBooting}
		c.leader.Watch("c", []record.Amphora{booting})
		c.expectUntroubled(time.Minute)
		c.leader.Watch("c", c.records["c"])
		c.expectUntroubled(4900 * time.Millisecond)
		c.expect(time.Second, Failed, "c@three") // though it has not beaten since
	})
}

func TestADeadProxyFailsOnlyIfItStaysDead(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		for range 3 {
			c.crash("a@one")
			time.Sleep(12 * time.Second)
			c.repair("a@one")
			c.expectUntroubled(2 * time.Second)
		}
		c.crash("a@one")
		c.expect(18*time.Second, Failed, "a@one")
		c.expectReason("a@one", "host one cannot repair it: HAProxy is not running")
		c.repair("a@one")
		c.expect(2*time.Second, Failed, "")
	})
}

func TestAListenerThatStaysUnservedIsAFault(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		unserved := func(lb *model.LoadBalancerStatus, _ *model.AmphoraStatus) {
			lb.Listeners["listener"] = model.ListenerStatus{OperatingStatus: model.OperatingError}
		}
		c.edit("a@one", unserved)
		c.edit("pair@two", unserved) // a standby
		c.edit("pair@one", unserved)
		c.edit("pair@one", func(lb *model.LoadBalancerStatus, _ *model.AmphoraStatus) { lb.Revision++ })                          // in the middle of a change
		c.edit("b@two", func(lb *model.LoadBalancerStatus, _ *model.AmphoraStatus) { lb.OperatingStatus = model.OperatingError }) // by its members
		c.edit("c@three", func(lb *model.LoadBalancerStatus, a *model.AmphoraStatus) { lb.Unknown, a.Status = true, model.Down })
		c.expectEver(time.Minute, Failed, "a@one")
	})
}

func TestASlowDataPlaneIsNoDeath(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.crash("a@one") // as one that does not answer in time is
		c.with(func() { c.hosts["one"].queryTime, c.hosts["two"].queryTime = 20*time.Second, time.Hour })
		time.Sleep(2 * time.Second)
		c.repair("a@one")
		c.expectUntroubled(2 * time.Minute)
	})
}

func TestAFullHostIsAskedNoMoreThanFortyTimesASecond(t *testing.T) {
	layout := ":two"
	for i := range 200 {
		layout += fmt.Sprintf(" lb%d:one", i)
	}
	simulate(t, Defaults(), layout, func(c *cloud) {
		h := c.hosts["one"]
		c.with(func() { h.queries, h.sent = 0, nil })
		for range 100 {
			before, _ := c.captured("one")
			time.Sleep(100 * time.Millisecond)
			if after, _ := c.captured("one"); len(after)-len(before) > 80 {
				t.Fatalf("%d of 200 beats come within 100 ms", len(after)-len(before))
			}
		}
		c.expectUntroubled(0)
		c.with(func() {
			if len(h.sent) != 2000 || h.queries > 400 {
				t.Errorf("in 10 s there were %d beats and %d queries", len(h.sent), h.queries)
			}
		})
	})
}

func TestARestartMovesNothing(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.hosts["one"].kill()
		time.Sleep(3 * time.Second)
		c.start("one")
		c.expectUntroubled(time.Minute)

		c.hosts["one"].kill()
		c.leader.Stopping("one")
		time.Sleep(RestartGrace - time.Second)
		c.start("one")
		c.expectUntroubled(10 * time.Second)

		c.hosts["one"].kill() // The grace is used up.
		c.expect(verdictTime, Failed, "a@one pair@one")
	})
}

func TestAnAgentThatStaysStoppedFails(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.hosts["three"].kill()
		c.leader.Stopping("three")
		c.expectUntroubled(RestartGrace - time.Second)
		c.expect(2*time.Second, Failed, "c@three")
	})
}

func TestANewLeaderWaitsAWholeTimeout(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.depose()
		c.cutOff(true, "one two three")
		time.Sleep(time.Hour / 60)
		c.elect()
		c.cutOff(false, "one two")
		c.expectUntroubled(5900 * time.Millisecond)
		c.expectEver(time.Second, Failed, "c@three")
	})
}

func TestAControllerThatStoodStillBlamesNobody(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.depose()
		c.cutOff(true, "two")
		time.Sleep(10 * time.Second)
		go c.leader.Run(c.t.Context())
		time.Sleep(2 * time.Second)
		c.cutOff(false, "two")
		c.expectUntroubled(time.Minute)
	})
}

func TestAHostThatCallsIsNotDeadForLackOfBeats(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.with(func() { c.hosts["three"].deaf = true })
		c.expectEver(time.Minute, Failed, "")
		c.expect(0, Stopped, "c@three")
		c.expectReason("c@three", "host three calls the controller, but its heartbeats do not arrive")
		c.hosts["three"].kill()
		c.expect(verdictTime, Failed, "c@three")
	})
}
