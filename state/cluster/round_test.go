package cluster

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
)

var abc = []string{"a", "b", "c"}

// settled has six routers on three hosts.
func settled(t *testing.T, test func(w *world)) {
	inWorld(t, func(w *world) {
		w.join(routers(6), abc...)
		w.beat(6, abc...)
		w.spread("a=2 b=2 c=2")
		test(w)
	})
}

func TestHostsScheduleAtOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		lab.Sh(t, "ovn-nbctl set NB_Global . external_ids:foreign=stays")
		w.join(routers(30), abc...)
		w.beat(6, abc...)
		w.spread("a=10 b=10 c=10")
		lab.Shows(t, "ovn-nbctl get NB_Global . external_ids:foreign", "stays")

		before := w.ledger().Routers
		w.join(routers(30), "d")
		w.beat(12, "a", "b", "c", "d")
		if !maps.Equal(before, w.ledger().Routers) {
			t.Fatal("adding a host has moved routers")
		}
		w.declare(routers(32), "a", "b", "c", "d")
		w.beat(2, "a", "b", "c", "d")
		w.spread("a=10 b=10 c=10 d=2")
	})
}

func TestAStaleLedgerIsNotWritten(t *testing.T) {
	settled(t, func(w *world) {
		first, second := w.ledger(), w.ledger()
		first.Routers["lr0"], second.Routers["lr1"] = "c", "c"
		w.must(w.hosts["a"].swap(t.Context(), first))
		if err := w.hosts["b"].swap(t.Context(), second); !errors.Is(err, ovsdb.ErrUnmet) {
			t.Fatalf("got %v", err)
		}
		w.spread("a=1 b=2 c=3")
	})
}

func TestLimitsOnHosts(t *testing.T) {
	inWorld(t, func(w *world) {
		onC := []model.Eligibility{{Chassis: []string{"c"}}, {Chassis: []string{"c.example"}}, {Zones: []string{"zone-c"}}, {Zones: []string{"elsewhere"}}}
		w.join(routers(8, onC...), abc...)
		w.beat(6, abc...)
		w.spread("=1 a=2 b=2 c=3")

		// Its routers wait for it, since no other may take them.
		w.beat(12, "a", "b")
		w.spread("=1 a=2 b=2 c=3")

		// A new limit moves a router only once all hosts have it.
		w.beat(6, abc...)
		onC[0].Chassis = []string{"a"}
		w.declare(routers(8, onC...), "a", "c")
		w.beat(12, abc...)
		w.spread("=1 a=2 b=2 c=3")
		w.declare(routers(8, onC...), "b")
		w.beat(2, abc...)
		w.spread("=1 a=3 b=2 c=2")
	})
}

func TestFailover(t *testing.T) {
	settled(t, func(w *world) {
		w.beat(4, "b", "c")
		w.spread("a=2 b=2 c=2")
		w.beat(2, "b", "c")
		w.spread("b=3 c=3")

		// One that was given up earlier is not among those that die at once.
		w.beat(6, "c")
		w.spread("c=6")

		w.beat(6, abc...)
		if w.spread("c=6"); len(w.ledger().Dead) > 0 {
			t.Fatalf("still dead: %v", w.ledger().Dead)
		}
	})
}

func TestAChassisThatOVNDropsIsDead(t *testing.T) {
	settled(t, func(w *world) {
		lab.Sh(t, "ovn-sbctl destroy Chassis_Private a")
		w.beat(7, abc...)
		if w.spread("b=3 c=3"); w.hosts["a"].holdsAny() {
			t.Fatal("a host without a chassis must still learn of the move")
		}
	})
}

func TestNothingMovesWhileMostSeemDead(t *testing.T) {
	settled(t, func(w *world) {
		w.beat(1, "b", "c") // They do not fail in the same second,
		w.beat(20, "c")
		w.beat(3, "a", "c") // nor come back in it.
		w.beat(6, abc...)
		w.spread("a=2 b=2 c=2")

		// The operator knows better.
		w.beat(20, "c")
		for _, name := range []string{"a", "b"} {
			_, err := w.source("c").Drain(t.Context(), name)
			w.must(err)
		}
		w.spread("c=6")
	})
}

func TestNothingMovesForAnOutage(t *testing.T) {
	settled(t, func(w *world) {
		w.ovn.StopSouthbound()
		w.beat(60, abc...)
		w.ovn.StartSouthbound()
		w.beat(4, "a", "b")
		w.beat(6, abc...)
		w.spread("a=2 b=2 c=2")
	})
}

func TestNothingMovesForARestart(t *testing.T) {
	settled(t, func(w *world) {
		w.must(w.hosts["a"].stop(t.Context(), w.wishes["a"], nil))
		w.beat(29, "b", "c")
		w.start("a")
		w.beat(6, abc...)
		w.spread("a=2 b=2 c=2")

		w.must(w.hosts["a"].stop(t.Context(), w.wishes["a"], nil))
		w.beat(31, "b", "c")
		w.spread("b=3 c=3")
	})
}

func TestALostPlacementIsRestored(t *testing.T) {
	settled(t, func(w *world) {
		w.beat(1, abc...)
		before := w.ledger().Routers
		lab.Sh(t, "ovn-nbctl clear NB_Global . external_ids")
		w.beat(1, abc...)
		for name, r := range w.hosts {
			if !maps.Equal(r.ledger.Routers, before) {
				t.Errorf("%s sees %v, want %v", name, r.ledger.Routers, before)
			}
		}
	})
}

func TestRollOut(t *testing.T) {
	settled(t, func(w *world) {
		retired := func() (all []string) {
			for _, r := range w.hosts {
				all = append(all, r.retired...)
			}
			return slices.Sorted(slices.Values(all))
		}
		// New routers wait a while for the other hosts, and then go to those that know them.
		w.declare(routers(8), "a")
		w.beat(9, abc...)
		w.spread("a=2 b=2 c=2")
		w.beat(20, abc...)
		w.spread("a=4 b=2 c=2")

		// What one host's file lacks is served by the others, and not removed.
		w.declare(routers(8), abc...)
		w.declare(routers(0), "a")
		w.beat(20, abc...)
		if w.spread("b=4 c=4"); len(retired()) > 0 {
			t.Fatalf("retired %v", retired())
		}

		// A dead host has no say, and its rows are not left behind.
		w.declare(routers(8, slices.Repeat([]model.Eligibility{{Chassis: []string{"c"}}}, 8)...), abc...)
		w.beat(2, abc...)
		w.beat(7, "a", "b")
		w.spread("c=8")
		w.declare(routers(6), "a", "b")
		if w.beat(3, "a", "b"); !slices.Equal(retired(), []string{"lr6", "lr7"}) {
			t.Fatalf("retired %v", retired())
		}
	})
}

func TestFailoverOnAPartlyValidFile(t *testing.T) {
	settled(t, func(w *world) {
		sound := partialWishOf(model.Intent{VPNs: []model.VPN{{Name: "site0", Router: "lr0"}}})
		w.declare(sound, abc...)
		w.beat(12, "b", "c")
		if w.spread("a=1 b=3 c=2"); len(w.hosts["b"].retired)+len(w.hosts["c"].retired) > 0 {
			t.Fatal("the routers of invalid VPNs were retired")
		}
	})
}

func TestOrders(t *testing.T) {
	settled(t, func(w *world) {
		s := w.source("b")
		refused := func(router, host, want string) {
			t.Helper()
			if _, err := s.Move(t.Context(), router, host); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("moving %s to %s: got %v, want %q", router, host, err, want)
			}
		}
		_, err := s.Move(t.Context(), "site0", "c.example")
		w.must(err)
		w.spread("a=1 b=2 c=3")
		refused("lr9", "", "no router")
		refused("lr0", "z", "no host")

		outcome, err := s.Drain(t.Context(), "")
		if w.must(err); outcome.Chassis != "b" || len(outcome.Moved) != 2 {
			t.Fatalf("got %+v", outcome)
		}
		w.spread("a=3 c=3")
		refused("lr0", "b", "b is drained")
		_, err = s.Drain(t.Context(), "a")
		w.must(err)
		refused("lr0", "", "no other live host")
		if outcome, err = s.Drain(t.Context(), "c"); err != nil || len(outcome.Stranded) != 6 {
			t.Fatalf("got %+v, %v", outcome, err)
		}

		_, err = s.Undrain(t.Context(), "a")
		w.must(err)
		w.beat(1, abc...)
		w.spread("a=6")
	})
}
