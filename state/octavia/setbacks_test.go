package octavia

import (
	"fmt"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

// withEachFault runs a test for each way in which a host that calls can be of no use.
func withEachFault(t *testing.T, hosts string, test func(w *world, setFaulty func(host string, faulty bool))) {
	for name, set := range map[string]func(*machine, bool){
		"no bridge":  func(m *machine, on bool) { m.problem = map[bool]string{true: "there is no bridge lan"}[on] },
		"no chassis": func(m *machine, on bool) { m.unplugged = on },
		"too old":    func(m *machine, on bool) { m.deaf = on },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, hosts, func(w *world) {
				test(w, func(host string, faulty bool) { w.with(func() { set(w.machines[host], faulty) }) })
			})
		})
	}
}

func (w *world) hostOf(id string) string { return w.read(id).holding(model.RoleStandalone).Host }

// everMade counts the amphorae that there have been.
func (w *world) everMade() (count int) {
	w.must(w.store.View(w.Context(), func(tx *store.Tx) error {
		all, err := tx.Amphorae()
		count = len(all)
		return err
	}))
	return count
}

// A faulty host stays the least loaded, and so would get them all.
func TestCreationsGoPastAFaultyHost(t *testing.T) {
	withEachFault(t, "a b", func(w *world, setFaulty func(string, bool)) {
		setFaulty("a", true)
		w.create(model.Single)
		w.becomes(time.Second, w.order(record.Shape{Topology: model.Single}, model.ProviderAmphora), "ACTIVE b:ALLOCATED")
	})
}

func TestAFailoverGoesPastAFaultyHost(t *testing.T) {
	withEachFault(t, "a b c", func(w *world, setFaulty func(string, bool)) {
		lb := w.create(model.Single)
		setFaulty("b", true)
		w.machines["a"].kill()
		w.within(time.Minute, "c ACTIVE", func() string { return w.hostOf(lb) + " " + string(w.status(lb)) })
	})
}

func TestADrainToAFaultyHostIsUndone(t *testing.T) {
	withEachFault(t, "a", func(w *world, setFaulty func(string, bool)) {
		var all []string
		for range orderlyMoves + 2 {
			all = append(all, w.create(model.Single))
		}
		places := func() string {
			counts := map[string]int{}
			for _, id := range all {
				counts[w.hostOf(id)+" "+string(w.status(id))]++
			}
			return fmt.Sprint(counts)
		}
		w.join("b", "")
		setFaulty("b", true)
		w.drain("a", true)
		for began := time.Now(); time.Since(began) < hostPatience+10*time.Second; time.Sleep(time.Second) {
			w.with(func() {
				if left := len(w.machines["a"].balancers); left != len(all) {
					w.Errorf("after %s only %d are served", time.Since(began), left)
				}
			})
		}
		w.within(0, "map[a ACTIVE:6]", places)
		w.stuck("and drain again")
		if made := w.everMade(); made > len(all)+2*orderlyMoves {
			w.Errorf("%d amphorae were made", made)
		}

		setFaulty("b", false)
		w.drain("a", true)
		w.within(time.Minute, "map[b ACTIVE:6]", places)
		w.agrees()
	})
}

func TestAFailedFailoverTriesEachOtherHostOnce(t *testing.T) {
	simulate(t, "a b c", func(w *world) {
		lb := w.create(model.Single)
		w.with(func() { w.machines["b"].problem, w.machines["c"].problem = "no bridge", "no bridge" })
		w.machines["a"].kill()
		const failed = "ERROR a:PENDING_DELETE c:ERROR"
		w.becomes(3*hostPatience, lb, failed)
		time.Sleep(hostPatience / 2)
		w.becomes(0, lb, failed)
		w.with(func() { w.machines["c"].problem = "" })
		w.becomes(time.Minute, lb, "ACTIVE a:PENDING_DELETE c:ALLOCATED")
	})
}

func TestALoadBalancerThatFailsEverywhereIsLeftAlone(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		w.create(model.Single)
		w.with(func() { w.machines["a"].ailing, w.machines["b"].ailing = true, true })
		time.Sleep(150 * time.Second)
		if made := w.everMade(); made != 4 {
			w.Errorf("%d amphorae were made", made)
		}
		w.stuck("has been replaced 3 times")
	})
}

func TestNoChangeWaitsForAHostForEver(t *testing.T) {
	simulate(t, "a", func(w *world) {
		renamed, deleted := w.create(model.Single), w.create(model.Single)
		w.with(func() { w.machines["a"].deaf = true })
		w.rename(renamed, "new")
		w.delete(deleted)
		time.Sleep(servicePatience)
		w.await(renamed, record.Error)
		w.await(deleted, record.Error)
		w.stuck("host a has not finished with it")
	})
}

func TestARequestedFailoverSparesTheActiveIfTheNewStandbyIsDown(t *testing.T) {
	simulate(t, "a b c", func(w *world) {
		w.with(func() { w.machines["a"].holds, w.machines["c"].ailing = true, true })
		lb := w.create(model.ActiveStandby)
		active := w.read(lb).holding(model.RoleMaster).ID
		w.failOver(lb)
		w.stuck("HAProxy is not running")
		w.await(lb, record.Error)
		if w.read(lb).holding(model.RoleMaster).ID != active {
			w.Error("the one that worked was replaced")
		}
	})
}
