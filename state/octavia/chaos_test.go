package octavia

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

func TestAnyHistoryEndsInOrder(t *testing.T) { checkHistories(t, 3) }

func checkHistories(t *testing.T, count uint64) {
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			simulate(t, "a b c", func(w *world) { w.checkHistory(rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

// checkHistory lets anything happen at any moment. Once all is mended, nothing may be left undone or left over.
func (w *world) checkHistory(random *rand.Rand) {
	w.housekeeping.Spares = random.IntN(3)
	all := []string{w.create(model.Single), w.create(model.ActiveStandby), w.createOnOVN()}
	down := map[*machine]bool{}
	for range 60 {
		lb, m := all[random.IntN(len(all))], w.machines[string(rune('a'+random.IntN(3)))]
		events := []func(){
			func() {
				shape := record.Shape{Topology: []model.Topology{model.Single, model.ActiveStandby}[random.IntN(2)]}
				all = append(all, w.order(shape, model.ProviderAmphora))
			},
			func() { all = append(all, w.order(record.Shape{Topology: model.Single}, model.ProviderOVN)) },
			func() { w.rename(lb, fmt.Sprint(random.Int())) },
			func() { w.failOver(lb) },
			func() { w.delete(lb) },
			func() { w.drain(m.name, random.IntN(2) == 0) },
			func() { w.with(func() { w.outage = []error{nil, nil, tenant.ErrUnavailable}[random.IntN(3)] }) },
			func() { w.with(func() { m.problem = []string{"", "", "no bridge"}[random.IntN(3)] }) },
			func() {
				w.crash()
				w.startController()
			},
			func() {
				if down[m] = !down[m]; down[m] {
					m.kill()
				} else {
					m.start()
				}
			},
		}
		events[random.IntN(len(events))]()
		time.Sleep(10 * time.Millisecond << random.IntN(11))
	}

	w.with(func() { w.outage = nil })
	for _, m := range w.machines {
		w.drain(m.name, false)
		if w.with(func() { m.problem = "" }); down[m] {
			m.start()
		}
	}
	w.crash() // The next leader shuns no host.
	w.startController()
	time.Sleep(30 * time.Second)
	for _, id := range all {
		switch r := w.read(id); {
		case r.LoadBalancer == nil:
		case r.Withheld:
			w.delete(id)
			w.await(id, gone)
		case r.ProvisioningStatus.Pending() || r.Obstacle != "" || len(r.amphorae) != len(r.Roles()) || r.hasAny(record.AmphoraError):
			w.Errorf("%s is %s, with the obstacle %q", id, w.layout(id), r.Obstacle)
		case len(r.amphorae) == 2 && r.amphorae[0].Host == r.amphorae[1].Host:
			w.Errorf("%s is %s", id, w.layout(id))
		}
	}
	w.agrees()
}
