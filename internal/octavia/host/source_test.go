package host

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

func TestMain(m *testing.M) { lab.Main(m) }

// rig is an agent and its controllers, in fake time.
type rig struct {
	*testing.T
	source *Source
	stop   func()

	mu       sync.Mutex
	reading  model.Reading
	progress map[string]model.Progress
	spares   map[string]model.Progress
	status   model.LoadBalancerStatus // of any load balancer
	asked    int                      // how often it was asked for
	// These are the controllers'.
	assignment hostapi.Assignment
	revised    chan struct{}
	report     hostapi.Report
	faults     map[string]error // by controller; one without is the leader
	transfer   time.Duration    // how long an assignment is on its way
}

var errHangs = errors.New("it never answers")

func withRig(t *testing.T, test func(*rig)) {
	lab.Need(t)
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, progress: map[string]model.Progress{}, revised: make(chan struct{}), faults: map[string]error{"b": hostapi.Standby{}}}
		r.assignment.Version = "0"
		r.start()
		defer func() { r.stop() }()
		test(r)
	})
}

func (r *rig) start() {
	links := []Link{fakeLink{r, "a"}, fakeLink{r, "b"}}
	r.source = NewSource(Options{Instance: r.Name(), Site: FixedSite{}, Links: links, Log: slog.New(slog.DiscardHandler)})
	r.source.Oversee(r)
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() {
		_ = r.source.Watch(ctx, nil, func(reading model.Reading) { r.set(func() { r.reading = reading }) })
	})
	r.stop = func() {
		cancel()
		running.Wait()
	}
	r.after(0)
}

func (r *rig) set(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *rig) after(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) assign(a hostapi.Assignment) {
	r.set(func() {
		a.Version = r.assignment.Version + "+"
		r.assignment = a
		close(r.revised)
		r.revised = make(chan struct{})
	})
	r.after(0)
}

func (r *rig) pass(id string, p model.Progress) {
	r.set(func() { r.progress[id] = p })
	r.source.Passed()
	r.after(0)
}

func (r *rig) Progress() (all map[string]model.Progress, _ error) {
	r.set(func() { all = maps.Clone(r.progress) })
	return all, nil
}

func (r *rig) Spares() (all map[string]model.Progress) {
	r.set(func() { all = maps.Clone(r.spares) })
	return all
}

func (r *rig) Status(_ context.Context, id string) (status model.LoadBalancerStatus) {
	r.set(func() { status, r.asked = r.status, r.asked+1 })
	status.Name = id
	return status
}

// keeps demands the load balancers of the last reading, and the scopes that it leaves alone or removes.
func (r *rig) keeps(want string) {
	r.Helper()
	var got []string
	r.set(func() {
		for _, lb := range r.reading.Intent.LoadBalancers {
			got = append(got, lb.ID)
		}
		for _, scope := range slices.Sorted(maps.Keys(r.reading.Intent.Unknown)) {
			got = append(got, "?"+scope)
		}
		for _, scope := range r.reading.Moved {
			got = append(got, "-"+scope)
		}
	})
	if strings.Join(got, " ") != want {
		r.Errorf("the reading has %q, want %q", got, want)
	}
}

func (r *rig) complains(want string) {
	r.Helper()
	var got string
	r.set(func() {
		if err := r.reading.Fault(); err != nil {
			got = err.Error()
		}
	})
	if got != want {
		r.Errorf("the complaint is %q, want %q", got, want)
	}
}

func (r *rig) reported() (report hostapi.Report) {
	r.set(func() { report = r.report })
	return report
}

type fakeLink struct {
	*rig
	name string
}

func (l fakeLink) String() string       { return l.name }
func (fakeLink) Route() heartbeat.Route { return heartbeat.Route{} }

func (l fakeLink) Sync(ctx context.Context, report hostapi.Report) (*hostapi.Assignment, error) {
	for held := time.After(hostapi.Hold); ; {
		l.mu.Lock()
		a, revised, fault, transfer := l.assignment, l.revised, l.faults[l.name], l.transfer
		if fault == nil {
			l.report = report
		}
		l.mu.Unlock()
		var answer *hostapi.Assignment
		switch {
		case errors.Is(fault, errHangs):
			held, revised = nil, nil
		case fault != nil:
			return nil, fault
		case a.Version != report.Version && transfer == 0:
			return &a, nil
		case a.Version != report.Version:
			answer, held, revised = &a, time.After(transfer), nil
		case !report.Wait:
			return nil, nil
		}
		select {
		case <-revised:
		case <-held:
			return answer, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func balancers(ids ...string) (all []model.LoadBalancer) {
	for _, id := range ids {
		all = append(all, model.LoadBalancer{ID: id, Revision: 1, Amphorae: []model.Amphora{{ID: id}}})
	}
	return all
}

func TestChangeAndItsOutcomeWaitForNoTimer(t *testing.T) {
	withRig(t, func(r *rig) {
		r.assign(hostapi.Assignment{LoadBalancers: balancers("x", "y"), Watched: []string{"x"}})
		r.keeps("x y")
		r.pass("x", model.Progress{Revision: 1})
		r.pass("y", model.Progress{Revision: 7, Problem: "of other intent"})
		got := r.reported()
		if x := got.LoadBalancers["x"]; got.Version != "0+" || x.Revision != 1 || x.Status == nil || got.LoadBalancers["y"] != (hostapi.Progress{}) {
			r.Errorf("reported %+v", got)
		}
		if r.stop(); !r.reported().Stopping {
			r.Error("the leader was not told of a clean stop")
		}
	})
}

func TestStatusIsAskedOftenOnlyWhileABetterMayCome(t *testing.T) {
	for _, c := range []struct {
		name      string
		role      model.Role
		state     model.State
		operating model.OperatingStatus
		often     bool
	}{
		{"online", model.RoleStandalone, model.Active, model.OperatingOnline, false},
		{"degraded", model.RoleStandalone, model.Active, model.OperatingDegraded, true},
		{"down", model.RoleStandalone, model.Down, model.OperatingOnline, true},
		{"paired", model.RoleMaster, model.Active, model.OperatingOnline, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.set(func() {
					r.status.OperatingStatus, r.status.Amphorae = c.operating, map[string]model.AmphoraStatus{"x": {Role: c.role, Status: c.state}}
				})
				r.assign(hostapi.Assignment{LoadBalancers: balancers("x"), Watched: []string{"x"}})
				r.pass("x", model.Progress{Revision: 1})
				r.after(probeEvery * 3 / 2)
				r.set(func() {
					if r.asked < 2 || r.asked > 2 != c.often {
						r.Errorf("it was asked %d times", r.asked)
					}
				})
			})
		})
	}
}

func TestOnlyNewIntentIsDeliveredAndCached(t *testing.T) {
	withRig(t, func(r *rig) {
		cached := func() string {
			text, err := os.ReadFile(cachePath(r.Name()))
			if err != nil {
				r.Fatal(err)
			}
			return string(text)
		}
		withKey := func(key string) []model.LoadBalancer {
			all := balancers("x")
			all[0].Listeners = []model.Listener{{TLS: &model.ListenerTLS{Default: &model.Certificate{Key: secret.New(key)}}}}
			return all
		}
		r.assign(hostapi.Assignment{LoadBalancers: withKey("old key"), Watched: []string{"x"}})
		before := cached()
		r.set(func() { r.reading = model.Reading{} })

		r.assign(hostapi.Assignment{LoadBalancers: withKey("old key"), Heartbeat: heartbeat.Orders{Interval: time.Second}})
		if r.keeps(""); cached() != before || r.reported().Version != "0++" {
			r.Errorf("reported version %s, and cached %s", r.reported().Version, cached())
		}
		r.assign(hostapi.Assignment{LoadBalancers: withKey("new key")})
		if r.keeps("x"); !strings.Contains(cached(), "new key") {
			r.Errorf("cached %s", cached())
		}
	})
}

func TestOnlyWhatIsNamedGoes(t *testing.T) {
	withRig(t, func(r *rig) {
		r.assign(hostapi.Assignment{LoadBalancers: balancers("gone", "unread", "unstored")})
		r.set(func() { r.spares = map[string]model.Progress{"kept": {}, "taken": {}} })
		for _, id := range []string{"gone", "unread", "unstored"} {
			r.pass(id, model.Progress{Revision: 1})
		}
		r.assign(hostapi.Assignment{Remove: []string{"gone"}, Unknown: map[string]string{"unread": "wait", "new": "wait"}, Spares: []string{"kept"}})
		r.keeps("unread ?loadbalancer/new ?loadbalancer/unstored -loadbalancer/gone -spare/taken")
	})
}

func TestLeaderThatHangsDoesNotHideTheNext(t *testing.T) {
	withRig(t, func(r *rig) {
		r.set(func() { r.faults["a"] = errHangs })
		r.after(3 * time.Second) // as long as a standby waits
		r.set(func() { delete(r.faults, "b") })
		r.assign(hostapi.Assignment{LoadBalancers: balancers("x")})
		r.after(retryEvery)
		r.keeps("x")
		r.complains("")
	})
}

func TestStreamOfNewsDoesNotKeepAnAssignmentOut(t *testing.T) {
	withRig(t, func(r *rig) {
		r.set(func() { r.transfer = 200 * time.Millisecond })
		r.assign(hostapi.Assignment{LoadBalancers: balancers("x"), Remove: []string{"busy"}})
		for i := range 30 {
			r.pass("busy", model.Progress{Revision: int64(i)})
			r.after(10 * time.Millisecond)
		}
		r.keeps("x -loadbalancer/busy")
	})
}

func TestWithoutALeader(t *testing.T) {
	withRig(t, func(r *rig) {
		const why = "no leader answers: a: refused; b: it is a standby"
		r.assign(hostapi.Assignment{LoadBalancers: append(balancers("x"), model.LoadBalancer{ID: "rows"})})
		r.set(func() { r.faults["a"] = errors.New("refused") })
		r.after(outageAfter + hostapi.Hold + lookEvery)
		r.keeps("x ?loadbalancer/rows")
		r.complains(why)

		r.stop()
		if info, err := os.Stat(cachePath(r.Name())); err != nil || info.Mode() != 0o600 {
			r.Errorf("the cache: %v, %v", info, err)
		}
		r.reading = model.Reading{}
		r.start()
		r.keeps("") // A leader may know better.
		r.after(outageAfter + lookEvery)
		r.keeps("x ?loadbalancer/rows")

		r.set(func() { delete(r.faults, "a") })
		r.after(retryEvery)
		r.keeps("x rows")
		r.complains("")

		r.stop()
		if err := os.WriteFile(cachePath(r.Name()), []byte("{"), 0o600); err != nil {
			r.Fatal(err)
		}
		r.faults["a"] = errors.New("refused")
		r.start()
		r.after(outageAfter + lookEvery)
		if r.complains(why); r.reading.Err == nil {
			r.Error("with no assignment, the reading is one to act on")
		}
	})
}
