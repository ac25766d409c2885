package octavia

import (
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

// failoverTime is the timeout, and a little for each step.
const failoverTime = 7 * time.Second

func TestAHostIsLostAndReturns(t *testing.T) {
	simulate(t, "a", func(w *world) {
		single, rows := w.create(model.Single), w.createOnOVN()
		w.join("b", "")
		pair := w.create(model.ActiveStandby)
		w.machines["a"].kill()
		w.becomes(failoverTime, single, "ACTIVE a:PENDING_DELETE b:ALLOCATED")
		w.becomes(time.Second, rows, "ACTIVE a:PENDING_DELETE b:ALLOCATED")
		w.becomes(time.Second, pair, "ACTIVE a:PENDING_DELETE b:ALLOCATED b:ALLOCATED")

		w.machines["a"].start()
		w.becomes(time.Minute, single, "ACTIVE b:ALLOCATED")
		w.becomes(time.Minute, pair, "ACTIVE a:ALLOCATED b:ALLOCATED")
		w.agrees()
	})
}

// Launchpad bug 2033734.
func TestBothOfAPairAreLostAtOnce(t *testing.T) {
	simulate(t, "a b c", func(w *world) {
		lb := w.create(model.ActiveStandby)
		w.machines["a"].kill()
		w.machines["b"].kill()
		w.becomes(failoverTime, lb, "ACTIVE a:PENDING_DELETE b:PENDING_DELETE c:ALLOCATED c:ALLOCATED")
	})
}

func TestAFailoverInTheMiddleOfAChange(t *testing.T) {
	simulate(t, "a b c", func(w *world) {
		lb := w.create(model.Single)
		w.machines["a"].kill()
		w.rename(lb, "new")
		w.becomes(failoverTime, lb, "ACTIVE a:PENDING_DELETE b:ALLOCATED")
		w.with(func() {
			if got := w.machines["b"].balancers[lb].Name; got != "new" {
				w.Errorf("it is named %q", got)
			}
		})

		w.Log("a host is lost before it has built anything")
		w.machines["c"].kill()
		fresh := w.order(record.Shape{Topology: model.Single}, model.ProviderAmphora)
		w.becomes(failoverTime, fresh, "ACTIVE b:ALLOCATED c:PENDING_DELETE")
	})
}

func TestARefusedChangeDoesNotTakeAFailoverWithIt(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		lb := w.create(model.Single)
		w.with(func() { w.machines["b"].refused = "bad" })
		w.machines["a"].kill()
		w.rename(lb, "bad")
		w.becomes(failoverTime, lb, "ACTIVE a:PENDING_DELETE b:ALLOCATED")
		if name := w.read(lb).Name; name != "" {
			w.Errorf("it is named %q", name)
		}
	})
}

func TestARequestedFailoverTakesTheStandbyFirst(t *testing.T) {
	for holder, standby := range map[string]string{"a": "b", "b": "a"} {
		t.Run(holder, func(t *testing.T) {
			simulate(t, "a b c", func(w *world) {
				w.with(func() { w.machines[holder].holds = true })
				lb := w.create(model.ActiveStandby)
				w.failOver(lb)
				w.await(lb, record.Active)
				w.agrees()
				// The first goes to the free host, and the second to the one that the first has left.
				w.becomes(0, lb, "ACTIVE "+standby+":ALLOCATED c:ALLOCATED")
				if r := w.read(lb); r.amphorae[0].Since == r.amphorae[1].Since {
					w.Error("both were replaced at once")
				}
			})
		})
	}
}

func TestAWorkingAmphoraStaysUntilItsSuccessorHasPorts(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		lb := w.create(model.Single)
		w.with(func() { w.outage = tenant.ErrUnavailable })
		w.failOver(lb)
		time.Sleep(5 * time.Second)
		w.crash()
		w.startController()
		time.Sleep(5 * time.Second)
		w.becomes(0, lb, "PENDING_UPDATE a:PENDING_DELETE b:BOOTING")
		w.with(func() {
			if w.outage = nil; len(w.machines["a"].inventory()) != 1 {
				w.Error("it has gone")
			}
		})
		w.becomes(time.Minute, lb, "ACTIVE b:ALLOCATED")
		w.agrees()
	})
}

func TestAnOperatorOverridesTheBreaker(t *testing.T) {
	simulate(t, "a b c", func(w *world) {
		w.crash()
		w.startController(func(o *Options) { o.Health.Threshold = 2 })
		time.Sleep(time.Second)
		pair := w.create(model.ActiveStandby)
		w.machines["a"].kill()
		w.machines["b"].kill()
		w.becomes(time.Minute, pair, "ACTIVE a:FAILOVER_STOPPED b:FAILOVER_STOPPED")
		w.stuck("failover_threshold is 2")
		w.failOver(pair)
		w.becomes(5*time.Second, pair, "ACTIVE a:PENDING_DELETE b:PENDING_DELETE c:ALLOCATED c:ALLOCATED")
	})
}

func TestAHostAloneKeepsItsAmphorae(t *testing.T) {
	simulate(t, "a", func(w *world) {
		lb := w.create(model.Single)
		before := w.read(lb).amphorae[0].ID
		w.machines["a"].kill()
		w.rename(lb, "new")
		w.await(lb, record.Error)
		w.stuck("host a does not call the leader")
		w.machines["a"].start()
		w.becomes(time.Minute, lb, "ERROR a:ALLOCATED")
		if w.read(lb).amphorae[0].ID != before {
			w.Error("it was replaced")
		}
	})
}

func TestAnAgentsRestartMovesNothing(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		lb, a := w.create(model.Single), w.machines["a"]
		w.stays(lb, func() {
			a.farewell()
			w.crash()
			w.startController()
			time.Sleep(health.RestartGrace - 5*time.Second)
			a.start()
		})
		w.stays(lb, func() {
			a.kill()
			a.start()
		})
		a.farewell()
		w.becomes(health.RestartGrace+2*time.Second, lb, "ACTIVE a:PENDING_DELETE b:ALLOCATED")
	})
}

func TestARemovedHostThatJoinsAgainGivesUpWhatItHad(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		lb, a := w.create(model.Single), w.machines["a"]
		w.with(func() { a.removed = true })
		w.update(func(tx *store.Tx) error { return tx.RemoveHost("a") })
		w.becomes(2*time.Second, lb, "ACTIVE b:ALLOCATED")
		w.update(func(tx *store.Tx) error { return tx.Enrol("a", "") })
		w.agrees()
	})
}

func TestAHostThatReturnsGivesUpWhatALeaderCannotPlug(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		lb, b := w.create(model.Single), w.machines["b"]
		w.with(func() { b.slow = true })
		w.machines["a"].kill()
		w.becomes(failoverTime, lb, "PENDING_UPDATE a:PENDING_DELETE b:BOOTING")
		time.Sleep(time.Second)
		w.crash()
		w.with(func() { w.outage = tenant.ErrUnavailable })
		w.startController()
		w.machines["a"].start()
		w.becomes(5*time.Second, lb, "PENDING_UPDATE b:BOOTING")
	})
}
