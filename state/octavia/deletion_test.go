package octavia

import (
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

func TestADeletionWithADeadHostEnds(t *testing.T) {
	simulate(t, "a", func(w *world) {
		lb, rows := w.create(model.Single), w.createOnOVN()
		w.join("b", "")
		w.machines["a"].kill()
		w.delete(lb)
		w.delete(rows)
		w.becomes(failoverTime, lb, "gone a:PENDING_DELETE")
		w.becomes(time.Second, rows, "gone a:PENDING_DELETE")
		w.with(func() {
			if len(w.rows) > 0 || len(w.addresses[lb]) != 1 {
				w.Errorf("OVN has %v, and these have addresses: %v", w.rows, w.addresses)
			}
		})

		w.crash()
		w.startController()
		w.machines["a"].start()
		w.agrees()
	})
}

func TestRemovingAHostEndsWhatLingers(t *testing.T) {
	simulate(t, "a", func(w *world) {
		lb, a := w.create(model.Single), w.machines["a"]
		a.kill()
		w.delete(lb)
		w.becomes(failoverTime, lb, "gone a:PENDING_DELETE")
		w.with(func() { delete(w.machines, "a") })
		w.update(func(tx *store.Tx) error { return tx.RemoveHost("a") })
		w.agrees()
	})
}

func TestAFailedSurveyIsNoProofThatAnAmphoraIsGone(t *testing.T) {
	simulate(t, "a", func(w *world) {
		lb, a := w.create(model.Single), w.machines["a"]
		w.with(func() { a.unsurveyed = "netlink has failed" })
		w.delete(lb)
		w.stuck("host a: netlink has failed")
		w.becomes(time.Minute, lb, "ERROR a:PENDING_DELETE")
		w.with(func() { a.unsurveyed = "" })
		w.becomes(time.Minute, lb, "ERROR")
		w.delete(lb)
		w.await(lb, gone)
		w.agrees()
	})
}

func TestAFailedCreationIsTakenOffItsHosts(t *testing.T) {
	simulate(t, "a b", func(w *world) {
		w.with(func() { w.machines["a"].problem, w.machines["b"].problem = "no bridge", "no bridge" })
		lb := w.order(record.Shape{Topology: model.ActiveStandby}, model.ProviderAmphora)
		w.becomes(time.Minute, lb, "ERROR")
		w.stuck(": no bridge")
		w.delete(lb)
		w.await(lb, gone)
		w.agrees()
	})
}
