package networks

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/state/model"
)

// maxScope leaves a scope's name fit for a file's.
const maxScope = 240

// northbound is some rows, by what refers to them.
type northbound struct {
	db          *ovnnet.DB
	ports       map[string]ovnnet.Port
	dhcp        map[string]ovnnet.DHCP
	balancers   map[string]ovnnet.LoadBalancer
	routerPorts map[string]ovnnet.RouterPort
	routers     map[string]ovnnet.Router // by port
	nat         map[string]ovnnet.NAT
	groups      map[string]ovnnet.Group
	switches    map[string][]ovnnet.Switch // by network
	routed      map[string][]string        // the DHCP options that have a network's route
}

func index[R any](rows []R, key func(R) string) map[string]R {
	byKey := make(map[string]R, len(rows))
	for _, row := range rows {
		byKey[key(row)] = row
	}
	return byKey
}

func group[R any](rows []R, key func(R) string) map[string][]R {
	byKey := map[string][]R{}
	for _, row := range rows {
		byKey[key(row)] = append(byKey[key(row)], row)
	}
	return byKey
}

// plainNetworks has one for each logical switch, and for each that has gone and left its route behind.
func plainNetworks(db *ovnnet.DB, rows ovnnet.Rows) []model.Network {
	nb := northbound{
		db:          db,
		ports:       index(rows.Ports, func(p ovnnet.Port) string { return p.UUID }),
		dhcp:        index(rows.DHCP, func(o ovnnet.DHCP) string { return o.UUID }),
		balancers:   index(rows.LoadBalancers, func(b ovnnet.LoadBalancer) string { return b.UUID }),
		routerPorts: index(rows.RouterPorts, func(p ovnnet.RouterPort) string { return p.Name }),
		switches:    group(slices.DeleteFunc(rows.Switches, ovnnet.Switch.Internal), func(s ovnnet.Switch) string { return model.NetworkID(s.Name) }),
		routed:      map[string][]string{},
		routers:     map[string]ovnnet.Router{},
		nat:         index(rows.NAT, func(r ovnnet.NAT) string { return r.UUID }),
		groups:      index(rows.Groups, func(g ovnnet.Group) string { return g.UUID }),
	}
	for _, router := range rows.Routers {
		for _, port := range router.Ports {
			nb.routers[port] = router
		}
	}
	for _, row := range rows.DHCP {
		network, _ := db.RoutedBy(row)
		nb.routed[network] = append(nb.routed[network], row.UUID)
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(nb.switches)), maps.Keys(nb.routed))
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" || len(model.NetworkScope(id)) > maxScope })
	slices.Sort(ids)
	return lists.Map(slices.Compact(ids), nb.network)
}

func (nb northbound) network(id string) model.Network {
	n := model.Network{ID: id, Manager: model.PlainOVN}
	used := map[string]bool{}
	if switches := nb.switches[id]; len(switches) > 1 {
		n.Fault = "more than one logical switch has its name"
	} else if len(switches) == 1 {
		nb.addSwitch(&n, switches[0], used)
	}
	for _, uuid := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(nb.routed[id]), maps.Keys(used))))) {
		row := dhcpOptions(nb.db, id, nb.dhcp[uuid], used[uuid])
		if !row.Prefix.Addr().Is4() {
			continue
		}
		if n.DHCP = append(n.DHCP, row); !row.Shared {
			continue
		}
		addSubnet(&n, model.NetworkSubnet{Prefix: row.Prefix, DHCP: true, Gateway: row.Router.IsValid()})
		n.Taken = model.AppendAddresses(n.Taken, nb.dhcp[uuid].Named()...)
	}
	slices.SortFunc(n.Subnets, func(a, b model.NetworkSubnet) int { return a.Prefix.Compare(b.Prefix) })
	slices.SortFunc(n.Taken, func(a, b model.AddressRange) int { return cmp.Or(a.First.Compare(b.First), a.Last.Compare(b.Last)) })
	sortPorts(n.Ports)
	return n
}

func addSubnet(n *model.Network, subnet model.NetworkSubnet) {
	if i := slices.IndexFunc(n.Subnets, func(s model.NetworkSubnet) bool { return s.Prefix == subnet.Prefix }); i >= 0 {
		n.Subnets[i] = subnet
	} else {
		n.Subnets = append(n.Subnets, subnet)
	}
}

// addSwitch also notes which DHCP options its ports use.
func (nb northbound) addSwitch(n *model.Network, s ovnnet.Switch, used map[string]bool) {
	n.Name, n.Row, n.Published, n.Neutrons = s.Name, s.UUID, nb.publication(s.ExternalIDs), s.Neutrons()
	if !n.Published.Ours {
		n.Attribute = n.Published.Value
	}
	if prefix, err := netip.ParsePrefix(s.OtherConfig["subnet"]); err == nil && prefix.Addr().Is4() {
		addSubnet(n, model.NetworkSubnet{Prefix: prefix.Masked()})
	}
	n.Reserved = model.AppendAddresses(nil, s.OtherConfig["exclude_ips"])
	n.Taken = model.AppendAddresses(n.Taken, nb.vips(s.LoadBalancers, s.Groups)...)
	for _, uuid := range s.Ports {
		port, exists := nb.ports[uuid]
		ours := nb.db.Made(port, n.ID)
		if ours || port.IsMetadata() {
			n.Ports = append(n.Ports, nb.metadataPort(n.ID, port, ours))
		}
		if ours || !exists {
			continue
		}
		n.Guests = n.Guests || port.Type == "" || port.Type == "external"
		addresses := nb.addressesOf(port)
		untold := len(addresses) == 0 && slices.Contains(port.Addresses, "unknown")
		n.Physical = n.Physical || untold || slices.Contains([]string{"localnet", "l2gateway", "vtep"}, port.Type)
		if port.IsMonitor() { // Checks choose as we do, and move when they meet us. If both moved, they would meet again.
			n.Reserved = append(n.Reserved, addresses...)
		} else {
			n.Taken = append(n.Taken, addresses...)
		}
		if port.DHCP != nil {
			used[*port.DHCP] = true
		}
	}
}

// addressesOf has for a router's port all that the router answers for.
func (nb northbound) addressesOf(port ovnnet.Port) []model.AddressRange {
	texts := slices.Concat(port.Addresses, port.PortSecurity, []string{*cmp.Or(port.DynamicAddresses, new("")), port.Options["virtual-ip"]})
	for _, prefix := range port.CIDRs() { // A load balancer's port has its VIP only there.
		texts = append(texts, prefix.String())
	}
	if peer, exists := nb.routerPorts[port.Peer()]; exists {
		router := nb.routers[peer.UUID]
		texts = slices.Concat(texts, peer.Networks, nb.vips(router.LoadBalancers, router.Groups))
		for _, uuid := range router.NAT {
			texts = append(texts, nb.nat[uuid].External)
		}
	}
	return model.AppendAddresses(nil, texts...)
}

func (nb northbound) vips(balancers, groups []string) (addresses []string) {
	for _, uuid := range groups {
		balancers = slices.Concat(balancers, nb.groups[uuid].LoadBalancers)
	}
	for _, uuid := range balancers {
		for vip := range nb.balancers[uuid].VIPs {
			address, _, _ := strings.Cut(vip, ":")
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func (nb northbound) publication(externalIDs map[string]string) model.Publication {
	return model.Publication{Value: model.PublishedSwitch(externalIDs), Ours: nb.db.Published(externalIDs)}
}

func (nb northbound) metadataPort(network string, row ovnnet.Port, ours bool) model.MetadataPort {
	shape := ovnnet.MetadataPort{Network: network, MAC: model.MetadataMAC(network), Addresses: row.CIDRs()}
	port := model.MetadataPort{ID: row.Name, Ours: ours, Row: row.UUID, Published: nb.publication(row.ExternalIDs), Damaged: ours && !shape.Matches(row)}
	for _, prefix := range shape.Addresses {
		port.Addresses = append(port.Addresses, model.PortAddress{Subnet: prefix.Masked().String(), Addr: prefix.Addr()})
	}
	return port
}

// sortPorts puts first the one to keep. Of its own, Neutron takes the lowest id too.
func sortPorts(ports []model.MetadataPort) {
	rank := map[bool]int{true: 1}
	slices.SortFunc(ports, func(a, b model.MetadataPort) int { return cmp.Or(rank[a.Ours]-rank[b.Ours], cmp.Compare(a.ID, b.ID)) })
}

func dhcpOptions(db *ovnnet.DB, network string, row ovnnet.DHCP, shared bool) model.DHCPOptions {
	prefix, _ := netip.ParsePrefix(row.CIDR) // OVN ignores such a row too.
	o := model.DHCPOptions{
		Row: row.UUID, Prefix: prefix.Masked(), Shared: shared,
		Server: row.Address("server_id"), Router: row.Address("router"), Via: row.MetadataVia(),
	}
	if owner, marked := db.RoutedBy(row); owner == network {
		o.RouteOwner, o.DefaultStale = model.RouteOurs, row.DefaultStale()
	} else if marked {
		o.RouteOwner = model.RouteOfAnother
	}
	return o
}
