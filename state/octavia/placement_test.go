package octavia

import (
	"fmt"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

func TestPlacementFollowsLoadAndKeepsPairsApart(t *testing.T) {
	simulate(t, "a b c", func(w *world) {
		var all []string
		for _, topology := range []model.Topology{model.Single, model.ActiveStandby, model.ActiveStandby, model.ActiveStandby, model.Single, model.Single} {
			all = append(all, w.order(record.Shape{Topology: topology}, model.ProviderAmphora))
		}
		load := map[string]int{}
		for _, id := range all {
			w.await(id, record.Active)
			amphorae := w.read(id).amphorae
			for _, a := range amphorae {
				load[a.Host]++
			}
			if len(amphorae) == 2 && amphorae[0].Host == amphorae[1].Host {
				w.Errorf("a pair is %s", w.layout(id))
			}
		}
		if fmt.Sprint(load) != "map[a:3 b:3 c:3]" {
			w.Errorf("the load is %v", load)
		}
		w.agrees()
		w.with(func() {
			for _, m := range w.machines {
				if a := m.assigned; len(a.LoadBalancers) != 3 {
					w.Errorf("%s is told of %d load balancers", m.name, len(a.LoadBalancers))
				}
			}
		})
	})
}

func TestPlacementFollowsTheZone(t *testing.T) {
	simulate(t, "a", func(w *world) {
		east := record.Shape{Topology: model.Single, Zone: "east"}
		refused := w.order(east, model.ProviderAmphora)
		w.stuck(`there is no live host in the zone "east"`)
		w.await(refused, record.Error)

		w.join("b", "east")
		w.join("c", "east")
		lb := w.order(east, model.ProviderAmphora)
		w.becomes(time.Minute, lb, "ACTIVE b:ALLOCATED")
		w.update(func(tx *store.Tx) error { return tx.Enrol("b", "west") })
		w.becomes(time.Minute, lb, "ACTIVE c:ALLOCATED")

		w.failOver(refused)
		w.becomes(time.Minute, refused, "ACTIVE c:ALLOCATED")
		w.agrees()
	})
}

func TestAPairSharesOnlyTheOnlyHost(t *testing.T) {
	simulate(t, "a", func(w *world) {
		lb := w.create(model.ActiveStandby)
		w.becomes(0, lb, "ACTIVE a:ALLOCATED a:ALLOCATED")
		w.join("b", "")
		w.becomes(time.Minute, lb, "ACTIVE a:ALLOCATED b:ALLOCATED")
		w.agrees()
	})
}

func TestDrain(t *testing.T) {
	simulate(t, "a", func(w *world) {
		single, rows := w.create(model.Single), w.createOnOVN()
		w.stays(single, func() { w.drain("a", true) })
		w.stuck("host a is drained, and no other host can take over")

		w.join("b", "")
		w.becomes(time.Minute, single, "ACTIVE b:ALLOCATED")
		w.becomes(time.Minute, rows, "ACTIVE b:ALLOCATED")
		pair := w.create(model.ActiveStandby)
		w.becomes(0, pair, "ACTIVE b:ALLOCATED b:ALLOCATED")
		w.stays(single, func() { w.drain("a", false) })
		w.becomes(time.Minute, pair, "ACTIVE a:ALLOCATED b:ALLOCATED")
		w.agrees()
	})
}

func TestSpares(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		w.crash()
		w.housekeeping = Housekeeping{Spares: 2, Expiry: 20 * time.Second, Every: time.Second}
		w.startController()
		const full = "gone a:READY b:READY"
		w.becomes(time.Minute, "", full)

		lb := w.create(model.ActiveStandby)
		w.becomes(time.Minute, "", full)
		w.agrees()
		w.with(func() {
			if a, b := w.machines["a"].built, w.machines["b"].built; len(a)+len(b) > 0 {
				w.Errorf("these were no spares: %v %v", a, b)
			}
		})
		w.drain("a", true)
		w.becomes(time.Minute, "", "gone b:READY b:READY")
		w.becomes(time.Minute, lb, "ACTIVE b:ALLOCATED b:ALLOCATED")
		w.delete(lb)
		w.await(lb, gone)

		w.crash()
		w.housekeeping.Spares = 0
		w.startController()
		w.becomes(time.Minute, "", "gone")
		w.agrees()
		stored := func() (count string) {
			w.must(w.store.View(w.Context(), func(tx *store.Tx) error {
				all, err := tx.Amphorae()
				count = fmt.Sprint(len(all) > 0)
				return err
			}))
			return count
		}
		w.within(0, "true", stored)
		w.within(time.Minute, "false", stored)
	})
}
