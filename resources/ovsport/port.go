// Package ovsport attaches host interfaces to Open vSwitch bridges.
//
// The traps that it guards against: a row in the database is not yet a port
// that passes packets; the userspace datapath can stay bound to an interface
// that has been replaced by another of the same name; rows outlive a reboot,
// and our notes of where they are do not.
package ovsport

import (
	"net"
	"strings"

	"github.com/plumbline/plumbline/engine"
)

const kindName = "ovs-port"

// Port is a host interface on a bridge: a Port row and its one Interface row.
type Port struct {
	Name     string // the host interface
	Bridge   string
	Endpoint string     // the database, as in "unix:/run/openvswitch/db.sock"
	Link     engine.Key // the veth that it lives on; observed only of an internal port
	// OVNPort, if set, is the logical port to bind, and MAC that of the link.
	OVNPort string
	MAC     net.HardwareAddr

	// Only an observed port has these.
	flaws     []engine.Change   // drift that the fields above cannot express
	ids       map[string]string // the Interface's external_ids
	adoptable bool              // the stock agent's
	internal  bool              // an internal port, whose device is the link
	noteOnly  bool              // no port, but a note of an endpoint that has none
}

// Key implements [engine.Resource].
func (p Port) Key() engine.Key { return engine.Key{Kind: kindName, Name: p.Name} }

// Needs implements [engine.Resource].
func (p Port) Needs() []engine.Dep {
	if p.Link == (engine.Key{}) {
		return nil
	}
	return []engine.Dep{engine.On(p.Link)}
}

const notePrefix = "note of "

// leftoverNote stands for a note without rows, so that it is collected like
// anything else. No interface can have its name.
func leftoverNote(endpoint string) Port {
	return Port{Name: notePrefix + endpoint, Endpoint: endpoint, noteOnly: true}
}

// endpointIn is the reverse of [leftoverNote].
func endpointIn(key engine.Key) (endpoint string, isNote bool) {
	return strings.CutPrefix(key.Name, notePrefix)
}
