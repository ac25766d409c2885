package networks

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
)

const (
	extensionAlias = "network-metadata"
	// inFlight is how long a port may be in Neutron and not yet in OVN.
	inFlight = time.Minute
)

// Cloud is the way to a Neutron and its OVN, and what the server's settings say.
type Cloud struct {
	Northbound ovsdb.Remote
	// Table, if set, gives the switches in place of the API. The API may then be nil.
	Table Table
	API   *openstack.Networking

	Default, DefaultAssumed bool
	Sync                    model.SyncMode
}

// Table is Neutron's database.
type Table interface {
	// Switches lists all networks or only the one with the id, with what is known of each without its ports.
	Switches(ctx context.Context, id string) ([]model.Network, error)
}

// InCloud returns a source that has contacted nothing yet.
func InCloud(c Cloud, instance string) *Source {
	s := newSource(instance)
	s.cloud, s.settings = &c, &settings{remote: c.Northbound, metadata: &model.Metadata{Enabled: c.Default, Sync: c.Sync}, assumed: c.DefaultAssumed}
	return s
}

func (c *Cloud) warnings() (warnings []string) {
	if c.DefaultAssumed {
		warnings = append(warnings, "no file sets [ovn] ovn_metadata_enabled: it is taken for false, but networks whose switch is unset are left as they are")
	}
	if c.API == nil && c.Sync != model.SyncOff {
		warnings = append(warnings, "no file says how to reach Neutron's API: the switch is published, but ports are left as they are")
	}
	return warnings
}

// read reads all networks, or only one. Neutron comes before OVN, as it does in Neutron's own writes.
func (c *Cloud) read(ctx context.Context, db *ovnnet.DB, id string) (all []model.Network, partial, err error) {
	if all, err = c.switches(ctx, id); err != nil {
		return nil, nil, err
	}
	slices.SortFunc(all, func(a, b model.Network) int { return cmp.Compare(a.ID, b.ID) })
	var subnets []openstack.Subnet
	var ports []openstack.Port
	if c.API != nil && c.Sync != model.SyncOff {
		if subnets, partial = c.API.Subnets(ctx, id); partial == nil {
			ports, partial = c.API.Ports(ctx, id, ovnnet.PortOwner)
		}
	}
	var rows ovnnet.Rows
	if id == "" {
		rows, err = db.AllButGuests(ctx)
	} else {
		rows, err = db.NeutronNetwork(ctx, model.NeutronSwitchName(id), subnetIDs(subnets))
	}
	if err != nil {
		return nil, nil, err
	}

	found := cloudRows{
		db:       db,
		switches: group(rows.Switches, func(s ovnnet.Switch) string { return s.Name }),
		logical:  index(rows.Ports, func(p ovnnet.Port) string { return p.UUID }),
		dhcp:     group(rows.DHCP, func(o ovnnet.DHCP) string { id, _ := o.Subnet(); return id }),
		subnets:  group(subnets, func(s openstack.Subnet) string { return s.Network }),
		ports:    group(ports, func(p openstack.Port) string { return p.Network }),
	}
	for i := range all {
		all[i].PortsUnknown = c.API == nil || c.Sync == model.SyncOff || partial != nil
		found.complete(&all[i])
	}
	return all, partial, nil
}

func subnetIDs(subnets []openstack.Subnet) (ids []string) {
	for _, subnet := range subnets {
		ids = append(ids, subnet.ID)
	}
	return ids
}

func (c *Cloud) switches(ctx context.Context, id string) ([]model.Network, error) {
	if c.Table != nil {
		return c.Table.Switches(ctx, id)
	}
	extended, err := c.API.HasExtension(ctx, extensionAlias)
	if err != nil {
		return nil, err
	}
	listed, err := c.API.Networks(ctx, id)
	all := make([]model.Network, len(listed))
	for i, found := range listed {
		n := model.Network{ID: found.ID, Name: found.Name, Project: found.Project, Manager: model.ExtendedNeutron}
		switch value := string(found.MetadataEnabled); {
		case !extended:
			n.Manager = model.StockNeutron
			n.Attribute, n.Contradicted = model.TaggedSwitch(found.Tags)
		case value == "true" || value == "false":
			n.Attribute = model.SwitchOf(value == "true")
		case value != "null":
			n.Fault = "the server does not show its metadata_enabled as true, false or null"
		}
		all[i] = n
	}
	return all, err
}

// cloudRows is what Neutron and OVN have of some networks.
type cloudRows struct {
	db       *ovnnet.DB
	switches map[string][]ovnnet.Switch // by name
	logical  map[string]ovnnet.Port     // by UUID
	dhcp     map[string][]ovnnet.DHCP   // by subnet
	subnets  map[string][]openstack.Subnet
	ports    map[string][]openstack.Port
}

// copied is a value that always comes from Neutron, whoever wrote it.
func copied(externalIDs map[string]string) model.Publication {
	return model.Publication{Value: model.PublishedSwitch(externalIDs), Ours: true}
}

func (c cloudRows) complete(n *model.Network) {
	logical := map[string]model.MetadataPort{}
	if switches := c.switches[model.NeutronSwitchName(n.ID)]; len(switches) > 1 {
		n.Fault = "more than one logical switch has its name"
	} else if len(switches) == 1 {
		n.Row, n.Published = switches[0].UUID, copied(switches[0].ExternalIDs)
		for _, uuid := range switches[0].Ports {
			if row := c.logical[uuid]; row.IsMetadata() {
				logical[row.Name] = model.MetadataPort{ID: row.Name, Row: row.UUID, Published: copied(row.ExternalIDs)}
			}
		}
	}
	if n.PortsUnknown {
		for _, port := range logical {
			n.Ports = append(n.Ports, port)
		}
	} else {
		c.addPorts(n, logical)
	}
	if sortPorts(n.Ports); !n.PortsUnknown {
		c.addSubnets(n)
	}
}

func (c cloudRows) addSubnets(n *model.Network) {
	for _, found := range c.subnets[n.ID] {
		prefix, _ := netip.ParsePrefix(found.CIDR)
		if !prefix.Addr().Is4() {
			continue
		}
		// Service types keep a port from getting an address, and not from keeping one.
		admitsPort := len(found.ServiceTypes) == 0 || slices.Contains(found.ServiceTypes, ovnnet.PortOwner) ||
			len(n.Ports) > 0 && slices.ContainsFunc(n.Ports[0].Addresses, func(a model.PortAddress) bool { return a.Subnet == found.ID })
		subnet := model.NetworkSubnet{
			ID: found.ID, Prefix: prefix, DHCP: found.DHCP && admitsPort, Gateway: found.Gateway != "",
			Revision: found.Revision, RouteOurs: slices.Contains(found.Tags, model.HostRouteTag),
		}
		for _, route := range found.HostRoutes { // Neutron has checked them.
			to, _ := netip.ParsePrefix(route.Destination)
			via, _ := netip.ParseAddr(route.Nexthop)
			subnet.HostRoutes = append(subnet.HostRoutes, model.Route{To: to, Via: via})
		}
		n.Subnets = append(n.Subnets, subnet)
		for _, row := range c.dhcp[found.ID] {
			_, shared := row.Subnet()
			n.DHCP = append(n.DHCP, dhcpOptions(c.db, n.ID, row, shared))
		}
	}
	slices.SortFunc(n.Subnets, func(a, b model.NetworkSubnet) int { return cmp.Or(a.Prefix.Compare(b.Prefix), cmp.Compare(a.ID, b.ID)) })
	slices.SortFunc(n.DHCP, func(a, b model.DHCPOptions) int { return cmp.Compare(a.Row, b.Row) })
}

func (c cloudRows) addPorts(n *model.Network, logical map[string]model.MetadataPort) {
	for _, found := range c.ports[n.ID] {
		if found.Owner != ovnnet.PortOwner || !strings.HasPrefix(found.Device, ovnnet.PortPrefix) {
			continue
		}
		port := logical[found.ID]
		port.ID, port.Ours, port.Revision = found.ID, found.Description == model.PortDescription, found.Revision
		port.Damaged = port.Row == "" && !found.Created.IsZero() && time.Since(found.Created) > inFlight
		for _, fixed := range found.FixedIPs {
			address, _ := netip.ParseAddr(fixed.Address)
			port.Addresses = append(port.Addresses, model.PortAddress{Subnet: fixed.Subnet, Addr: address})
		}
		slices.SortFunc(port.Addresses, func(a, b model.PortAddress) int { return a.Addr.Compare(b.Addr) })
		n.Ports = append(n.Ports, port)
	}
}
