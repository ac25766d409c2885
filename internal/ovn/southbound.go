// Package ovn is what a source needs of OVN. For an agent of Neutron that is its
// chassis, a presence that the server sees, and the ports and routes of VPN
// gateways. Without Neutron it is a [Cluster].
//
// It writes only keys of its own in others' rows, and receives only the rows that it
// needs of the Southbound database, however large that is.
package ovn

import (
	"context"
	"sync"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// Hints say when to look again. They may come for no reason, and must not
// block. Either may be nil.
type Hints struct {
	// Presence calls for [Southbound.Announce]: nb_cfg has moved, the connection
	// was lost or is back, or a chassis that was asked about has changed.
	Presence func()
	// VPNPort names the router of a [VPNPort] that came, went or changed, or is
	// given "" after an interruption.
	VPNPort func(router string)
}

// Southbound is a client of the Southbound database. It is safe for concurrent use.
type Southbound struct {
	db *ovsdb.Client

	following sync.Mutex
	followed  map[string]bool // names of chassis

	announcing sync.Mutex
	announced  map[Agent]registration
}

// NewSouthbound returns a client without waiting for the server. With hints it
// stays connected; with nil it monitors nothing and connects on demand.
func NewSouthbound(remote ovsdb.Remote, hints *Hints) (*Southbound, error) {
	database := ovsdb.Database{Name: "OVN_Southbound", Tables: []ovsdb.Row{globalRow{}, chassisRow{}, privateRow{}, bindingRow{}}}
	db, err := ovsdb.New(remote, database, hints.watch())
	if err != nil {
		return nil, err
	}
	return &Southbound{db: db, followed: map[string]bool{}, announced: map[Agent]registration{}}, nil
}

// Close ends the connection and the hints. An announced agent keeps its keys,
// so that a restart does not look like a death.
func (s *Southbound) Close() { s.db.Close() }

// follow asks for hints about a chassis, whether or not it exists yet. To watch
// them all would bring every host's answer to each nb_cfg to every other host.
func (s *Southbound) follow(ctx context.Context, name string) error {
	s.following.Lock()
	defer s.following.Unlock()
	if s.followed[name] {
		return nil
	}
	ours := []ovsdb.Condition{ovsdb.Named(name)}
	err := s.db.Follow(ctx, ovsdb.Selection{Table: chassisRow{}, AnyOf: ours}, ovsdb.Selection{Table: privateRow{}, AnyOf: ours})
	s.followed[name] = err == nil
	return err
}

func (h *Hints) watch() *ovsdb.Watch {
	if h == nil {
		return nil
	}
	watch := &ovsdb.Watch{
		Tables:      []ovsdb.Row{globalRow{}},
		Changed:     h.changed,
		Interrupted: func() { h.presence(); h.vpnPort("") },
	}
	if h.VPNPort != nil {
		watch.Selections = []ovsdb.Selection{{Table: bindingRow{}, AnyOf: []ovsdb.Condition{gatewayPorts.selector(), transitPorts.selector()}}}
	}
	return watch
}

func (h *Hints) changed(was, is ovsdb.Row) {
	before, wasPort := was.(bindingRow)
	after, isPort := is.(bindingRow)
	if !wasPort && !isPort {
		h.presence()
		return
	}
	former, current := before.router(), after.router()
	if former != "" && former != current {
		h.vpnPort(former)
	}
	if current != "" {
		h.vpnPort(current)
	}
}

func (h *Hints) presence() {
	if h.Presence != nil {
		h.Presence()
	}
}

func (h *Hints) vpnPort(router string) {
	if h.VPNPort != nil {
		h.VPNPort(router)
	}
}
