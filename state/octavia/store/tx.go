package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"

	"github.com/plumbline/plumbline/state/octavia/record"
)

// Tx is one transaction. What it returns is the caller's to change.
type Tx struct {
	ctx   context.Context
	inner *sql.Tx
	store *Store
	news  bool // there is something for the controller to do
}

func (tx *Tx) exec(statement string, arguments ...any) error {
	_, err := tx.inner.ExecContext(tx.ctx, statement, arguments...)
	return tx.store.failure(err)
}

// all reads each row into the columns of a new T.
func all[T any](tx *Tx, columns func(*T) []any, query string, arguments ...any) ([]T, error) {
	rows, err := tx.inner.QueryContext(tx.ctx, query, arguments...)
	if err != nil {
		return nil, tx.store.failure(err)
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		var value T
		if err := rows.Scan(columns(&value)...); err != nil {
			return nil, tx.store.failure(err)
		}
		values = append(values, value)
	}
	return values, tx.store.failure(rows.Err()) // A broken link would look like a short table.
}

func first[T any](values []T, err error) (value T, _ error) {
	if err != nil {
		return value, err
	} else if len(values) == 0 {
		return value, ErrNotFound
	}
	return values[0], nil
}

func plain[T any](value *T) []any { return []any{value} }

func decoded[T any](value *T) []any { return []any{document{value}} }

// document is a column of JSON.
type document struct{ value any }

func (d document) Scan(column any) error {
	text, isBytes := column.([]byte)
	if !isBytes {
		return fmt.Errorf("expected a BLOB, found %T", column)
	}
	return json.Unmarshal(text, d.value)
}

func (d document) Value() (driver.Value, error) { return json.Marshal(d.value) }

// Table holds small documents by id.
type Table[T any] struct {
	tx   *Tx
	name string
}

// Flavors has them by id.
func (tx *Tx) Flavors() Table[record.Flavor] { return Table[record.Flavor]{tx, "flavors"} }

// FlavorProfiles has them by id.
func (tx *Tx) FlavorProfiles() Table[record.FlavorProfile] {
	return Table[record.FlavorProfile]{tx, "flavor_profiles"}
}

// Quotas has them by project.
func (tx *Tx) Quotas() Table[record.Quota] { return Table[record.Quota]{tx, "quotas"} }

// Get fails with [ErrNotFound] if there is none.
func (t Table[T]) Get(id string) (T, error) {
	return first(all(t.tx, decoded[T], "SELECT document FROM "+t.name+" WHERE id = ?", id))
}

// List is in the order of the ids.
func (t Table[T]) List() ([]T, error) {
	return all(t.tx, decoded[T], "SELECT document FROM "+t.name+" ORDER BY id")
}

// Put adds or replaces one.
func (t Table[T]) Put(id string, value T) error {
	return t.tx.exec("REPLACE INTO "+t.name+" (id, document) VALUES (?, ?)", id, document{value})
}

// Delete succeeds if there is none.
func (t Table[T]) Delete(id string) error {
	return t.tx.exec("DELETE FROM "+t.name+" WHERE id = ?", id)
}
