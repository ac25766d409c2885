package cluster

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/state/model"
)

func TestMain(m *testing.M) { lab.Main(m) }

// world is hosts on real databases, in a time that passes only by beat.
type world struct {
	*testing.T
	ovn    *lab.OVN
	now    time.Time
	hosts  map[string]*resident
	wishes map[string]*wish
}

func testSettings() settings {
	return settings{Cluster: model.Cluster{
		Northbound: lab.OVNNorthbound, Southbound: lab.OVNSouthbound, DeadAfter: model.DefaultDeadAfter, RestartGrace: model.DefaultRestartGrace,
	}}
}

func inWorld(t *testing.T, test func(w *world)) {
	t.Parallel()
	if lab.Isolate(t) {
		test(newWorld(t))
	}
}

func newWorld(t *testing.T) *world {
	return &world{T: t, ovn: lab.StartOVNDatabases(t), now: time.Unix(0, 0), hosts: map[string]*resident{}, wishes: map[string]*wish{}}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// join registers chassis as ovn-controller does, each in a zone of its own, and starts them.
func (w *world) join(wanted *wish, names ...string) {
	for _, name := range names {
		lab.Sh(w, fmt.Sprintf(`ovn-sbctl --id=@e create Encap type=geneve ip=%[1]s chassis_name=%[1]s \
			-- --id=@c create Chassis name=%[1]s hostname=%[1]s.example encaps=@e other_config:ovn-cms-options='"enable-chassis-as-gw,availability-zones=all:zone-%[1]s"' \
			-- create Chassis_Private name=%[1]s chassis=@c`, name))
		w.start(name)
	}
	w.declare(wanted, names...)
}

// start gives a host a daemon that remembers nothing.
func (w *world) start(name string) {
	db, err := testSettings().connect("test", time.Minute, nil)
	w.must(err)
	w.Cleanup(db.Close)
	w.hosts[name] = &resident{
		member:  member{settings: testSettings(), instance: "test", db: db, chassis: name},
		journal: newJournal(slog.New(slog.DiscardHandler)), now: func() time.Time { return w.now },
	}
}

func (w *world) declare(wanted *wish, names ...string) {
	for _, name := range names {
		w.wishes[name] = wanted
	}
}

func routers(n int, limits ...model.Eligibility) *wish {
	var intent model.Intent
	for i := range n {
		intent.VPNs = append(intent.VPNs, model.VPN{Name: fmt.Sprint("site", i), Router: fmt.Sprint("lr", i)})
		if i < len(limits) {
			intent.VPNs[i].Hosts = limits[i]
		}
	}
	return wishOf(intent)
}

// beat lets seconds pass, in each of which the hosts have a round at the same moment.
func (w *world) beat(seconds int, names ...string) {
	for range seconds {
		w.now = w.now.Add(time.Second)
		var all sync.WaitGroup
		for _, name := range names {
			all.Go(func() {
				r, reports := w.hosts[name], map[string]report{}
				for router := range r.ledger.Routers {
					if r.standing(nil).here(router) {
						reports[router] = reportOf(router, model.VPNStatus{Status: model.Active, Connections: map[string]model.ConnectionStatus{"remote": {Status: model.Active}}})
					}
				}
				_ = r.round(w.Context(), w.wishes[name], reports) // The ledger shows the outcome.
			})
		}
		all.Wait()
	}
}

func (w *world) ledger() ovn.Ledger {
	db, err := testSettings().connect("test", time.Minute, nil)
	w.must(err)
	defer db.Close()
	ledger, err := db.Ledger(w.Context())
	w.must(err)
	return ledger
}

// spread demands the number of routers on each host, as in "a=1 b=2".
func (w *world) spread(want string) {
	w.Helper()
	counts := map[string]int{}
	for _, chassis := range w.ledger().Routers {
		counts[chassis]++
	}
	var got []string
	for _, chassis := range slices.Sorted(maps.Keys(counts)) {
		got = append(got, fmt.Sprint(chassis, "=", counts[chassis]))
	}
	if strings.Join(got, " ") != want {
		w.Fatalf("the routers are spread %s, want %s", got, want)
	}
}

// source puts a host behind the front that takes an operator's orders.
func (w *world) source(name string) *Source {
	return &Source{resident: w.hosts[name], journal: w.hosts[name].journal, settings: testSettings(), wish: w.wishes[name]}
}
