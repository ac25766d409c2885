package ike

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/process"
)

// connections is the handler of [Connection]. All that is loaded in a daemon
// of ours is ours.
type connections struct{ *Driver }

// How a connection can differ from its stamp.
const (
	lostWith     = "lost with " // and the daemon's name
	notLoaded    = "not loaded"
	keyNotLoaded = "key not loaded"
	notInKernel  = "missing from the kernel"
	notAsStamped = "not as we loaded it"
)

func (c Connection) lost() bool { return c.seen.fault == lostWith+c.Daemon }

func (h connections) Observe(ctx context.Context, s engine.Scope, _ []Connection) ([]engine.Found[Connection], error) {
	stamps, err := readStamps(s)
	if err != nil {
		return nil, err
	}
	conns := map[string]Connection{}
	for name, st := range stamps {
		conn := st.Connection
		conn.Daemon = h.backendOf(conn.Daemon).Process().Name
		conn.seen = &sighting{fault: lostWith + conn.Daemon, key: st.Key}
		conns[name] = conn
	}
	if b, p := h.runningAmong(engine.Observed[process.Process](s, process.KindName)); b != nil {
		session := b.Session(ctx, s)
		defer session.Close()
		faults, err := audit(session, p.Name, stamps, conns)
		if err != nil {
			return nil, err
		}
		for name, fault := range faults {
			conn := conns[name]
			conn.Netns, conn.Name, conn.Daemon, conn.seen = p.Netns, name, p.Name, &sighting{fault: fault, key: stamps[name].Key}
			conns[name] = conn
		}
		seen := look(session, stamps)
		for name, sas := range seen.sas {
			conns[name].seen.up = lists.Map(installedOf(sas), func(ch ChildSA) string { return ch.Name })
		}
		if b.ESP(s) == KernelESP {
			if err := auditKernel(ctx, func() Session { return b.Session(ctx, s) }, p.Netns, conns, seen); err != nil {
				return nil, err
			}
		}
		h.handOver(s, seen)
	}

	var found []engine.Found[Connection]
	for _, conn := range conns {
		found = append(found, engine.Found[Connection]{Value: conn})
	}
	return found, nil
}

// audit compares a daemon with the stamps. It has an entry for each name that
// either knows, which is empty if they agree.
func audit(session Session, daemon string, stamps map[string]stamp, stamped map[string]Connection) (map[string]string, error) {
	listings, err := session.Inventory()
	faults := map[string]string{}
	for name, conn := range stamped {
		if conn.Daemon == daemon {
			faults[name] = notLoaded
		}
	}
	for name, listing := range listings {
		switch {
		case listing.Digest == "":
			faults[name] = notLoaded
		case listing.Digest != stamps[name].Listing:
			faults[name] = notAsStamped
		case name != bypassName && !listing.HasKey:
			faults[name] = keyNotLoaded
		default:
			faults[name] = ""
		}
	}
	return faults, err
}

func (h connections) Apply(ctx context.Context, s engine.Scope, have *Connection, want Connection) (err error) {
	h.handOver(s, nil)
	b := h.backendOf(want.Daemon)
	// Without its stamp, what a loaded connection has installed is unknown.
	if !s.Owns(namespace.Key(want.Netns)) && b.ESP(s) == KernelESP && (have == nil || len(have.Children) > 0) {
		if err := refuseToOverwrite(ctx, s, want); err != nil {
			return err
		}
	}
	session := b.Session(ctx, s)
	defer session.Close()
	st := stamp{Connection: want, Key: want.PSK.Digest()}
	if err := st.write(s); err != nil {
		return err
	}
	if have != nil && have.seen.fault == notInKernel {
		// Only for a connection that it does not know does a daemon install anything anew.
		if err := session.Unload(want.Name); err != nil {
			return err
		}
		have = nil
	}
	if st.Listing, err = session.Load(have, want, unchanged(have, want)); err != nil {
		return err
	}
	return st.write(s)
}

// unchanged lists the children whose SAs were negotiated under settings that still hold.
func unchanged(have *Connection, want Connection) []Child {
	if have == nil || have.seen.fault == notAsStamped || len(diffIKE(*have, want)) > 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(have.Children), func(ch Child) bool { return len(diffChild(ch, want.child(ch.Name))) > 0 })
}

// EndChildren ends the SAs of all children but the spared, and with none spared
// the IKE SA.
func EndChildren(session Session, conn Connection, spared []Child) error {
	if len(spared) == 0 {
		return session.End(Target{Conn: conn.Name})
	}
	for _, ch := range conn.Children {
		if slices.Contains(childNames(spared), ch.Name) {
			continue
		}
		if err := session.End(Target{Conn: conn.Name, Child: ch.Name}); err != nil {
			return err
		}
	}
	return nil
}

func (h connections) Delete(ctx context.Context, s engine.Scope, have Connection) (err error) {
	h.handOver(s, nil)
	if have.lost() {
		err = RemoveXFRM(have.Netns, have.installed)
	} else {
		session := h.backendOf(have.Daemon).Session(ctx, s)
		defer session.Close()
		err = session.Unload(have.Name)
	}
	if err != nil {
		return err
	}
	if have.Name != filepath.Base(have.Name) || have.Name[0] == '.' {
		return nil // Someone else chose that name, and it has no stamp.
	}
	return rundir.Remove(filepath.Join(stampDir(s), have.Name))
}
