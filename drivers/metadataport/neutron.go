package metadataport

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/state/model"
)

// neutronPort is a metadata port in Neutron. Its IPv6 addresses are Neutron's affair.
type neutronPort struct {
	onSite
	name, id string
	subnets  []netip.Prefix // in which it has an address
	unrouted []netip.Prefix // whose DHCP options do not lead to it, although the server writes them
	lost     bool           // from OVN
}

func (p neutronPort) Key() engine.Key { return engine.Key{Kind: neutronPortKind, Name: p.name} }

func (p neutronPort) fields() []field {
	return []field{
		{name: "subnets", value: listed(p.subnets)},
		{name: "dhcp_route_missing", value: listed(p.unrouted)},
		{name: "logical_port", value: map[bool]string{true: "missing"}[p.lost], effect: engine.Recreate},
	}
}

// put makes the port without addresses and then adds them one at a time. So a
// full subnet keeps it out of no other, and the server writes each one's route.
func (neutronPort) put(ctx context.Context, v *view) (err error) {
	api, port := v.networks.Neutron(), openstack.Port{}
	if v.Keeper == nil {
		port, err = api.CreatePort(ctx, openstack.Port{
			Network: v.ID, Project: v.Project, Description: model.PortDescription, Owner: ovnnet.PortOwner,
			Device: ovnnet.PortPrefix + v.ID, MAC: model.MetadataMAC(v.ID).String(), FixedIPs: []openstack.FixedIP{},
		})
	} else {
		port, err = v.trim(ctx, *v.Keeper)
	}
	if err != nil {
		return err
	}
	var full error
	for _, subnet := range v.Subnets {
		if !subnet.DHCP || slices.ContainsFunc(port.FixedIPs, func(ip openstack.FixedIP) bool { return ip.Subnet == subnet.ID }) {
			continue
		}
		wider, err := api.SetFixedIPs(ctx, port.ID, port.Revision, append(slices.Clip(port.FixedIPs), openstack.FixedIP{Subnet: subnet.ID}))
		if openstack.RefusalOf(err).Type == "IpAddressGenerationFailure" {
			full = errors.Join(full, engine.Waiting.Errorf("%s has no free address", subnet.Prefix))
		} else if port = wider; err != nil {
			return err
		}
	}
	return full
}

// trim takes the port out of subnets without DHCP. The same update has the server write the routes again.
func (v *view) trim(ctx context.Context, have model.MetadataPort) (openstack.Port, error) {
	port := openstack.Port{ID: have.ID, Revision: have.Revision}
	for _, address := range have.Addresses {
		if !slices.ContainsFunc(v.Subnets, func(s model.NetworkSubnet) bool { return s.ID == address.Subnet && !s.DHCP }) {
			port.FixedIPs = append(port.FixedIPs, openstack.FixedIP{Subnet: address.Subnet, Address: address.Addr.String()})
		}
	}
	unrouted := v.unrouted(have)
	if len(port.FixedIPs) == len(have.Addresses) && len(unrouted) == 0 {
		return port, nil
	}
	port, err := v.networks.Neutron().SetFixedIPs(ctx, port.ID, port.Revision, port.FixedIPs)
	if v.stale = true; err != nil || len(unrouted) == 0 {
		return port, err
	} else if err := v.refresh(ctx); err != nil || v.Keeper == nil || len(v.unrouted(*v.Keeper)) == 0 {
		return port, err
	}
	return port, engine.Conflict.Errorf("the server gives %s no route to the port: is ovn_metadata_enabled true there, as it is here?", listed(unrouted))
}

func (v *view) unrouted(port model.MetadataPort) (prefixes []netip.Prefix) {
	for _, row := range v.DHCP {
		if via := port.AddressIn(row.Prefix); v.ServerRoutes && port.Row != "" && row.Shared && via.IsValid() && !slices.Contains(row.Via, via) {
			prefixes = append(prefixes, row.Prefix)
		}
	}
	return prefixes
}

func (p neutronPort) remove(ctx context.Context, v *view) error {
	return v.networks.Neutron().DeletePort(ctx, p.id)
}

func (v *view) neutronPortOf(port model.MetadataPort) neutronPort {
	found := neutronPort{name: port.ID, id: port.ID}
	for _, subnet := range v.Subnets {
		if slices.ContainsFunc(port.Addresses, func(a model.PortAddress) bool { return a.Subnet == subnet.ID }) {
			found.subnets = append(found.subnets, subnet.Prefix)
		}
	}
	return found
}

// hostRoute is a subnet's route to the metadata address, for a server that gives none itself.
type hostRoute struct {
	onSite
	subnet model.NetworkSubnet
	via    string
}

// viaThePort stands for an address that a plan cannot know yet.
const viaThePort = "the metadata port"

func (r hostRoute) Key() engine.Key {
	return engine.Key{Kind: hostRouteKind, Name: fmt.Sprintf("%s (%s)", r.subnet.Prefix, r.subnet.ID)}
}

func (r hostRoute) fields() []field { return []field{{name: "via", value: r.via}} }

// put marks the subnet first, and remove unmarks it last.
func (r hostRoute) put(ctx context.Context, v *view) error {
	if v.Keeper == nil || !v.Keeper.AddressIn(r.subnet.Prefix).IsValid() {
		return engine.Waiting.Errorf("the metadata port has no address there")
	}
	via := v.Keeper.AddressIn(r.subnet.Prefix)
	if !r.subnet.RouteOurs {
		if err := v.networks.Neutron().Tag(ctx, "subnets", r.subnet.ID, model.HostRouteTag); err != nil {
			return err
		}
		v.stale = true // A tag raises the revision.
	}
	if err := v.refresh(ctx); err != nil {
		return err
	}
	return r.replace(ctx, v, openstack.HostRoute{Destination: model.MetadataAddress().String(), Nexthop: via.String()})
}

func (r hostRoute) remove(ctx context.Context, v *view) error {
	if err := r.replace(ctx, v); err != nil {
		return err
	}
	return v.networks.Neutron().Untag(ctx, "subnets", r.subnet.ID, model.HostRouteTag)
}

// replace leaves the subnet with these routes to the metadata address, and all its others.
func (r hostRoute) replace(ctx context.Context, v *view, routes ...openstack.HostRoute) error {
	i := slices.IndexFunc(v.Subnets, func(s model.NetworkSubnet) bool { return s.ID == r.subnet.ID })
	if i < 0 || len(routes)+len(v.Subnets[i].MetadataHostRoutes()) == 0 {
		return nil
	}
	for _, route := range v.Subnets[i].HostRoutes {
		if route.To != model.MetadataAddress() {
			routes = append(routes, openstack.HostRoute{Destination: route.To.String(), Nexthop: route.Via.String()})
		}
	}
	return v.networks.Neutron().SetHostRoutes(ctx, r.subnet.ID, v.Subnets[i].Revision, routes)
}

func (v *view) wantedInNeutron() (parts []part) {
	port := neutronPort{name: ovnnet.PortPrefix + v.ID}
	for _, subnet := range v.Subnets {
		if subnet.DHCP {
			port.subnets = append(port.subnets, subnet.Prefix)
		}
		if subnet.DHCP && subnet.Gateway && !v.ServerRoutes && (subnet.RouteOurs || len(subnet.MetadataHostRoutes()) == 0) {
			parts = append(parts, hostRoute{subnet: subnet, via: viaThePort})
		}
	}
	return append(parts, port)
}

func (v *view) foundInNeutron() (parts []part) {
	if v.Enabled && v.Keeper != nil {
		port := v.neutronPortOf(*v.Keeper)
		port.name, port.unrouted, port.lost = ovnnet.PortPrefix+v.ID, v.unrouted(*v.Keeper), v.Keeper.Damaged && v.policy.Sync == model.SyncRepair
		parts = append(parts, port)
	}
	for _, port := range v.Removed {
		parts = append(parts, v.neutronPortOf(port))
	}
	var byHostRoute []netip.Addr
	for _, subnet := range v.Subnets {
		via := subnet.MetadataHostRoutes()
		route := hostRoute{subnet: subnet, via: listed(via)}
		if v.Keeper != nil && slices.Equal(via, []netip.Addr{v.Keeper.AddressIn(subnet.Prefix)}) {
			route.via = viaThePort
		}
		if byHostRoute = append(byHostRoute, via...); subnet.RouteOurs {
			parts = append(parts, route)
		}
	}
	if v.Enabled || !v.ServerRoutes || len(v.Removed) < len(v.Ports) {
		return parts
	}
	// No call of the API takes out the route to a deleted port without making the port again.
	for _, row := range v.DHCP {
		if row.Via = slices.DeleteFunc(slices.Clone(row.Via), func(via netip.Addr) bool { return slices.Contains(byHostRoute, via) }); len(row.Via) > 0 {
			parts = append(parts, dhcpRoute{DHCPOptions: row})
		}
	}
	return parts
}
