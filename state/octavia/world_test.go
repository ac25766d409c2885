package octavia

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

// world has real controllers on a real store, with hosts and networks that are
// simulated, and a clock that moves only when all of them wait.
type world struct {
	*testing.T
	tenant.Networks
	dir          string
	store        *store.Store
	housekeeping Housekeeping
	log          *slog.Logger

	mu          sync.Mutex
	controllers []*running
	machines    map[string]*machine
	outage      error               // of the networks
	addresses   map[string][]string // by load balancer, the amphorae that have any
	rows        map[string]bool     // in OVN, by load balancer
}

// simulate has one controller, and hosts that have called it.
func simulate(t *testing.T, hosts string, test func(*world)) {
	t.Parallel()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			T: t, dir: dir, housekeeping: DefaultHousekeeping(), log: slog.New(slog.NewTextHandler(t.Output(), nil)),
			machines: map[string]*machine{}, addresses: map[string][]string{}, rows: map[string]bool{},
		}
		w.store = w.open(filepath.Join(dir, "store", "store.db"))
		w.startController()
		for name := range strings.FieldsSeq(hosts) {
			w.join(name, "")
		}
		test(w)
	})
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) with(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) open(path string) *store.Store {
	s, err := store.Open(w.Context(), store.Options{Path: path})
	w.must(err)
	w.Cleanup(func() { _ = s.Close() })
	return s
}

// running is a controller, which reaches the store by a link of its own.
type running struct {
	*Controller
	link string
	stop func()
}

func (w *world) startController(adjust ...func(*Options)) *running {
	name := fmt.Sprint("controller", len(w.controllers))
	c := &running{link: filepath.Join(w.dir, name)}
	w.must(os.Symlink("store", c.link))
	o := Options{
		Store: w.open(filepath.Join(c.link, "store.db")), Networks: w, Name: name, Address: name + ":9443",
		Health: health.Defaults(), Housekeeping: w.housekeeping, Log: w.log.With("controller", name),
	}
	for _, f := range adjust {
		f(&o)
	}
	c.Controller = NewController(o)
	c.stop = w.background(func(ctx context.Context) {
		if err := c.Run(ctx); err != nil {
			w.Error(err)
		}
	})
	w.with(func() { w.controllers = append(w.controllers, c) })
	return c
}

func (w *world) background(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var done sync.WaitGroup
	done.Go(func() { run(ctx) })
	stop = func() {
		cancel()
		done.Wait()
	}
	w.Cleanup(stop)
	return stop
}

// crash ends the last controller, and lets it write nothing more.
func (w *world) crash() {
	c := w.controllers[len(w.controllers)-1]
	w.must(os.Remove(c.link))
	c.stop()
}

func (w *world) Plug(ctx context.Context, needs tenant.Needs) (tenant.Plugs, error) {
	lb := needs.LoadBalancer
	plugs := tenant.Plugs{VIP: model.VIP{Address: netip.MustParsePrefix("10.1.0.5/24"), Contested: len(needs.Lingering) > 0}}
	if len(lb.Amphorae) == 0 {
		plugs.VIP.Switch = "lan"
	}
	holders := slices.Clone(needs.Lingering)
	for i, a := range lb.Amphorae {
		var unplugged bool
		if w.with(func() { unplugged = w.machines[a.Host].unplugged }); unplugged {
			return plugs, tenant.HostError{Host: a.Host, Err: fmt.Errorf("no port can be bound to %s", a.Host)}
		}
		a.Port = model.Port{Name: "vip", Bridge: "lan", Addresses: []netip.Prefix{netip.MustParsePrefix(fmt.Sprintf("10.1.0.%d/24", 10+i))}}
		plugs.Amphorae, holders = append(plugs.Amphorae, a), append(holders, a.ID)
	}
	return plugs, w.keep(ctx, lb.ID, holders)
}

func (w *world) Release(ctx context.Context, id string, lingering ...string) error {
	return w.keep(ctx, id, lingering)
}

// keep fails the test if an amphora that still runs loses its addresses.
func (w *world) keep(ctx context.Context, id string, holders []string) error {
	time.Sleep(20 * time.Millisecond)
	w.mu.Lock()
	defer w.mu.Unlock()
	if ctx.Err() != nil || w.outage != nil {
		return tenant.ErrUnavailable.Errorf("the networks are away")
	}
	for _, m := range w.machines {
		for _, a := range m.balancers[id].AmphoraeHere() {
			if !m.removed && !slices.Contains(holders, a.ID) {
				w.Errorf("amphora %s runs on %s, and has lost its addresses", a.ID, m.name)
			}
		}
	}
	if w.addresses[id] = holders; len(holders) == 0 {
		delete(w.addresses, id)
	}
	return nil
}

func (w *world) update(write func(*store.Tx) error) {
	w.Helper()
	w.must(w.store.Update(w.Context(), write))
}

// order stores a new load balancer.
func (w *world) order(shape record.Shape, provider model.Provider) string {
	lb := &record.LoadBalancer{Object: record.NewObject(), LoadBalancerSettings: record.DefaultLoadBalancer(), Provider: provider, Shape: shape}
	lb.Begin()
	w.update(func(tx *store.Tx) error { return tx.Put(lb) })
	return lb.ID
}

func (w *world) create(topology model.Topology) string {
	w.Helper()
	id := w.order(record.Shape{Topology: topology}, model.ProviderAmphora)
	w.await(id, record.Active)
	return id
}

func (w *world) createOnOVN() string {
	w.Helper()
	id := w.order(record.Shape{Topology: model.Single}, model.ProviderOVN)
	w.await(id, record.Active)
	return id
}

// change does nothing where the API would refuse.
func (w *world) change(id string, edit func(*store.Tx, *record.LoadBalancer) error) {
	w.update(func(tx *store.Tx) error {
		r, err := readRecords(tx, id)
		if err != nil || r.LoadBalancer == nil || r.ProvisioningStatus.Pending() {
			return err
		}
		return edit(tx, r.LoadBalancer)
	})
}

func (w *world) rename(id, name string) {
	w.change(id, func(tx *store.Tx, lb *record.LoadBalancer) error {
		if lb.Withheld {
			return nil
		}
		record.Edit(lb)
		lb.Name = name
		lb.Begin()
		return tx.Put(lb)
	})
}

func (w *world) delete(id string) {
	w.change(id, func(tx *store.Tx, lb *record.LoadBalancer) error {
		record.Remove(lb)
		lb.Begin()
		return tx.Put(lb)
	})
}

func (w *world) failOver(id string) {
	w.change(id, func(tx *store.Tx, lb *record.LoadBalancer) error { return tx.Failover(lb) })
}

func (w *world) drain(host string, drained bool) {
	w.update(func(tx *store.Tx) error { return tx.Drain(host, drained) })
}

// read gives the spares if there is no id.
func (w *world) read(id string) (r *records) {
	w.must(w.store.View(w.Context(), func(tx *store.Tx) error {
		read, err := readRecords(tx, id)
		r = &read
		return err
	}))
	return r
}

// within waits for a text to be as wanted, for so long at most.
func (w *world) within(limit time.Duration, want string, got func() string) {
	w.Helper()
	for began := time.Now(); got() != want; time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > limit {
			w.Fatalf("after %s:\n got %s\nwant %s", limit, got(), want)
		}
	}
}

const gone record.Status = "gone"

func (w *world) status(id string) record.Status {
	if r := w.read(id); r.LoadBalancer != nil {
		return r.ProvisioningStatus
	}
	return gone
}

func (w *world) await(id string, want record.Status) {
	w.Helper()
	w.within(time.Minute, string(want), func() string { return string(w.status(id)) })
}

// layout is a load balancer's status, and each of its amphorae's with its host.
func (w *world) layout(id string) string {
	var parts []string
	for _, a := range w.read(id).amphorae {
		parts = append(parts, a.Host+":"+string(a.Status))
	}
	slices.Sort(parts)
	return strings.Join(append([]string{string(w.status(id))}, parts...), " ")
}

func (w *world) becomes(limit time.Duration, id, layout string) {
	w.Helper()
	w.within(limit, layout, func() string { return w.layout(id) })
}

// stays demands that a load balancer keeps its very amphorae while something happens, and for a while after.
func (w *world) stays(id string, meanwhile func()) {
	w.Helper()
	before := w.read(id)
	meanwhile()
	time.Sleep(15 * time.Second)
	if after := w.read(id); !slices.Equal(before.amphorae, after.amphorae) || after.ProvisioningStatus != record.Active {
		w.Fatalf("it had %v, and is now %s with %v", before.amphorae, after.ProvisioningStatus, after.amphorae)
	}
}

func (w *world) stuck(text string) {
	w.Helper()
	w.within(time.Minute, text, func() string {
		all, err := ListStuck(w.Context(), w.store)
		w.must(err)
		if listed := fmt.Sprint(all); !strings.Contains(listed, text) {
			return listed
		}
		return text
	})
}

// agrees waits until the hosts and networks have just what the records want, and nothing lingers.
func (w *world) agrees() {
	w.Helper()
	w.within(time.Minute, "", func() string {
		var want, got []string
		w.must(w.store.View(w.Context(), func(tx *store.Tx) error {
			all, err := tx.Amphorae()
			for _, a := range all {
				switch {
				case a.Status == record.AmphoraDeleted:
				case !a.Wanted():
					want = append(want, "the end of "+a.ID)
				case !a.IsAppliance():
					want = append(want, a.Host+" writes "+a.LoadBalancer, "rows of "+a.LoadBalancer)
				case a.LoadBalancer == "":
					want = append(want, a.Host+" has "+a.ID)
				default:
					want = append(want, a.Host+" has "+a.ID, "addresses of "+a.ID)
				}
			}
			return err
		}))
		w.with(func() {
			for _, m := range w.machines {
				got = append(got, m.inventory()...)
			}
			for id := range w.rows {
				got = append(got, "rows of "+id)
			}
			for _, id := range slices.Concat(slices.Collect(maps.Values(w.addresses))...) {
				got = append(got, "addresses of "+id)
			}
		})
		slices.Sort(want)
		slices.Sort(got)
		return cmp.Diff(want, got)
	})
}
