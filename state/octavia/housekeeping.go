package octavia

import (
	"context"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/wait"
)

// Housekeeping is what octavia.conf says under that heading.
type Housekeeping struct {
	// Spares is how many amphorae are kept ready.
	Spares int
	// Expiry is how long the record of a DELETED amphora is kept, and Every how often that is checked.
	Expiry, Every time.Duration
}

// DefaultHousekeeping has Octavia's defaults.
func DefaultHousekeeping() Housekeeping {
	return Housekeeping{Expiry: 7 * 24 * time.Hour, Every: 30 * time.Second}
}

// purgeBatch keeps one transaction short, since all other writers wait for it.
const purgeBatch = 200

// purge removes old records. A DELETED amphora never changes again, so they can be chosen outside the lock.
func (l *leader) purge(ctx context.Context) {
	for wait.For(ctx, l.Housekeeping.Every) {
		var deleted []record.Amphora
		_ = l.Store.View(ctx, func(tx *store.Tx) (err error) { // The next round tries again.
			deleted, err = tx.DeletedAmphorae()
			return err
		})
		deleted = slices.DeleteFunc(deleted, func(a record.Amphora) bool { return time.Since(a.UpdatedAt.Time) < l.Housekeeping.Expiry })
		for batch := range slices.Chunk(deleted, purgeBatch) {
			_ = l.Store.Update(ctx, func(tx *store.Tx) (err error) {
				for _, a := range batch {
					if err == nil {
						err = tx.PurgeAmphora(a.ID)
					}
				}
				return err
			})
		}
	}
}
