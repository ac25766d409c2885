package octavia

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

// records are those of one load balancer. Its entry is zero once it is deleted.
type records struct {
	store.Entry
	amphorae []record.Amphora // but for the DELETED
}

// readRecords returns the amphorae even if it cannot read the entry.
func readRecords(tx *store.Tx, id string) (r records, err error) {
	if r.amphorae, err = tx.AmphoraeOf(id); err != nil {
		return r, err
	}
	entry, err := tx.Entry(id)
	if err == nil {
		r.Entry = entry
	} else if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return r, err
}

func (r *records) wanted() []record.Amphora {
	return slices.DeleteFunc(slices.Clone(r.amphorae), func(a record.Amphora) bool { return !a.Wanted() })
}

// retired lists those that are not wanted, and that a host may still have.
func (r *records) retired() []record.Amphora {
	return slices.DeleteFunc(slices.Clone(r.amphorae), record.Amphora.Wanted)
}

// holding returns the wanted amphora that has a role, or nil.
func (r *records) holding(role model.Role) *record.Amphora {
	if at := slices.IndexFunc(r.amphorae, func(a record.Amphora) bool { return a.Wanted() && a.Role == role }); at >= 0 {
		return &r.amphorae[at]
	}
	return nil
}

// hasAny reports whether an amphora has a status.
func (r *records) hasAny(status record.AmphoraStatus) bool {
	return slices.ContainsFunc(r.amphorae, func(a record.Amphora) bool { return a.Status == status })
}

// beginChange starts a change of the leader's own, or adds to the one that is under way.
func (r *records) beginChange() {
	r.Begin()
	r.Changed, r.Obstacle = time.Now().UTC(), ""
}

func (k *keeper) refresh(ctx context.Context) error {
	if !k.unread.Swap(false) {
		return nil
	}
	err := k.Store.View(ctx, func(tx *store.Tx) error {
		read, err := readRecords(tx, k.id)
		if err == nil || k.LoadBalancer == nil {
			k.records = read
		}
		return err
	})
	if err != nil {
		k.unread.Store(true)
	}
	return err
}

// errOvertaken means that the API has changed a load balancer since its keeper read it.
var errOvertaken = errors.New("overtaken")

// amend edits the stored records in one transaction. It fails with errOvertaken
// rather than act on an outdated reading. An edit deletes the load balancer by making its entry zero.
func (k *keeper) amend(ctx context.Context, edit func(*store.Tx, *records) error) error {
	var r records
	err := k.Store.Update(ctx, func(tx *store.Tx) (err error) {
		if r, err = readRecords(tx, k.id); err != nil {
			return err
		} else if r.Tick != k.Tick {
			return errOvertaken
		}
		before := slices.Clone(r.amphorae)
		if err := edit(tx, &r); err != nil {
			return err
		}
		for _, a := range r.amphorae {
			if slices.Contains(before, a) {
				continue
			} else if err := tx.PutAmphora(a); err != nil {
				return err
			}
		}
		if r.LoadBalancer == nil {
			return tx.Delete(k.id)
		}
		return tx.PutEntry(r.Entry)
	})
	if err != nil {
		k.unread.Store(true) // The write may even have been made.
		return err
	}
	r.amphorae = slices.DeleteFunc(r.amphorae, func(a record.Amphora) bool { return a.Status == record.AmphoraDeleted })
	k.records = r
	return nil
}

// edit is amend for what needs nothing else of the store.
func (k *keeper) edit(ctx context.Context, edit func(*records)) error {
	return k.amend(ctx, func(_ *store.Tx, r *records) error {
		edit(r)
		return nil
	})
}
