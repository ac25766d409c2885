package octavia

import (
	"context"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/wait"
)

// claimLife is longer than any request can take.
const claimLife = 2 * time.Minute

// sweepClaims undoes the creations that were never acknowledged.
func (l *leader) sweepClaims(ctx context.Context) {
	for {
		var claims []store.Claim
		_ = l.Store.View(ctx, func(tx *store.Tx) (err error) { // The next round tries again.
			claims, err = tx.Claims().List()
			return err
		})
		for _, claim := range claims {
			expired := time.Since(claim.Made) > claimLife
			orphaned := l.Store.Embedded() && claim.Made.Before(l.started) // It was this controller's, before a crash.
			if expired || !claim.Released && (claim.Abandoned || orphaned) {
				_ = l.releaseClaim(ctx, claim.ID, expired) // Likewise.
			}
		}
		if !wait.For(ctx, retryEvery) {
			return
		}
	}
}

// releaseClaim keeps a claim until it has expired, since a port that was asked for may yet come.
func (l *leader) releaseClaim(ctx context.Context, id string, expired bool) error {
	edit := func(change func(*store.Claim)) error {
		return l.Store.Update(ctx, func(tx *store.Tx) error {
			claim, err := tx.Claims().Get(id)
			if err != nil {
				return err
			}
			if change(&claim); claim.Released && expired {
				return tx.Claims().Delete(id)
			}
			return tx.Claims().Put(id, claim)
		})
	}
	// This fails if it has been redeemed meanwhile, and keeps it from being so later.
	if err := edit(func(c *store.Claim) { c.Abandoned, c.Released = true, false }); err != nil {
		return err
	}
	err := l.errand(ctx, l.toNetworks, func(ctx context.Context) error { return l.Networks.Release(ctx, id) })
	return edit(func(c *store.Claim) { c.Released, c.Obstacle = err == nil, describe(err) })
}
