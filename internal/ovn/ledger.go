package ovn

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// Ledger is what the hosts of one instance have decided together. It is kept as
// keys in the external_ids of NB_Global: in one row, so that one comparison
// covers all that a decision was based on.
type Ledger struct {
	// Routers has the chassis of each router, or "" while none may take it.
	Routers map[string]string
	// Drained has the time of the order, for each chassis that is to hold nothing.
	Drained map[string]string
	// Dead has the last heartbeat of each chassis that was given up. A later
	// heartbeat voids the entry.
	Dead map[string]string

	instance string
	row      northGlobalRow // as it was read
}

// keyPrefix begins every key of an instance in a row that others own.
func keyPrefix(instance string) string { return "plumbline:" + instance + ":" }

const routerSection = "router:"

func (l Ledger) sections() map[string]map[string]string {
	prefix := keyPrefix(l.instance)
	return map[string]map[string]string{prefix + routerSection: l.Routers, prefix + "drained:": l.Drained, prefix + "dead:": l.Dead}
}

func ledgerIn(instance string, rows []northGlobalRow) (Ledger, error) {
	if len(rows) == 0 {
		return Ledger{}, errors.New("the Northbound database has no NB_Global row: ovn-northd has not run yet")
	}
	l := Ledger{Routers: map[string]string{}, Drained: map[string]string{}, Dead: map[string]string{}, instance: instance, row: rows[0]}
	for prefix, section := range l.sections() {
		for key, value := range l.row.ExternalIDs {
			if name, ours := strings.CutPrefix(key, prefix); ours {
				section[name] = value
			}
		}
	}
	return l, nil
}

// ID tells this ledger from that of a database which is made anew.
func (l Ledger) ID() string { return l.row.UUID }

// Clone returns a ledger to edit and then to [Cluster.Swap].
func (l Ledger) Clone() Ledger {
	l.Routers, l.Drained, l.Dead = maps.Clone(l.Routers), maps.Clone(l.Drained), maps.Clone(l.Dead)
	return l
}

// swap returns nothing if the ledger is as it was read.
func (l Ledger) swap() []ovsdb.Op {
	keys := map[string]string{}
	for prefix, section := range l.sections() {
		for name, value := range section {
			keys[prefix+name] = value
		}
	}
	this := ovsdb.UUID(l.row.UUID)
	edits := rewrite[northGlobalRow](this, l.row.ExternalIDs, keyPrefix(l.instance), keys)
	if len(edits) == 0 {
		return nil
	}
	return append([]ovsdb.Op{ovsdb.Require[northGlobalRow](this, ovsdb.Equal("external_ids", l.row.ExternalIDs))}, edits...)
}

// rewrite makes the external_ids that have the prefix as wanted, and spares the others.
func rewrite[R ovsdb.Row](row ovsdb.Condition, have map[string]string, prefix string, want map[string]string) (ops []ovsdb.Op) {
	var stale []string
	fresh := maps.Clone(want)
	for key, value := range have {
		if wanted, stays := want[key]; stays && wanted == value {
			delete(fresh, key)
		} else if strings.HasPrefix(key, prefix) {
			stale = append(stale, key)
		}
	}
	if len(stale) > 0 {
		ops = append(ops, ovsdb.Remove[R]("external_ids", stale, row))
	}
	if len(fresh) > 0 {
		ops = append(ops, ovsdb.Add[R]("external_ids", fresh, row))
	}
	return ops
}

// Ledger reads the ledger.
func (c *Cluster) Ledger(ctx context.Context) (Ledger, error) {
	return transactOnLedger(ctx, c.north, c.instance, nil)
}

// Swap writes the edits to a ledger, and returns the ledger as it then is. It
// fails with [ovsdb.ErrUnmet] if another host has written since it was read.
func (c *Cluster) Swap(ctx context.Context, edited Ledger) (Ledger, error) {
	if ops := edited.swap(); len(ops) > 0 {
		return transactOnLedger(ctx, c.north, c.instance, ops)
	}
	return edited, nil
}

func transactOnLedger(ctx context.Context, north *ovsdb.Client, instance string, ops []ovsdb.Op) (Ledger, error) {
	var rows []northGlobalRow
	if err := north.Transact(ctx, append(ops, ovsdb.Select(&rows))...); err != nil {
		return Ledger{}, err
	}
	return ledgerIn(instance, rows)
}

// Placement is one entry of a ledger.
type Placement struct{ Ledger, Instance, Router, Chassis string }

func (p Placement) key() string { return keyPrefix(p.Instance) + routerSection + p.Router }

// Fence returns what fails a transaction on the Northbound database unless the
// placement stands. Without a chassis nothing does.
func (p Placement) Fence() []ovsdb.Op {
	if p.Chassis == "" {
		return nil
	}
	return []ovsdb.Op{ovsdb.Require[northGlobalRow](ovsdb.UUID(p.Ledger), ovsdb.Includes("external_ids", map[string]string{p.key(): p.Chassis}))}
}

// Release takes the router out of the ledger. The last one takes all else in
// the ledger along.
func (p Placement) Release(ctx context.Context, north *ovsdb.Client) error {
	ops := append(p.Fence(), ovsdb.Remove[northGlobalRow]("external_ids", []string{p.key()}, ovsdb.UUID(p.Ledger)))
	l, err := transactOnLedger(ctx, north, p.Instance, ops)
	for err == nil && len(l.Routers) == 0 && len(l.Drained)+len(l.Dead) > 0 {
		clear(l.Drained)
		clear(l.Dead)
		if l, err = transactOnLedger(ctx, north, p.Instance, l.swap()); errors.Is(err, ovsdb.ErrUnmet) {
			l, err = transactOnLedger(ctx, north, p.Instance, nil)
		}
	}
	return err
}
