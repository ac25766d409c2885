package ovnnet

import (
	"context"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// Published reports whether this instance has marked a row's switch as its own.
func (db *DB) Published(externalIDs map[string]string) bool {
	return externalIDs[publisherKey] == db.Instance
}

// Publication is a value for a key of a switch's or a port's external_ids.
type Publication struct {
	Row        string
	OnPort     bool
	Key, Value string // an empty value removes the key
	// Marked lets the instance know the value for its own.
	Marked bool
}

// Publish writes all of them or none.
func (db *DB) Publish(ctx context.Context, all ...Publication) error {
	var ops []ovsdb.Op
	for _, p := range all {
		keys := map[string]string{p.Key: p.Value, publisherKey: ""}
		if p.Marked && p.Value != "" {
			keys[publisherKey] = db.Instance
		}
		if p.OnPort {
			ops = append(ops, setKeys[Port](idsColumn, p.Row, keys)...)
		} else {
			ops = append(ops, setKeys[Switch](idsColumn, p.Row, keys)...)
		}
	}
	return db.Transact(ctx, ops...)
}
