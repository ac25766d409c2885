package health

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

func (c *cloud) expectStatus(after time.Duration, lb string, revision int64, want model.OperatingStatus) {
	c.t.Helper()
	time.Sleep(after)
	if got := c.leader.Status(lb, revision); got.OperatingStatus != want || got.Unknown != (want == "") {
		c.t.Fatalf("the status is %+v, want %q", got, want)
	}
}

func TestStatusIsNeverFromBeforeAChange(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.crash("a@one")
		c.with(func() { c.hosts["one"].queryTime = 3 * time.Second })
		c.expectStatus(2*time.Second, "a", 0, model.OperatingOnline)
		c.repair("a@one")
		for range 30 {
			c.expectStatus(100*time.Millisecond, "a", 2, "")
		}
		c.expectStatus(7*time.Second, "a", 2, model.OperatingOnline)
	})
}

func TestAPairHasTheStatusOfItsBestAmphora(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.edit("pair@two", func(lb *model.LoadBalancerStatus, _ *model.AmphoraStatus) {
			lb.OperatingStatus = model.OperatingDegraded
		})
		c.expectStatus(2*time.Second, "pair", 0, model.OperatingOnline)
		c.crash("pair@one")
		c.expectStatus(2*time.Second, "pair", 0, model.OperatingDegraded)
		c.with(func() { c.hosts["two"].deaf = true })
		c.expectStatus(6*time.Second, "pair", 0, "")
		c.hosts["two"].kill()
		c.expectStatus(6*time.Second, "pair", 0, model.OperatingError)
	})
}

func TestRowsInOVNHaveStatusAndNoFault(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		c.with(func() {
			*c.hosts["one"].status["a"] = model.LoadBalancerStatus{
				Provider: model.ProviderOVN, OperatingStatus: model.OperatingError,
				Listeners: map[string]model.ListenerStatus{"listener": {OperatingStatus: model.OperatingError}},
			}
		})
		c.expectUntroubled(time.Minute)
		c.expectStatus(0, "a", 0, model.OperatingError)
	})
}

func TestThousandsOfMembersOverALossyLink(t *testing.T) {
	simulate(t, Defaults(), "a:one :two", func(c *cloud) {
		members, dice := map[string]model.MemberStatus{}, rand.New(rand.NewPCG(1, 1))
		for i := range 5000 {
			members[fmt.Sprint(i)] = model.MemberStatus{OperatingStatus: model.OperatingOnline}
		}
		c.with(func() {
			c.hosts["one"].status["a"].Pools = map[string]model.PoolStatus{"pool": {OperatingStatus: model.OperatingOnline, Members: members}}
			c.hosts["one"].lose = func() bool { return dice.IntN(20) == 0 }
		})
		c.expectUntroubled(time.Minute)
		if got := len(c.leader.Status("a", 0).Pools["pool"].Members); got != 5000 {
			t.Errorf("%d members are known", got)
		}
	})
}

// ledger is what the store has of a load balancer's statistics.
type ledger struct {
	*cloud
	lb      *record.LoadBalancer
	counted record.Counted
}

func (c *cloud) ledger(id string) *ledger {
	l := &ledger{cloud: c, lb: &record.LoadBalancer{Listeners: []*record.Listener{{}}}}
	l.lb.ID, l.lb.Listeners[0].ID = id, "listener"
	return l
}

func (c *cloud) carry(amphora string, total, active uint64) {
	c.edit(amphora, func(_ *model.LoadBalancerStatus, a *model.AmphoraStatus) {
		a.Stats = map[string]model.Statistics{"listener": statistics(total, active)}
	})
}

func statistics(total, active uint64) model.Statistics {
	return model.Statistics{ActiveConnections: active, TotalConnections: total, BytesIn: 2 * total, BytesOut: 3 * total, RequestErrors: 4 * total}
}

func (l *ledger) expect(after time.Duration, total, active uint64) {
	l.t.Helper()
	time.Sleep(after)
	if l.counted = l.leader.Count(l.lb, l.counted); l.lb.Stats() != statistics(total, active) {
		l.t.Fatalf("the totals are %+v, want %+v", l.lb.Stats(), statistics(total, active))
	}
}

func TestNothingIsCountedTwiceOrLost(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		const soon = 2500 * time.Millisecond
		l := c.ledger("pair")
		c.carry("pair@one", 10, 2)
		c.carry("pair@two", 1, 1)
		l.expect(soon, 11, 3)

		c.cutOff(true, "one")
		c.carry("pair@one", 20, 2)
		l.expect(soon, 11, 3)
		c.cutOff(false, "one")
		l.expect(soon, 21, 3)

		sent, _ := c.captured("two")
		c.expectOutcome(replayed, sent...)
		l.expect(0, 21, 3)

		c.elect()
		l.expect(0, 21, 3)
		c.hosts["one"].kill()
		c.start("one")
		l.expect(soon, 21, 3)

		c.crash("pair@one") // It does not answer for a while, and then has its counters still.
		c.carry("pair@one", 5, 0)
		l.expect(soon, 21, 1)
		c.repair("pair@one")
		c.carry("pair@one", 22, 2)
		l.expect(soon, 23, 3)

		c.carry("pair@one", 15, 2) // A new HAProxy has only what was saved.
		l.expect(soon, 23, 3)
		c.carry("pair@one", 16, 2)
		l.expect(soon, 24, 3)

		c.carry("pair@one", 17, 2) // Its last beat is not stored before it is replaced.
		time.Sleep(soon)
		c.hosts["one"].kill()
		c.with(func() { c.records["pair"][0].Retire("") })
		c.place("pair", "three", model.Standby)
		c.leader.Watch("pair", c.records["pair"])
		c.carry("pair@three", 100, 4)
		l.expect(soon, 125, 5)
		c.elect()
		l.expect(soon, 125, 5)
		if len(l.counted) != 2 {
			t.Errorf("the store keeps %v", l.counted)
		}

		c.hosts["three"].kill()
		l.expect(2*verdictTime, 125, 1)
	})
}

func TestCountersBeginAgainWithTheHost(t *testing.T) {
	simulate(t, Defaults(), threeHosts, func(c *cloud) {
		l := c.ledger("c")
		c.carry("c@three", 10, 0)
		l.expect(2*time.Second, 10, 0)
		_, key := c.captured("three")
		datagram, err := key.Encode(heartbeat.Beat{
			ID: "c@three", Seq: 1000, Version: heartbeat.Totals, Listeners: map[string]heartbeat.Listener{"listener": {Stats: new(heartbeat.Stats(statistics(12, 0)))}},
			Reading: heartbeat.Reading{Parts: 1, Boot: "another", State: model.Active, OperatingStatus: model.OperatingOnline},
		})
		must(t, err)
		c.expectOutcome(accepted, datagram)
		l.expect(0, 22, 0)
		l.expect(0, 22, 0)
	})
}

func TestApply(t *testing.T) {
	object := func(id string) record.Object {
		return record.Object{State: record.State{ID: id, OperatingStatus: "STALE"}}
	}
	on, off := &record.Policy{Object: object("on")}, &record.Policy{Object: object("off")}
	lb := &record.LoadBalancer{
		Object:    object("lb"),
		Listeners: []*record.Listener{{Object: object("listener"), Policies: []*record.Policy{on, off}}},
		Pools:     []*record.Pool{{Object: object("pool"), Members: []*record.Member{{Object: object("down")}, {Object: object("unreported")}}}},
	}
	lb.AdminStateUp, on.AdminStateUp = true, true
	expect := func(want string) {
		t.Helper()
		var got []string
		for _, o := range lb.Objects() {
			got = append(got, string(o.OperatingStatus))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	Apply(lb, model.LoadBalancerStatus{Unknown: true})
	expect("[STALE STALE STALE STALE STALE STALE STALE]")
	Apply(lb, model.LoadBalancerStatus{
		OperatingStatus: "DEGRADED", Listeners: map[string]model.ListenerStatus{"listener": {OperatingStatus: "ONLINE"}},
		Pools: map[string]model.PoolStatus{"pool": {OperatingStatus: "DEGRADED", Members: map[string]model.MemberStatus{"down": {OperatingStatus: "ERROR"}}}},
	})
	expect("[DEGRADED ONLINE ONLINE OFFLINE DEGRADED ERROR OFFLINE]")
}
