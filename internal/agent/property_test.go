package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/fleet"
	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

// Whatever edits, drift, lost events and restarts come before, the daemon ends
// where a fresh build of the last file does, and leaves no goroutine behind.
func TestAnyHistoryEndsInAFreshBuild(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			if lab.Isolate(t, "ip", "iptables", "ping", "nsenter", "/usr/lib/ipsec/charon") {
				defer goleak.VerifyNone(t, goleak.IgnoreCurrent(), goleak.IgnoreAnyFunction("os/signal.loop"))
				liveAHistory(t, rand.New(rand.NewPCG(seed, seed)))
			}
		})
	}
}

// history is a daemon in this process, and the file that it follows.
type history struct {
	*testing.T
	fleet fleet.Fleet
	path  string
	deaf  atomic.Bool
	stop  func()
}

func liveAHistory(t *testing.T, r *rand.Rand) {
	t.Helper()
	const steps = 30
	h := &history{T: t, fleet: make(fleet.Fleet, 3), path: filepath.Join(t.TempDir(), "fleet.yaml")}
	lab.Sh(t, "ip netns add qvpn-g9; ip -n qvpn-g9 link add external type bridge; ip -n qvpn-g9 rule add priority 219 lookup 5220")
	pristine := lab.Snapshot(t)

	h.fleet.Save(t, h.path)
	h.start()
	h.fleet.AwaitTraffic(t)
	bystander := h.bystanderSPI()
	for range steps {
		h.step(r)
	}

	h.fleet.Save(t, h.path)
	h.awaitSync()
	h.fleet.AwaitTraffic(t)
	if now := h.bystanderSPI(); now != bystander {
		t.Errorf("the tunnel that nothing touched went from SPI %s to %s", bystander, now)
	}
	h.stop()
	lived := lab.Snapshot(t)

	h.reconcile(model.Intent{})
	lab.Same(t, pristine, lab.Snapshot(t))
	h.reconcile(h.intent())
	lab.Same(t, lab.Snapshot(t), lived)
}

// step never touches the first pair.
func (h *history) step(r *rand.Rand) {
	pair := 1 + r.IntN(len(h.fleet)-1)
	switch choice := r.IntN(12); {
	case choice < 3:
		h.fleet[pair].Edit(r)
		h.Logf("edit pair %d to %+v", pair, h.fleet[pair])
		h.fleet.Save(h, h.path)
	case choice < 8:
		g, drift := fleet.Gateway(2*pair+r.IntN(2)), fleet.Drifts()[r.IntN(len(fleet.Drifts()))]
		h.Logf("disturb %s: %s", g.Name(), drift)
		g.Disturb(drift)
	case choice == 8:
		h.Log("deaf:", !h.deaf.Swap(!h.deaf.Load()))
	case choice == 9:
		h.Log("save a broken file")
		if err := os.WriteFile(h.path, []byte(h.fleet.YAML()+"  ]["), 0o600); err != nil {
			h.Fatal(err)
		}
	default:
		h.Log("restart")
		h.stop()
		h.start()
	}
	// No wait for anything: it only varies how far the daemon gets between blows.
	time.Sleep(time.Duration(r.IntN(300)) * time.Millisecond)
}

func (h *history) start() {
	ctx, cancel := context.WithCancel(h.Context())
	ended := make(chan error)
	go func() {
		a := New(DefaultInstance)
		err := a.Run(ctx, RunOptions{Sources: map[model.Service]model.Source{model.MainService: file.Source{Path: h.path}}, Resync: 2 * time.Second, Log: slog.New(slog.NewTextHandler(h.Output(), nil)), loseHint: h.deaf.Load})
		a.Close()
		ended <- err
	}()
	h.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			h.Error(err)
		}
	})
	h.Cleanup(h.stop)
}

func (h *history) intent() model.Intent {
	result, err := file.Load(h.path, file.Options{})
	if err != nil {
		h.Fatal(err)
	}
	return result.Intent
}

// reconcile does what the command does.
func (h *history) reconcile(intent model.Intent) {
	a := New(DefaultInstance)
	defer a.Close()
	lock, err := a.Lock(h.Context(), nil)
	if err != nil {
		h.Fatal(err)
	}
	defer lock.Release()
	results, err := a.Converge(h.Context(), intent, engine.Options{})
	a.Await(h.Context(), results, time.Minute)
	if plan := engine.PlanOf(results); err != nil || len(plan.Problems) > 0 {
		h.Fatal(err, plan.Problems)
	}
}

func (h *history) awaitSync() {
	lab.Eventually(h, "an empty plan", func() error {
		a := New(DefaultInstance)
		defer a.Close()
		results, err := a.engine.Converge(h.Context(), a.declarations(h.intent(), true).specs(), engine.Options{DryRun: true})
		if plan := engine.PlanOf(results); len(plan.Changes)+len(plan.Problems) > 0 {
			return errors.New(plan.Text(engine.Style{}))
		}
		return err
	})
}

func (h *history) bystanderSPI() string {
	a := New(DefaultInstance)
	defer a.Close()
	return a.vpnStatus(h.Context(), model.VPNScope("g0")).Connections["peer"].IKE.InitiatorSPI
}
