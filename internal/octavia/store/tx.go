package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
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
