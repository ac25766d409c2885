package store

import (
	"context"
	"errors"
	"time"
)

// Claim stands for a load balancer that is not stored yet, but may have
// addresses and ports. If it never is, the claim is how they are found.
type Claim struct {
	ID   string    `json:"id"`
	Made time.Time `json:"made"`
	// Abandoned means that it can no longer be redeemed.
	Abandoned bool `json:"abandoned,omitempty"`
	// Released means that what it had is given back, but for anything that was still on its way.
	Released bool `json:"released,omitempty"`
	// Obstacle is why it could not be.
	Obstacle string `json:"obstacle,omitempty"`
}

// Claims has them by the load balancer's id.
func (tx *Tx) Claims() Table[Claim] { return Documents[Claim](tx, "claim") }

// Claim comes before anything is reserved for a new load balancer.
func (s *Store) Claim(ctx context.Context, id string) error {
	return s.Update(ctx, func(tx *Tx) error { return tx.Claims().Put(id, Claim{ID: id, Made: time.Now().UTC()}) })
}

// Redeem ends a claim, in the transaction that puts its load balancer.
func (tx *Tx) Redeem(id string) error {
	claim, err := tx.Claims().Get(id)
	if errors.Is(err, ErrNotFound) || err == nil && claim.Abandoned {
		return ErrUnavailable.Errorf("the request took so long that its addresses were given back")
	} else if err != nil {
		return err
	}
	return tx.Claims().Delete(id)
}

// Abandon has a claim's addresses and ports given back, even if ctx has ended.
// It does nothing to one that was redeemed, and if it fails the claim expires.
func (s *Store) Abandon(ctx context.Context, id string) {
	_ = s.Update(context.WithoutCancel(ctx), func(tx *Tx) error {
		claim, err := tx.Claims().Get(id)
		if err != nil {
			return err
		}
		claim.Abandoned, claim.Released, tx.news = true, false, true
		return tx.Claims().Put(id, claim)
	})
}
