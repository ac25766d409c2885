package ovnrow

import (
	"errors"
	"sync"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

const databaseName = "OVN_Northbound"

// Kinds returns the package's kinds, in order.
func Kinds() []engine.Kind {
	kinds := []engine.Kind{engine.Register[Access](accessKind, accessHandler{})}
	for _, t := range tables() {
		kinds = append(kinds, t.kind())
	}
	return append(kinds, engine.Register[Exemption](exemptionKind, exemptionHandler{}),
		engine.Register[SharedPort](sharedPortKind, sharedPortHandler{}), engine.Register[LoadBalancer](balancerKind, balancerHandler{}))
}

// Hints say where to look again. They must not block.
type Hints struct {
	// Scope gets the owner of a row that has changed or gone.
	Scope func(scope string)
	// Router gets the name of a router that has come, gone or changed.
	Router func(name string)
	// All is for a change that may concern any scope.
	All func()
}

// Northbound is one instance's connection to the database that its intent names.
// It is safe for concurrent use.
type Northbound struct {
	instance string
	hints    *Hints

	mu     sync.Mutex
	remote ovsdb.Remote
	db     *ovsdb.Client
	closed bool
}

// NewNorthbound has connected to nothing yet.
func NewNorthbound(instance string) *Northbound { return &Northbound{instance: instance} }

// Watch keeps the database monitored from its first use on, so call it before any.
func (n *Northbound) Watch(hints Hints) { n.hints = &hints }

// At returns the client of a remote, and closes that of an earlier one.
func (n *Northbound) At(remote ovsdb.Remote) (*ovsdb.Client, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return nil, errors.New("the connection to the Northbound database is closed")
	} else if n.db != nil && n.remote == remote {
		return n.db, nil
	}
	database := ovsdb.Database{Name: databaseName, Tables: []ovsdb.Row{routerRef{}, NAT{}}}
	for _, t := range tables() {
		database.Tables = append(database.Tables, t.zero())
	}
	db, err := ovsdb.New(remote, database, n.watch())
	if err != nil {
		return nil, engine.Invalid.Errorf("%w", err)
	}
	if n.db != nil {
		n.db.Close()
	}
	n.remote, n.db = remote, db
	return db, nil
}

// Close ends the connection. Later calls fail.
func (n *Northbound) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed = true; n.db != nil {
		n.db.Close()
	}
}

func (n *Northbound) watch() *ovsdb.Watch {
	if n.hints == nil {
		return nil
	}
	watch := &ovsdb.Watch{Tables: []ovsdb.Row{routerRef{}, NAT{}}, Changed: n.changed, Interrupted: n.hints.All}
	ours := []ovsdb.Condition{ovsdb.Includes(idsColumn, map[string]string{mark.InstanceKey: n.instance})}
	for _, t := range tables() {
		watch.Selections = append(watch.Selections, ovsdb.Selection{Table: t.zero(), AnyOf: ours})
	}
	return watch
}

func (n *Northbound) changed(was, is ovsdb.Row) {
	if router, isRouter := is.(routerRef); isRouter {
		n.hints.Router(router.Name)
	}
	// A row that comes is our own work, or a change to its router.
	switch row := was.(type) {
	case routerRef:
		n.hints.Router(row.Name)
	case NAT:
		if is != nil { // It does not name its router.
			n.hints.All()
		}
	case Columns:
		n.hints.Scope(mark.InExternalIDs(idsOf(row)).Scope)
		if _, isPort := row.(SwitchPort); isPort && is == nil { // Another scope may be waiting for its address.
			n.hints.All()
		}
	}
}
