package store

import "github.com/plumbline/plumbline/internal/octavia/record"

// Table holds small documents of one kind, by id.
type Table[T any] struct {
	tx   *Tx
	kind string
}

// Documents is the table of a kind, which needs no migration to exist.
func Documents[T any](tx *Tx, kind string) Table[T] { return Table[T]{tx, kind} }

// Flavors has them by id.
func (tx *Tx) Flavors() Table[record.Flavor] { return Documents[record.Flavor](tx, "flavor") }

// FlavorProfiles has them by id.
func (tx *Tx) FlavorProfiles() Table[record.FlavorProfile] {
	return Documents[record.FlavorProfile](tx, "flavor_profile")
}

// Zones has them by name.
func (tx *Tx) Zones() Table[record.Zone] { return Documents[record.Zone](tx, "zone") }

// ZoneProfiles has them by id.
func (tx *Tx) ZoneProfiles() Table[record.ZoneProfile] {
	return Documents[record.ZoneProfile](tx, "zone_profile")
}

// Quotas has them by project.
func (tx *Tx) Quotas() Table[record.Quota] { return Documents[record.Quota](tx, "quota") }

// Get fails with [ErrNotFound] if there is none.
func (t Table[T]) Get(id string) (T, error) {
	return first(all(t.tx, decoded[T], "SELECT document FROM documents WHERE kind = ? AND id = ?", t.kind, id))
}

// List is in the order of the ids.
func (t Table[T]) List() ([]T, error) {
	return all(t.tx, decoded[T], "SELECT document FROM documents WHERE kind = ? ORDER BY id", t.kind)
}

// Put adds or replaces one.
func (t Table[T]) Put(id string, value T) error {
	return t.tx.exec("REPLACE INTO documents (kind, id, document) VALUES (?, ?, ?)", t.kind, id, document{value})
}

// Delete succeeds if there is none.
func (t Table[T]) Delete(id string) error {
	return t.tx.exec("DELETE FROM documents WHERE kind = ? AND id = ?", t.kind, id)
}
