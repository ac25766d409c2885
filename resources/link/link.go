// Package link manages veth pairs, bridges and macvlans, and the host's
// interfaces as ports of our bridges.
package link

import (
	"net"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/namespace"
)

// KindName is the kind in a [Link]'s key.
const KindName = "link"

// Type is the kernel's name for a sort of link.
type Type string

// The types that we make.
const (
	Veth    Type = "veth"    // one end of a pair; the other is the [HostEnd]
	Bridge  Type = "bridge"  // without STP
	Macvlan Type = "macvlan" // in bridge mode
)

// InternalPort is whose internal port stands in for a veth.
type InternalPort int

// We make none: ours have been adopted.
const (
	NoInternalPort InternalPort = iota
	OwnInternalPort
	StockInternalPort
)

// Link is a network interface that is up.
type Link struct {
	Netns, Name string
	Type        Type
	// Parent is on the host: a veth's Linux bridge, or a macvlan's interface.
	Parent string
	// Detached leaves a veth's host end for Open vSwitch to attach. Parent is
	// then optional, and only lends its MTU.
	Detached bool
	// HostEnd names a veth's other end. If empty, [HostEnd] does.
	HostEnd string
	// Internal says that Open vSwitch has an internal port named HostEnd. While
	// that works as this link, it stands in for the veth.
	Internal InternalPort
	// MAC, if nil, is derived from the machine, the owner and the key.
	MAC net.HardwareAddr
	// MTU, if 0, follows the parent's. Without a parent a veth has 1500,
	// and a bridge follows its ports.
	MTU int
	// NoChecksumOffload is for a veth that sends into a userspace switch,
	// which would pass on packets whose checksum nobody has filled in.
	NoChecksumOffload bool

	seen observed
}

// Key identifies a link.
func Key(netns, name string) engine.Key { return engine.Key{Kind: KindName, Netns: netns, Name: name} }

// Key implements [engine.Resource].
func (l Link) Key() engine.Key { return Key(l.Netns, l.Name) }

// Needs implements [engine.Resource].
func (l Link) Needs() []engine.Dep {
	deps := namespace.Needs(l.Netns)
	if l.Parent != "" {
		deps = append(deps, engine.After(Key(netns.Host, l.Parent)).IfManaged())
	}
	return deps
}
