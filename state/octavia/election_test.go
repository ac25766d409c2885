package octavia

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

// leaders names those that would answer a host.
func (w *world) leaders() string {
	var names []string
	for _, c := range w.controllers {
		if l, _ := c.standing(); l != nil && l.term.holds() {
			names = append(names, l.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestTheLeaseChangesHands(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		lb, first := w.create(model.Single), w.controllers[0]
		second := w.startController() // On a file, the latest to start takes the lease.
		w.within(2*time.Second, "controller1", w.leaders)
		time.Sleep(time.Minute)
		if _, err := first.Sync(w.Context(), "a", hostapi.Report{}); !errors.Is(err, hostapi.Standby{Leader: "controller1:9443"}) {
			w.Errorf("the standby says %v", err)
		}
		if err := w.store.Update(store.Under(w.Context(), 1), func(*store.Tx) error { return nil }); !errors.Is(err, store.ErrDeposed) {
			w.Errorf("a write of the first term: %v", err)
		}

		w.Log("a leader that loses the store stops before the standby begins")
		w.stays(lb, func() {
			w.must(os.Remove(second.link))
			w.within(2*time.Second, "", w.leaders)
			w.within(tempoOf(w.store).takeover+time.Second, "controller0", w.leaders)
			w.must(os.Symlink("store", second.link))
		})
		w.within(0, "controller0", w.leaders)

		first.stop()
		w.within(2*time.Second, "controller1", w.leaders)
		second.stop()
		w.rename(lb, "new")
		w.stuck("no controller leads")
	})
}

func TestNothingFailsOverWhenControllersReturn(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		w.stays(w.create(model.ActiveStandby), func() {
			w.crash()
			time.Sleep(time.Minute)
			w.startController()
		})
	})
}

func TestTheNextLeaderFinishesAFailover(t *testing.T) {
	for step := range 10 {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			simulate(t, "a b c", func(w *world) {
				lb := w.create(model.ActiveStandby)
				old := w.read(lb).amphorae
				w.failOver(lb)
				w.within(time.Minute, "true", func() string { return fmt.Sprint(w.read(lb).hasAny(record.AmphoraBooting)) })
				time.Sleep(time.Duration(step) * buildTime / 2)
				w.crash()
				w.startController()
				w.await(lb, record.Active)
				w.agrees()
				for _, a := range w.read(lb).amphorae {
					if a.ID == old[0].ID || a.ID == old[1].ID || a.Status != record.AmphoraAllocated {
						w.Errorf("it has %+v", a)
					}
				}
			})
		})
	}
}

func TestALeaderThatHostsCannotReachJudgesNone(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		w.drain("a", true)
		lb := w.create(model.Single)
		w.drain("a", false)
		w.stays(lb, func() {
			w.crash()
			w.machines["b"].kill()
			w.startController(func(o *Options) { o.Host, o.Address = "a", "" })
		})
		w.stuck("host b cannot reach the leader, which has no --listen-hosts")
	})
}

func TestAControllerThatNoHostCouldReachNeverLeads(t *testing.T) {
	simulate(t, "", func(w *world) {
		w.controllers[0].stop()
		w.startController(func(o *Options) { o.Address = "" })
		time.Sleep(time.Minute)
		w.within(0, "", w.leaders)
	})
}

func TestOnlyOneAgentGetsAHostsAssignment(t *testing.T) {
	simulate(t, "a", func(w *world) {
		ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
		defer cancel()
		for name, want := range map[string]string{"a": "each needs a name of its own", "b": "the store has no host b"} {
			if a, err := w.controllers[0].Sync(ctx, name, hostapi.Report{Machine: "another"}); a != nil || !strings.Contains(fmt.Sprint(err), want) {
				w.Errorf("%s gets %v and %v", name, a, err)
			}
		}
	})
}
