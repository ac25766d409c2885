//go:build bench

package cluster

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
)

// TestBenchScheduling has 100 hosts place new routers at the same moment, and
// times the round in which they all decide, one writes and all learn the result.
func TestBenchScheduling(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	w := newWorld(t)
	for i := range 100 {
		w.join(routers(0), fmt.Sprint("hv", i))
	}
	all := slices.Sorted(maps.Keys(w.hosts))
	w.beat(6, all...)

	round := func() time.Duration {
		began := time.Now()
		w.beat(1, all...)
		return time.Since(began)
	}
	took := map[int]time.Duration{}
	for _, n := range []int{100, 1000} {
		var placing, resting []time.Duration
		for range 5 {
			// All come to agree while no router may be placed, so that the timed round places them all.
			wanted := routers(n)
			w.declare(&wish{digest: wanted.digest}, all...)
			lab.Sh(t, "ovn-nbctl clear NB_Global . external_ids")
			w.beat(3, all...)
			w.declare(wanted, all...)
			placing = append(placing, round())
			if placed := len(w.hosts["hv0"].ledger.Routers); placed != n || w.hosts["hv0"].scheduler(w.ledger(), wanted).hosts["hv7"].routers != n/100 {
				t.Fatalf("%d of %d routers were placed, or unevenly", placed, n)
			}
			w.beat(1, all...)
			resting = append(resting, round())
		}
		slices.Sort(placing)
		slices.Sort(resting)
		took[n] = placing[2]
		t.Logf("%d routers: placed in %v; a later heartbeat of all 100 hosts takes %v", n, placing[2], resting[2])
	}
	ratio := float64(took[1000]) / float64(took[100])
	if t.Logf("1,000 routers cost %.1f times what 100 do", ratio); ratio > 12 {
		t.Error("the target is 12")
	}
}
