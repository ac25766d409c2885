package ovsport

import (
	"context"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/internal/mark"
	"github.com/plumbline/plumbline/resources/internal/stock"
	"github.com/plumbline/plumbline/resources/link"
)

const internalType = "internal"

// isStock knows the stock agent's rows for a logical port: they are named for
// it, bind no other, and are nobody's of ours.
func (r rows) isStock(logical string) bool {
	bound := r.iface.ExternalIDs[ifaceIDKey]
	gateway := stock.IsSwitchPort(r.port.Name, logical) && (bound == logical || bound == "")
	// A metadata port may have been made anew since. Whoever plugs in a guest notes its MAC.
	metadata := stock.IsMetadataEnd(r.port.Name) && logical != "" && bound != "" && r.iface.ExternalIDs[attachedMACKey] == ""
	return (gateway || metadata) &&
		slices.Contains([]string{"", systemType, internalType}, r.iface.Type) &&
		mark.InExternalIDs(r.port.ExternalIDs) == mark.Owner{} && r.pinned() == ""
}

// mayBeTaken reports whether rows that were seen as the stock agent's still are.
func (r rows) mayBeTaken(seen Port) bool { return seen.adoptable && r.isStock(seen.OVNPort) }

// RemoveStock unplugs the stock agent's metadata port of that name, if there is one.
func (sw *Switches) RemoveStock(ctx context.Context, endpoint, name string) error {
	db := sw.at(endpoint)
	r, err := db.read(ctx, name)
	if err != nil || !r.isStock(r.iface.ExternalIDs[ifaceIDKey]) {
		return err
	}
	return db.unplug(ctx, r, ovsdb.Require[interfaceRow](ovsdb.UUID(r.iface.UUID), ovsdb.Equal("external_ids", r.iface.ExternalIDs)))
}

// InternalPort is the [link.Link.Internal] of a wanted port's link.
func (sw *Switches) InternalPort(ctx context.Context, s engine.Scope, want Port) (link.InternalPort, error) {
	if !stock.IsSwitchPort(want.Name, want.OVNPort) {
		return link.NoInternalPort, nil
	}
	r, err := sw.at(want.Endpoint).readPort(ctx, want.Name)
	switch {
	case err != nil || r.iface.Type != internalType || r.iface.Error != nil:
		return link.NoInternalPort, err
	case r.foreignTo(s) == "":
		return link.OwnInternalPort, nil
	case r.isStock(want.OVNPort):
		return link.StockInternalPort, nil
	}
	return link.NoInternalPort, nil
}

// deviceOf returns the key of the link that is an internal port's device, or
// zero. The kernel lets go of that link only when the rows go.
func (r rows) deviceOf(s engine.Scope) engine.Key {
	for _, l := range engine.Observed[link.Link](s, link.KindName) {
		if r.iface.Type == internalType && l.Name == r.iface.Name && l.IsInternal() {
			return l.Key()
		}
	}
	return engine.Key{}
}

// stillAsRead guards a write to rows that may have no mark yet.
func (r rows) stillAsRead(owner mark.Owner) ovsdb.Op {
	marks := markedBy(owner)
	if mark.InExternalIDs(r.port.ExternalIDs) != owner {
		marks = ovsdb.Equal("external_ids", r.port.ExternalIDs)
	}
	return ovsdb.Require[portRow](ovsdb.UUID(r.port.UUID), marks, ovsdb.Equal("interfaces", r.port.Interfaces))
}
