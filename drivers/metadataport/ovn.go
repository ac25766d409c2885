package metadataport

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/state/model"
)

// logicalPort is a metadata port on plain OVN.
type logicalPort struct {
	onSite
	name, row string
	addresses []netip.Prefix
	damaged   bool
}

func (p logicalPort) Key() engine.Key { return engine.Key{Kind: logicalPortKind, Name: p.name} }

func (p logicalPort) fields() []field {
	return []field{{name: "addresses", value: listed(p.addresses)}, {name: "state", value: map[bool]string{true: "edited by hand"}[p.damaged]}}
}

func (p logicalPort) put(ctx context.Context, v *view) error {
	db, err := v.networks.Northbound()
	if err != nil {
		return err
	}
	port := ovnnet.MetadataPort{Network: v.ID, MAC: model.MetadataMAC(v.ID), Addresses: p.addresses}
	if v.Keeper != nil {
		return db.UpdatePort(ctx, v.Keeper.Row, port)
	}
	return db.AddPort(ctx, v.Row, port)
}

func (p logicalPort) remove(ctx context.Context, v *view) error {
	db, err := v.networks.Northbound()
	if err != nil {
		return err
	}
	return db.RemovePort(ctx, v.Row, p.row)
}

func logicalPortOf(port model.MetadataPort) logicalPort {
	found := logicalPort{name: port.ID, row: port.Row, damaged: port.Damaged}
	for _, address := range port.Addresses {
		subnet, _ := netip.ParsePrefix(address.Subnet)
		found.addresses = append(found.addresses, netip.PrefixFrom(address.Addr, subnet.Bits()))
	}
	return found
}

// dhcpRoute is the route to the metadata address in one row of DHCP options.
type dhcpRoute struct {
	onSite
	model.DHCPOptions
}

func (r dhcpRoute) Key() engine.Key {
	return engine.Key{Kind: dhcpRouteKind, Name: fmt.Sprintf("%s (%s)", r.Prefix, r.Row)}
}

func (r dhcpRoute) fields() []field {
	return []field{{name: "via", value: listed(r.Via)}, {name: "default_route", value: map[bool]string{true: "not the router's"}[r.DefaultStale]}}
}

func (r dhcpRoute) put(ctx context.Context, v *view) error {
	db, err := v.networks.Northbound()
	if err != nil {
		return err
	}
	return db.Route(ctx, r.Row, v.ID, r.Via[0])
}

func (r dhcpRoute) remove(ctx context.Context, v *view) error {
	db, err := v.networks.Northbound()
	if err != nil {
		return err
	}
	return db.Unroute(ctx, r.Row, r.Via)
}

func (v *view) wantedInOVN() (parts []part, obstacles []error) {
	var port logicalPort
	if v.othersProvide() {
		port = logicalPortOf(*v.Keeper)
	} else {
		port.name = ovnnet.PortPrefix + v.ID
		port.addresses, obstacles = v.addresses()
		parts = append(parts, port)
	}
	for _, row := range v.DHCP {
		i := slices.IndexFunc(port.addresses, func(p netip.Prefix) bool { return row.Prefix.Contains(p.Addr()) })
		if i < 0 || !row.Shared || !v.policy.MayRoute(row) {
			continue
		}
		if via := port.addresses[i].Addr(); row.RouteOwner == model.RouteOurs || !slices.Contains(row.Via, via) {
			row.Via, row.DefaultStale = []netip.Addr{via}, false
			parts = append(parts, dhcpRoute{DHCPOptions: row})
		}
	}
	return parts, obstacles
}

func (v *view) foundInOVN() (parts []part) {
	if v.Enabled && v.Keeper != nil && v.Keeper.Ours {
		parts = append(parts, logicalPortOf(*v.Keeper))
	}
	var freed []netip.Addr
	for _, port := range v.Removed {
		parts = append(parts, logicalPortOf(port))
		for _, address := range port.Addresses {
			freed = append(freed, address.Addr)
		}
	}
	for _, row := range v.DHCP {
		if row.RouteOwner != model.RouteOurs {
			row.Via = slices.DeleteFunc(slices.Clone(row.Via), func(via netip.Addr) bool {
				return row.RouteOwner != model.RouteUnmarked || v.policy.Sync != model.SyncRepair || !slices.Contains(freed, via)
			})
		}
		if row.RouteOwner == model.RouteOurs || len(row.Via) > 0 {
			parts = append(parts, dhcpRoute{DHCPOptions: row})
		}
	}
	return parts
}
