package store

import (
	"errors"
)

// ErrDeposed means that another controller has taken the lease.
var ErrDeposed = errors.New("another controller leads")

// Lease says which controller leads. It has no time, since no two machines' clocks are compared.
type Lease struct {
	// Holder is for people to read, and is empty once the lease has been given up.
	Holder string `json:"holder"`
	// Term grows each time that the lease is taken.
	Term int64 `json:"term"`
	// Renewals moves for as long as the holder lives.
	Renewals int64 `json:"renewals"`
}

func (tx *Tx) leases() Table[Lease] { return Documents[Lease](tx, "lease") }

// Lease is zero if nobody has ever led.
func (tx *Tx) Lease() (Lease, error) {
	lease, err := tx.leases().Get("leader")
	if errors.Is(err, ErrNotFound) {
		return Lease{}, nil
	}
	return lease, err
}

// PutLease replaces it.
func (tx *Tx) PutLease(lease Lease) error { return tx.leases().Put("leader", lease) }

// Under returns the store as the leader of a term uses it: once that is over, each Update fails with [ErrDeposed].
func (s *Store) Under(term int64) *Store { return &Store{database: s.database, term: term} }

func (tx *Tx) checkTerm() error {
	lease, err := tx.Lease()
	if err == nil && (lease.Term != tx.store.term || lease.Holder == "") {
		return tx.store.failure(ErrDeposed)
	}
	return err
}
