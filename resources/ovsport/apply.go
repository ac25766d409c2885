package ovsport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

const (
	systemType = "system"
	// detachedType is no type that the switch knows, so it lets go of the
	// interface while the rows, and what others have put in them, stay.
	detachedType = "plumbline-detached"

	// switchPatience is how long ovs-vswitchd may take to act on a change.
	switchPatience = 5 * time.Second
)

var errSwitchLate = engine.Waiting.Errorf("ovs-vswitchd has not acted on the change in %s; is it running?", switchPatience)

// Apply reads again, and guards each write with what it has read.
func (h handler) Apply(ctx context.Context, s engine.Scope, seen *Port, want Port) error {
	have := *cmp.Or(seen, &Port{})
	db, owner := h.at(want.Endpoint), mark.Of(s)
	r, err := db.read(ctx, want.Name)
	if err != nil {
		return err
	}
	if why := r.foreignTo(s); r.exist() && why != "" && !r.mayBeTaken(have) {
		return engine.Conflict.Errorf("the port %s", why)
	}
	if r.exist() && !slices.Contains(r.port.Interfaces, r.iface.UUID) {
		return engine.Conflict.Errorf("the port %s", r.pinned())
	}
	if bridge, err := h.Bridge(ctx, want.Endpoint, want.Bridge); err != nil {
		return err
	} else if !bridge.Exists {
		return engine.Waiting.Errorf("Open vSwitch has no bridge %s", want.Bridge)
	}
	ifindex, err := ifindexOf(want.Name)
	if err != nil {
		return err
	}
	if err := note(owner).add(db.entry()); err != nil {
		return err
	}

	ops := insertion(owner, want, ifindex)
	if r.exist() {
		ops = r.update(owner, want, ifindex)
		if r.fault(have, ifindex) != "" {
			detach := ovsdb.Set[interfaceRow]("type", detachedType, ovsdb.UUID(r.iface.UUID))
			if err := db.configure(ctx, r.stillAsRead(owner), detach); err != nil {
				return err
			}
			ops = append(ops, ovsdb.Set[interfaceRow]("type", systemType, ovsdb.UUID(r.iface.UUID)))
		}
	}
	if err := db.configure(ctx, ops...); err != nil {
		return err
	}
	if want.OVNPort != "" {
		h.arrivals.Store(want.Name, arrival{plugged: time.Now()})
	}
	return db.checkAttached(ctx, want.Name)
}

func insertion(owner mark.Owner, want Port, ifindex string) []ovsdb.Op {
	return []ovsdb.Op{
		ovsdb.Require[bridgeRow](ovsdb.Named(want.Bridge)),
		ovsdb.Forbid[portRow](ovsdb.Named(want.Name)),
		ovsdb.Forbid[interfaceRow](ovsdb.Named(want.Name)),
		ovsdb.Insert("iface", interfaceRow{Name: want.Name, Type: systemType, ExternalIDs: interfaceIDs(owner, want, ifindex)}),
		ovsdb.Insert("port", portRow{Name: want.Name, Interfaces: []string{"iface"}, ExternalIDs: owner.ExternalIDs()}),
		ovsdb.Add[bridgeRow]("ports", []string{"port"}, ovsdb.Named(want.Bridge)),
	}
}

func (r rows) update(owner mark.Owner, want Port, ifindex string) []ovsdb.Op {
	ids, iface := interfaceIDs(owner, want, ifindex), ovsdb.UUID(r.iface.UUID)
	stale := maps.Clone(ids)
	if r.iface.ExternalIDs[boundKey] != "" {
		maps.Copy(stale, binding(want))
	}
	return []ovsdb.Op{
		r.stillAsRead(owner),
		ovsdb.Require[bridgeRow](ovsdb.Named(want.Bridge)),
		ovsdb.Remove[bridgeRow]("ports", []string{r.port.UUID}, holding(r.port)),
		ovsdb.Add[bridgeRow]("ports", []string{r.port.UUID}, ovsdb.Named(want.Bridge)),
		ovsdb.Add[portRow]("external_ids", owner.ExternalIDs(), ovsdb.UUID(r.port.UUID)),
		ovsdb.Remove[interfaceRow]("external_ids", slices.Collect(maps.Keys(stale)), iface),
		ovsdb.Add[interfaceRow]("external_ids", ids, iface),
	}
}

func interfaceIDs(owner mark.Owner, want Port, ifindex string) map[string]string {
	ids := owner.ExternalIDs()
	ids[ifindexKey] = ifindex
	if want.OVNPort != "" {
		maps.Copy(ids, binding(want))
	}
	return ids
}

// configure commits the operations, and waits until ovs-vswitchd has acted on
// them by the counters that the schema has for the purpose.
func (db server) configure(ctx context.Context, ops ...ovsdb.Op) error {
	var roots []rootRow
	// The library drops an empty list of conditions, which the server requires.
	bump := ovsdb.Increment[rootRow]("next_cfg", ovsdb.AtLeast("next_cfg", 0))
	err := db.transact(ctx, append(ops, bump, ovsdb.Select(&roots))...)
	if errors.Is(err, ovsdb.ErrUnmet) {
		return fmt.Errorf("someone else changed it at the same time: %w", err)
	} else if err != nil {
		return err
	}
	root := only(roots)
	err = db.transact(ctx, ovsdb.Await[rootRow](switchPatience, ovsdb.UUID(root.UUID), ovsdb.AtLeast("cur_cfg", root.NextCfg)))
	if errors.Is(err, ovsdb.ErrUnmet) {
		return errSwitchLate
	}
	return err
}

func (db server) checkAttached(ctx context.Context, name string) error {
	var ifaces []interfaceRow
	if err := db.transact(ctx, ovsdb.Select(&ifaces, ovsdb.Named(name))); err != nil {
		return err
	}
	switch iface := only(ifaces); {
	case iface.Error != nil:
		return fmt.Errorf("ovs-vswitchd: %s", *iface.Error)
	case iface.OFPort == nil || *iface.OFPort <= 0:
		return errors.New("ovs-vswitchd gave it no OpenFlow port; its log may say why")
	}
	return nil
}

// unplug leaves the rows for the server to collect. Its wait keeps the switch from
// taking a successor for the same port, which a stopped switch cannot do.
func (db server) unplug(ctx context.Context, r rows, guard ovsdb.Op) error {
	err := db.configure(ctx, guard, ovsdb.Remove[bridgeRow]("ports", []string{r.port.UUID}, holding(r.port)))
	if errors.Is(err, errSwitchLate) {
		return nil
	}
	return err
}

func (h handler) Delete(ctx context.Context, s engine.Scope, have Port) error {
	db, owner := h.at(have.Endpoint), mark.Of(s)
	if have.noteOnly {
		return note(owner).remove(have.Endpoint)
	}
	h.arrivals.Delete(have.Name)
	r, err := db.read(ctx, have.Name)
	if err != nil {
		return err
	}
	if r.foreignTo(s) == "" || r.mayBeTaken(have) {
		if why := r.pinned(); why != "" {
			return engine.Conflict.Errorf("the port %s", why)
		}
		if err := db.unplug(ctx, r, r.stillAsRead(owner)); err != nil {
			return err
		}
	}
	if left, err := db.portsOf(ctx, owner); err != nil || len(left) > 0 {
		return err
	}
	return note(owner).remove(have.Endpoint)
}
