package octavia

import (
	"context"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

func TestWaitingForAServiceLeavesTheHostItsTime(t *testing.T) {
	simulate(t, "a", func(w *world) {
		lb := w.create(model.Single)
		w.with(func() { w.outage = tenant.ErrUnavailable })
		w.rename(lb, "new")
		time.Sleep(2 * hostPatience)
		w.with(func() { w.outage, w.machines["a"].problem = nil, "the port is not bound yet" })
		w.stuck("the port is not bound yet")
		time.Sleep(hostPatience - 2*time.Second)
		w.becomes(0, lb, "PENDING_UPDATE a:ALLOCATED")
		w.becomes(4*time.Second, lb, "ERROR a:ALLOCATED")
	})
}

func TestAnUndoneChangeLeavesNoObstacle(t *testing.T) {
	simulate(t, "a", func(w *world) {
		lb := w.create(model.Single)
		w.with(func() { w.machines["a"].refused = "bad" })
		w.rename(lb, "bad")
		for began := time.Now(); time.Since(began) < 5*time.Second; time.Sleep(buildTime / 4) {
			if r := w.read(lb); r.Obstacle != "" || r.OperatingStatus != model.OperatingOnline {
				w.Fatalf("it is %s, with the obstacle %q", r.OperatingStatus, r.Obstacle)
			}
		}
		if r := w.read(lb); r.ProvisioningStatus != record.Error || r.Name != "" || r.Failure != "host a: HAProxy refuses it" {
			w.Errorf("it is %s and named %q, for %q", r.ProvisioningStatus, r.Name, r.Failure)
		}
	})
}

// stalling never answers about one load balancer.
type stalling struct {
	*world
	id string
}

func (s stalling) Plug(ctx context.Context, needs tenant.Needs) (tenant.Plugs, error) {
	if needs.LoadBalancer.ID == s.id {
		wait.For(ctx, time.Hour)
	}
	return s.world.Plug(ctx, needs)
}

func TestASlowLoadBalancerDelaysTheStartOnlySoLong(t *testing.T) {
	simulate(t, "a", func(w *world) {
		slow, quick := w.create(model.Single), w.create(model.Single)
		w.crash()
		w.rename(quick, "new")
		w.stays(slow, func() {
			w.startController(func(o *Options) { o.Networks = stalling{w, slow} })
			w.becomes(startPatience+time.Second, quick, "ACTIVE a:ALLOCATED")
		})
		w.with(func() {
			if a := w.machines["a"].assigned; a.Unknown[slow] == "" {
				w.Errorf("the host is told %+v", a)
			}
		})
	})
}
