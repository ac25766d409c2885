package store

import (
	"context"
	"errors"
	"time"
)

// ErrDeposed means that the lease is not as its holder, or one who would be, has last seen it.
var ErrDeposed = errors.New("another controller leads")

// Lease says which controller leads.
type Lease struct {
	// Holder is for people to read, and is empty once the lease has been given up.
	Holder string `json:"holder"`
	// Address is where the holder answers hosts, if it does.
	Address string `json:"address,omitempty"`
	// Term grows each time that the lease is taken.
	Term int64 `json:"term"`
	// Renewals moves for as long as the holder lives.
	Renewals int64 `json:"renewals"`
	// Renewed is by the holder's clock, so nothing is decided by it.
	Renewed time.Time `json:"renewed"`
}

const leaseID = "leader"

func (tx *Tx) leases() Table[Lease] { return Documents[Lease](tx, "lease") }

// Lease is zero if nobody has ever led.
func (tx *Tx) Lease() (Lease, error) {
	lease, err := tx.leases().Get(leaseID)
	if errors.Is(err, ErrNotFound) {
		return Lease{}, nil
	}
	return lease, err
}

// Same reports whether nobody has taken, renewed or given up the lease between two readings.
func (l Lease) Same(other Lease) bool {
	return l.Term == other.Term && l.Renewals == other.Renewals && l.Holder == other.Holder
}

// TakeLease begins a term, unless the lease has changed since it was seen.
func (s *Store) TakeLease(ctx context.Context, seen Lease, holder, address string) (term int64, err error) {
	return seen.Term + 1, s.editLease(ctx, func(lease *Lease) error {
		if !lease.Same(seen) {
			return ErrDeposed
		}
		*lease = Lease{Holder: holder, Address: address, Term: seen.Term + 1}
		return nil
	})
}

// RenewLease shows the standbys that the leader of a term lives.
func (s *Store) RenewLease(ctx context.Context, term int64) error {
	return s.editLease(Under(ctx, term), func(lease *Lease) error {
		lease.Renewals++
		return nil
	})
}

// ReleaseLease ends a term, so that no standby has to wait.
func (s *Store) ReleaseLease(ctx context.Context, term int64) error {
	return s.editLease(Under(ctx, term), func(lease *Lease) error {
		lease.Holder, lease.Address = "", ""
		return nil
	})
}

// editLease does not wait its turn, or a burst of other writes would cost a leader its term.
func (s *Store) editLease(ctx context.Context, edit func(*Lease) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.commit(ctx, func(tx *Tx) error {
		lease, err := tx.Lease()
		if err == nil {
			err = edit(&lease)
		}
		if err != nil {
			return err
		}
		lease.Renewed = time.Now().UTC()
		return tx.leases().Put(leaseID, lease)
	})
}

type termKey struct{}

// Under returns the context of a leader's work. Once its term is over, each
// [Store.Update] in it fails with [ErrDeposed], whichever package makes the call.
func Under(ctx context.Context, term int64) context.Context {
	return context.WithValue(ctx, termKey{}, term)
}

func (tx *Tx) checkTerm() error {
	term, leading := tx.ctx.Value(termKey{}).(int64)
	if !leading {
		return nil
	}
	lease, err := tx.Lease()
	if err == nil && (lease.Term != term || lease.Holder == "") {
		return tx.store.failure(ErrDeposed)
	}
	return err
}
