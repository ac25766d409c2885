package ovnrow

import (
	"context"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// parent is the column of another table that keeps a table's rows alive.
type parent interface {
	kind() string
	// named and holding find parents by their name, and by the UUID of a row in them.
	named(ctx context.Context, db *ovsdb.Client, name string) ([]holder, error)
	holding(ctx context.Context, db *ovsdb.Client, uuid string) ([]holder, error)
	attach(holderUUID, label string) []ovsdb.Op
	detach(holderUUID, uuid string) ovsdb.Op
}

// holder is a parent row.
type holder struct {
	uuid, name string
	children   []string
}

type holderRow interface {
	ovsdb.Row
	kind() string
	holder(column string) holder
}

// heldBy is a [parent], by the name of its column.
type heldBy[P holderRow] string

func (heldBy[P]) kind() string { return (*new(P)).kind() }

func (column heldBy[P]) named(ctx context.Context, db *ovsdb.Client, name string) ([]holder, error) {
	return column.find(ctx, db, ovsdb.Named(name))
}

func (column heldBy[P]) holding(ctx context.Context, db *ovsdb.Client, uuid string) ([]holder, error) {
	return column.find(ctx, db, ovsdb.Includes(string(column), []string{uuid}))
}

func (column heldBy[P]) find(ctx context.Context, db *ovsdb.Client, where ovsdb.Condition) ([]holder, error) {
	var rows []P
	err := db.Transact(ctx, ovsdb.Select(&rows, where))
	holders := make([]holder, len(rows))
	for i, row := range rows {
		holders[i] = row.holder(string(column))
	}
	return holders, err
}

func (column heldBy[P]) attach(holderUUID, label string) []ovsdb.Op {
	this := ovsdb.UUID(holderUUID)
	return []ovsdb.Op{ovsdb.Require[P](this), ovsdb.Add[P](string(column), []string{label}, this)}
}

func (column heldBy[P]) detach(holderUUID, uuid string) ovsdb.Op {
	return ovsdb.Remove[P](string(column), []string{uuid}, ovsdb.UUID(holderUUID))
}

type switchRef struct {
	UUID  string   `ovsdb:"_uuid"`
	Name  string   `ovsdb:"name"`
	Ports []string `ovsdb:"ports"`
}

func (switchRef) Table() string { return "Logical_Switch" }

func (switchRef) kind() string { return "ovn-switch" }

func (s switchRef) holder(string) holder { return holder{s.UUID, s.Name, s.Ports} }

// routerRef has all of a router whose change could concern our rows on it.
type routerRef struct {
	UUID    string            `ovsdb:"_uuid"`
	Name    string            `ovsdb:"name"`
	Ports   []string          `ovsdb:"ports"`
	Routes  []string          `ovsdb:"static_routes"`
	NAT     []string          `ovsdb:"nat"`
	Options map[string]string `ovsdb:"options"`
}

func (routerRef) Table() string { return "Logical_Router" }

func (routerRef) kind() string { return "ovn-router" }

func (r routerRef) holder(column string) holder {
	return holder{r.UUID, r.Name, map[string][]string{"ports": r.Ports, "static_routes": r.Routes}[column]}
}
