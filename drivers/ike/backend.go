package ike

import (
	"context"
	"net/netip"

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

	// Dataplane says who would encrypt. An error leaves the gateway as it is.
	Dataplane(model.VPN, gateway.Kernel) (gateway.Dataplane, error)
	// AddDaemon adds the process and its files, or holds its key. Ready is what
	// its connections will wait for.
	AddDaemon(d *engine.Desired, site Site, ready []engine.Dep)
	// Admit returns a connection as the daemon will serve it, or says why it cannot.
	Admit(Site, model.Connection) (model.Connection, error)
	// Spell puts the ids of conn, which was made from declared, in the daemon's words.
	Spell(site Site, declared model.Connection, conn *Connection)

	// Session connects when it first has to.
	Session(context.Context, engine.Scope) Session
	// Subscribe tells the listener of what the daemon does.
	Subscribe(context.Context, engine.Scope, Listener) (Subscription, error)
	// ESP says whose the running daemon uses: "kernel" or "userspace".
	ESP(engine.Scope) string
	// Diagnose finds in a log the latest verdict on each loaded connection.
	Diagnose(log []byte, conns map[string]Connection) map[string]Verdict
}

// Session is a short conversation with one daemon. No call waits for a peer.
type Session interface {
	// Inventory has an entry for each name under which anything is loaded.
	Inventory() (map[string]Listing, error)
	// Load adds or replaces a connection and its key, and returns the digest of
	// its listing. The SAs of the spared children stay, and with them the IKE SA.
	Load(conn Connection, spared []Child) (digest string, err error)
	// Unload ends the SAs too. Already absent is success.
	Unload(name string) error

	// SAs lists those of a connection.
	SAs(conn string) ([]SA, error)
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
