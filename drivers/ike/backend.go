package ike

import (
	"context"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// Backend is one make of IKE daemon.
type Backend interface {
	process.Daemon
	Name() model.Backend
	// Process has the daemon's name, and what it takes to find its log.
	Process() process.Process

	// Dataplane says who would encrypt.
	Dataplane(gateway.Kernel) gateway.Dataplane
	// AddDaemon adds the process and its files, or holds its key.
	AddDaemon(*engine.Desired, Site)
	// Admit returns a connection as the daemon will serve it, or says why it cannot.
	Admit(Site, model.Connection) (model.Connection, error)
	// Spell puts the ids of conn, which was made from declared, in the daemon's words.
	Spell(site Site, declared model.Connection, conn *Connection)

	// Session connects when it first has to.
	Session(context.Context, engine.Scope) Session
	// Subscribe tells the listener of what the daemon does.
	Subscribe(context.Context, engine.Scope, process.Process, Listener) (Subscription, error)
	// ESP says whose the running daemon uses: [KernelESP] or "userspace".
	ESP(engine.Scope) string
	// Diagnose finds in a log the latest verdict on each loaded connection.
	Diagnose(log []byte, conns map[string]Connection) map[string]Verdict
	// StockStatus asks the daemon that the stock agent runs in a router's
	// directory. It lists only the connections that are up.
	StockStatus(ctx context.Context, dir string) (model.VPNStatus, error)
}

// KernelESP is the kernel's ESP, in a status.
const KernelESP = "kernel"

// Session is a short conversation with one daemon. No call waits for a peer.
type Session interface {
	// Inventory has an entry for each name under which anything is loaded.
	Inventory() (map[string]Listing, error)
	// Load adds or replaces a connection and its key, and returns the digest of
	// its listing. It ends the SAs of the old one, if any, but for the spared children's.
	Load(old *Connection, conn Connection, spared []Child) (digest string, err error)
	// Unload ends the SAs too. Already absent is success.
	Unload(name string) error

	// SAs lists those of a connection.
	SAs(Connection) ([]SA, error)
	// Strangers lists the SAs that belong to no connection yet.
	Strangers() ([]SA, error)
	Initiate(conn, child string) error
	End(Target) error
	Close()
}

// Listing is what a daemon has under a name.
type Listing struct {
	Digest string // of what it shows of the connection; empty if there is only a key
	HasKey bool
}

// Target names SAs to end: all of a connection, all of one of its children, or
// one by its id.
type Target struct{ Conn, Child, IKEID, ChildID string }

// Subscription is an open line to a daemon.
type Subscription interface {
	// Relay passes events on until the daemon or the subscription ends.
	Relay()
	// Saw is told after each pass which children have an SA, in case no event
	// has said so.
	Saw(up []string)
	// Steady reports whether the daemon is awake and still has just these
	// connections, which are sorted. It must be cheap.
	Steady(ctx context.Context, loaded []string) bool
	Close()
}

// Site is a gateway on this host's kernel.
type Site struct {
	*gateway.Gateway
	Kernel gateway.Kernel
}

// WithOtherKeys lists the enabled connections whose key differs from conn's.
func (s Site) WithOtherKeys(conn model.Connection) []model.Connection {
	return slices.DeleteFunc(slices.Clone(s.Connections), func(other model.Connection) bool {
		return !other.AdminStateUp || other.PSK.Equal(conn.PSK)
	})
}

// MainModeConfusion refuses a connection that would be served with the key of
// another, which has a different one.
func MainModeConfusion(conn, other model.Connection) error {
	mainMode := func(m model.Connection) bool { return m.IKE.Version == 1 && !m.IKE.Aggressive }
	switch {
	case !mainMode(conn) || other.IKE.Version != 1:
	case conn.Peer == other.Peer && mainMode(other) && conn.Name < other.Name: // Of two equals, the other gives way.
	case conn.Peer == other.Peer || conn.Peer == model.Peer{}:
		return engine.Invalid.Errorf("IKEv1 main mode picks the key by address, so this connection would take that of %s: "+
			"use IKEv2, or give each peer an address of its own", other.Name)
	}
	return nil
}

// PresentedID is our id. Given none, a daemon might answer to any id that a caller
// names, such as the caller's own, and then accept the caller's key for anyone.
func (s Site) PresentedID(conn model.Connection, remote netip.Addr) string {
	if conn.LocalID != "" {
		return conn.LocalID
	} else if ours := s.KnownAs(remote); ours.IsValid() {
		return ours.String()
	}
	return ""
}
