package ovsport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// rows is what the database has under one name. What is absent is zero.
type rows struct {
	port   portRow
	iface  interfaceRow
	bridge bridgeRow
}

func (db server) read(ctx context.Context, name string) (rows, error) {
	r, err := db.readPort(ctx, name)
	if err == nil && r.port.UUID != "" {
		var bridges []bridgeRow
		err = db.transact(ctx, ovsdb.Select(&bridges, holding(r.port)))
		r.bridge = only(bridges)
	}
	return r, err
}

// readPort leaves out the bridge.
func (db server) readPort(ctx context.Context, name string) (rows, error) {
	var (
		ports  []portRow
		ifaces []interfaceRow
	)
	err := db.transact(ctx, ovsdb.Select(&ports, ovsdb.Named(name)), ovsdb.Select(&ifaces, ovsdb.Named(name)))
	return rows{port: only(ports), iface: only(ifaces)}, err
}

func holding(port portRow) ovsdb.Condition { return ovsdb.Includes("ports", []string{port.UUID}) }

func only[R any](rows []R) (row R) {
	if len(rows) > 0 {
		row = rows[0]
	}
	return row
}

func (db server) portsOf(ctx context.Context, o mark.Owner) (ports []portRow, err error) {
	err = db.transact(ctx, ovsdb.Select(&ports, markedBy(o)))
	return ports, err
}

func (r rows) exist() bool { return r.port.UUID != "" || r.iface.UUID != "" }

// foreignTo goes by the Port row, which owns its Interface.
func (r rows) foreignTo(s engine.Scope) string {
	return mark.InExternalIDs(r.port.ExternalIDs).ForeignTo(s)
}

// pinned is why deleting the port would take something foreign with it.
func (r rows) pinned() string {
	if !slices.Equal(r.port.Interfaces, []string{r.iface.UUID}) {
		return "holds an interface that is not ours"
	}
	return ""
}

// fault says why the switch is not attached to the interface that has the
// ifindex now, if that is more than a matter of time.
func (r rows) fault(have Port, ifindex string) string {
	switch {
	case !have.internal && r.iface.Type != systemType && r.iface.Type != "":
		return "its type is " + r.iface.Type
	case r.iface.Error != nil:
		return *r.iface.Error
	case r.iface.OFPort != nil && *r.iface.OFPort <= 0:
		return "it has no OpenFlow port"
	case have.internal:
		return "" // Its link is the judge.
	case ifindex == "":
		return "the interface is gone"
	case !have.adoptable && r.iface.ExternalIDs[ifindexKey] != ifindex:
		return "the interface was made anew"
	}
	return ""
}

func (r rows) flaws(o mark.Owner, have Port, ifindex string) engine.Changes {
	var flaws engine.Changes
	if fault := r.fault(have, ifindex); fault != "" {
		flaws.Compare("attached", "no: "+fault, "yes", engine.InPlace)
	} else if r.iface.OFPort == nil {
		flaws.Compare("attached", "not yet", "yes", engine.InPlace)
	}
	if !have.adoptable && mark.InExternalIDs(r.iface.ExternalIDs) != o {
		flaws.Compare("mark", "", o, engine.InPlace)
	}
	return flaws
}

// ifindexOf is empty if the host has no such interface.
func ifindexOf(name string) (ifindex string, err error) {
	err = netns.Netlink(netns.Host, func(h *netlink.Handle) error {
		link, err := h.LinkByName(name)
		if _, missing := errors.AsType[netlink.LinkNotFoundError](err); missing {
			return nil
		} else if err != nil {
			return fmt.Errorf("look up %s: %w", name, err)
		}
		ifindex = strconv.Itoa(link.Attrs().Index)
		return nil
	})
	return ifindex, err
}
