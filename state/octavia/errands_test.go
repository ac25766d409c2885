package octavia

import (
	"context"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// crowd is more load balancers than may run errands at once.
const crowd = errands + 1

// sluggish takes its time over all that is on host a, but for a failover.
type sluggish struct{ *world }

func (s sluggish) Plug(ctx context.Context, needs tenant.Needs) (tenant.Plugs, error) {
	if len(needs.Lingering) == 0 && needs.LoadBalancer.Amphorae[0].Host == "a" {
		wait.For(ctx, 30*time.Second)
	}
	return s.world.Plug(ctx, needs)
}

func TestAFailoverDoesNotQueueBehindANewLeadersChecks(t *testing.T) {
	simulate(t, "a", func(w *world) {
		for range crowd {
			w.create(model.Single)
		}
		w.join("b", "")
		lb := w.create(model.Single)
		w.crash()
		w.machines["b"].kill()
		w.startController(func(o *Options) { o.Networks = sluggish{w} })
		w.becomes(10*time.Second, lb, "ACTIVE a:ALLOCATED b:PENDING_DELETE")
	})
}

// hanging never gives a secret.
type hanging struct{ tenant.Secrets }

func (hanging) Read(ctx context.Context, _ string) (secret.Secret, error) {
	<-ctx.Done()
	return secret.Secret{}, ctx.Err()
}

func TestAFailoverDoesNotQueueBehindOthersSecrets(t *testing.T) {
	simulate(t, "a", func(w *world) {
		lb := w.create(model.Single)
		w.join("b", "")
		w.crash()
		w.startController(func(o *Options) { o.Secrets = hanging{} })
		for range crowd {
			secure := &record.LoadBalancer{Object: record.NewObject(), Provider: model.ProviderAmphora, Shape: record.Shape{Topology: model.Single}}
			secure.Listeners = []*record.Listener{{Object: record.NewObject()}}
			secure.Listeners[0].DefaultRef = "web"
			w.update(func(tx *store.Tx) error { return tx.Put(secure) })
		}
		time.Sleep(2 * time.Second)
		w.machines["a"].kill()
		w.becomes(failoverTime, lb, "ACTIVE a:PENDING_DELETE b:ALLOCATED")
	})
}
