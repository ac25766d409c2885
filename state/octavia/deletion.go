package octavia

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

// delete gives the ports back only once the hosts have let go of them, and the
// record last. It does not wait for a lost host, whose amphora then lingers.
func (k *keeper) delete(ctx context.Context) (time.Duration, error) {
	if err := k.retireAll(ctx, "its load balancer was deleted"); err != nil {
		return 0, err
	}
	answered := false
	for _, a := range k.amphorae {
		switch s := k.sighting(a); {
		case s.gone:
			answered = true
		case s.lost():
		case s.trouble() != "":
			return k.endure(ctx, s.trouble(), hostPatience)
		default:
			return k.await(ctx, a.Host)
		}
	}
	if !answered && !k.Provider.Capabilities().Amphorae {
		if candidates, _ := k.candidates(demand{}); len(candidates) > 0 {
			return 0, k.deputize(ctx, candidates[0])
		} else if len(k.amphorae) > 0 {
			return k.endure(ctx, "there is no live host to remove its rows from OVN", hostPatience)
		}
	}

	gone, err := k.release(ctx)
	if err != nil {
		return k.endure(ctx, err.Error(), patienceWith(err))
	}
	// The end of the record may be the end of ctx.
	if err := k.edit(context.WithoutCancel(ctx), func(r *records) {
		r.Entry = store.Entry{}
		r.markDeleted(gone)
	}); err != nil {
		return 0, err
	}
	k.log.Info("the load balancer is deleted", "lingering_amphorae", len(k.amphorae))
	return time.Hour, nil
}

// deputize has a host remove the rows that a lost one has written.
func (k *keeper) deputize(ctx context.Context, host string) error {
	return k.edit(ctx, func(r *records) {
		deputy := record.NewAmphora(host)
		deputy.LoadBalancer, deputy.Role = k.id, record.RoleWriter
		deputy.Retire("its load balancer was deleted")
		r.amphorae = append(r.amphorae, deputy)
	})
}

// outlast gives back what was kept for the lingering amphorae of a deleted load balancer, as they go.
func (k *keeper) outlast(ctx context.Context) (time.Duration, error) {
	if err := k.retireAll(ctx, "its load balancer was deleted"); err != nil || !slices.ContainsFunc(k.amphorae, k.gone) {
		return time.Hour, err
	}
	gone, err := k.release(ctx)
	if err != nil {
		k.log.Warn("a deleted load balancer's addresses are not given back yet", "reason", err)
		return prepareEvery / 4, nil
	}
	return time.Hour, k.edit(context.WithoutCancel(ctx), func(r *records) { r.markDeleted(gone) })
}

// release gives back all but what the lingering amphorae may still use, and returns the IDs of the others.
func (k *keeper) release(ctx context.Context) (gone []string, err error) {
	var lingering []string
	for _, a := range k.amphorae {
		if k.gone(a) {
			gone = append(gone, a.ID)
		} else if a.IsAppliance() {
			lingering = append(lingering, a.ID)
		}
	}
	return gone, k.errand(ctx, k.toNetworks, func(ctx context.Context) error { return k.Networks.Release(ctx, k.id, lingering...) })
}

// withhold keeps a load balancer whose creation or deletion has failed off all hosts.
func (k *keeper) withhold(ctx context.Context) (time.Duration, error) {
	if err := k.retireAll(ctx, "its load balancer has failed"); err != nil {
		return 0, err
	}
	obstacle := ""
	for _, a := range k.amphorae {
		obstacle = cmp.Or(obstacle, k.sighting(a).Problem)
	}
	return time.Hour, k.note(ctx, obstacle, func(r *records) { health.Apply(r.LoadBalancer, model.LoadBalancerStatus{}) })
}

func (k *keeper) retireAll(ctx context.Context, reason string) (err error) {
	if len(k.wanted()) > 0 {
		err = k.edit(ctx, func(r *records) {
			for i, a := range r.amphorae {
				if a.Wanted() {
					r.amphorae[i].Retire(reason)
				}
			}
		})
	}
	if err == nil {
		k.plan, k.prepared = nil, preparation{}
		k.endMove()
		k.instruct("")
	}
	return err
}

// bury ends the retired amphorae that are gone. The next preparation gives their addresses back.
func (k *keeper) bury(ctx context.Context) error {
	var gone []string
	for _, a := range k.retired() {
		if k.gone(a) {
			gone = append(gone, a.ID)
		}
	}
	if len(gone) == 0 {
		return nil
	}
	return k.edit(ctx, func(r *records) { r.markDeleted(gone) })
}

func (r *records) markDeleted(ids []string) {
	for i, a := range r.amphorae {
		if slices.Contains(ids, a.ID) {
			r.amphorae[i].Become(record.AmphoraDeleted)
		}
	}
}
