package ovnbalancer

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

// segment is a logical switch.
type segment struct {
	switchRow
	physical bool           // it has a localnet port
	routed   []netip.Prefix // the addresses of routers on it
	// Only the VIP's switch, and one with a monitored member, has these.
	ports  []portRow
	rivals []rivalRow
	// Only one with a monitored member has these.
	mentions
}

// leg is a router's port, and the switch that it leads to.
type leg struct {
	routerPortRow
	networks []netip.Prefix
	to       *segment // nil if there is none
}

// inward reports whether the leg is on the router's own side, and not on the way out.
func (l leg) inward() bool { return l.to != nil && !l.to.physical && !l.isGateway() }

type router struct {
	routerRow
	legs []leg
}

// surroundings is the VIP's switch, the routers that serve it, and their other switches.
type surroundings struct {
	home     *segment
	routers  []router
	segments []*segment // the VIP's first, and the others by name
	rivals   []rivalRow // those on the routers
	// hashesIPv6 is false of an OVN that can choose a member by IPv4 addresses only.
	hashesIPv6 bool
	// monitorMAC is where OVN takes the answers to its checks. It is empty until ovn-northd has run.
	monitorMAC string
}

// reader remembers the switches that it has read, by UUID.
type reader struct {
	db         *ovsdb.Client
	neighbours *neighbours
	localnets  []portRow
	segments   map[string]*segment
}

func readSurroundings(ctx context.Context, db *ovsdb.Client, n *neighbours, lb model.LoadBalancer) (s surroundings, err error) {
	r := reader{db: db, neighbours: n, segments: map[string]*segment{}}
	var homes []switchRow
	var globals []globalRow
	if err := db.Transact(ctx, ovsdb.Select(&homes, ovsdb.Named(lb.VIP.Switch)), ovsdb.Select(&r.localnets, ovsdb.Equal("type", toPhysical)),
		ovsdb.Select(&globals), ovsdb.Allows[ovnrow.LoadBalancerRow](&s.hashesIPv6, "selection_fields", "ipv6_src")); err != nil {
		return s, err
	} else if err := ovnrow.Sole(len(homes), "logical switch", lb.VIP.Switch); err != nil {
		return s, err
	}
	for _, global := range globals {
		s.monitorMAC = global.Options["svc_monitor_mac"]
	}
	s.home = r.segment(homes[0])
	if err := r.populate(ctx, s.home); err != nil {
		return s, err
	} else if s.routers, err = r.routersOn(ctx, s.home); err != nil {
		return s, err
	}
	s.routers = slices.DeleteFunc(s.routers, func(rt router) bool { return !rt.serves(s.home, lb) })

	for _, rt := range s.routers {
		rivals, err := n.rivals.read(ctx, db, rt.LoadBalancers)
		if err != nil {
			return s, err
		}
		s.rivals = append(s.rivals, rivals...)
		for _, l := range rt.legs {
			if l.to != nil && l.to != s.home && !slices.Contains(s.segments, l.to) {
				s.segments = append(s.segments, l.to)
			}
		}
	}
	slices.SortFunc(s.rivals, func(a, b rivalRow) int { return cmp.Compare(a.UUID, b.UUID) })
	slices.SortFunc(s.segments, func(a, b *segment) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UUID, b.UUID)) })
	s.segments = slices.Insert(s.segments, 0, s.home)
	return s, r.readMonitored(ctx, s, lb)
}

// readMonitored adds what checks need to the switches that have monitored members.
func (r reader) readMonitored(ctx context.Context, s surroundings, lb model.LoadBalancer) (err error) {
	for _, seg := range s.segments {
		if !slices.ContainsFunc(lb.Pools, func(pool model.Pool) bool { return pool.Monitored() && hasMemberOn(pool, s.networksOf(seg, lb)) }) {
			continue
		}
		if seg != s.home {
			err = r.populate(ctx, seg)
		}
		if err == nil && !inCloud(lb) {
			seg.mentions, err = readMentions(ctx, r.db, seg, s.routers)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s surroundings) networksOf(seg *segment, lb model.LoadBalancer) []netip.Prefix {
	if seg == s.home {
		return slices.Concat(seg.routed, lb.VIP.Addresses())
	}
	return seg.routed
}

func (r reader) segment(row switchRow) *segment {
	if r.segments[row.UUID] == nil {
		physical := slices.ContainsFunc(r.localnets, func(p portRow) bool { return slices.Contains(row.Ports, p.UUID) })
		r.segments[row.UUID] = &segment{switchRow: row, physical: physical}
	}
	return r.segments[row.UUID]
}

func (r reader) populate(ctx context.Context, s *segment) (err error) {
	if s.ports, err = r.neighbours.ports.read(ctx, r.db, s.Ports); err == nil {
		s.rivals, err = r.neighbours.rivals.read(ctx, r.db, s.LoadBalancers)
	}
	slices.SortFunc(s.rivals, func(a, b rivalRow) int { return cmp.Compare(a.UUID, b.UUID) })
	slices.SortFunc(s.ports, func(a, b portRow) int { return cmp.Compare(a.Name, b.Name) })
	return err
}

// gather reads, in one transaction, the rows that meet each key's condition.
func gather[R ovsdb.Row, K any](ctx context.Context, db *ovsdb.Client, keys []K, where func(K) ovsdb.Condition) ([][]R, error) {
	rows, ops := make([][]R, len(keys)), make([]ovsdb.Op, len(keys))
	for i, key := range keys {
		ops[i] = ovsdb.Select(&rows[i], where(key))
	}
	return rows, db.Transact(ctx, ops...)
}

func (r reader) routersOn(ctx context.Context, s *segment) ([]router, error) {
	peers := slices.DeleteFunc(slices.Clone(s.ports), func(p portRow) bool { return p.Type != toRouter })
	ports, err := gather[routerPortRow](ctx, r.db, peers, func(p portRow) ovsdb.Condition { return ovsdb.Named(p.Options[routerPortOption]) })
	if err != nil {
		return nil, err
	}
	rows, err := gather[routerRow](ctx, r.db, slices.Concat(ports...), func(p routerPortRow) ovsdb.Condition { return holding(p.UUID) })
	if err != nil {
		return nil, err
	}
	byUUID := map[string]routerRow{}
	for _, row := range slices.Concat(rows...) {
		byUUID[row.UUID] = row
	}
	var routers []router
	for _, uuid := range slices.Sorted(maps.Keys(byUUID)) {
		legs, err := r.legsOf(ctx, byUUID[uuid])
		if err != nil {
			return nil, err
		}
		routers = append(routers, router{byUUID[uuid], legs})
	}
	return routers, nil
}

func (r reader) legsOf(ctx context.Context, row routerRow) ([]leg, error) {
	var ports []routerPortRow
	if err := r.db.Transact(ctx, ovsdb.SelectEach(&ports, row.Ports)...); err != nil {
		return nil, err
	}
	peers, err := gather[portRow](ctx, r.db, ports, func(p routerPortRow) ovsdb.Condition {
		return ovsdb.Includes("options", map[string]string{routerPortOption: p.Name})
	})
	if err != nil {
		return nil, err
	}
	plugs := slices.Concat(peers...)
	switches, err := gather[switchRow](ctx, r.db, plugs, func(p portRow) ovsdb.Condition { return holding(p.UUID) })
	if err != nil {
		return nil, err
	}
	return lists.Map(ports, func(port routerPortRow) leg {
		l := leg{routerPortRow: port, networks: lists.Map(port.Networks, ovn.ParsePrefix)}
		for i, plug := range plugs {
			if plug.Type == toRouter && plug.Options[routerPortOption] == port.Name && len(switches[i]) > 0 {
				l.to = r.segment(switches[i][0])
				l.to.routed = append(l.to.routed, l.networks...)
			}
		}
		return l
	}), nil
}

// serves leaves out a router that only passes through the VIP's switch on its
// way out, as many do on a provider network, unless members are behind it.
func (rt router) serves(home *segment, lb model.LoadBalancer) bool {
	facing := func(l leg) bool { return l.to == home && sharesFamily(lb, l.networks) }
	hosting := func(l leg) bool {
		return l.to != home && slices.ContainsFunc(lb.Pools, func(pool model.Pool) bool { return hasMemberOn(pool, l.networks) })
	}
	at := slices.IndexFunc(rt.legs, facing)
	return at >= 0 && (rt.legs[at].inward() || slices.ContainsFunc(rt.legs, hosting))
}

func sharesFamily(lb model.LoadBalancer, networks []netip.Prefix) bool {
	return slices.ContainsFunc(lb.VIP.Addresses(), func(vip netip.Prefix) bool {
		return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Addr().Is4() == vip.Addr().Is4() })
	})
}

func hasMemberOn(pool model.Pool, networks []netip.Prefix) bool {
	return slices.ContainsFunc(pool.Members, func(m model.Member) bool { return subnetOf(m.Address, networks).IsValid() })
}

// subnetOf returns the narrowest of the networks that hold an address, if any does.
func subnetOf(addr netip.Addr, networks []netip.Prefix) (subnet netip.Prefix) {
	for _, network := range networks {
		if network.Contains(addr) && !network.IsSingleIP() && network.Bits() > subnet.Bits() {
			subnet = network.Masked()
		}
	}
	return subnet
}

// switches lists those that the rows are attached to.
func (s surroundings) switches(lb model.LoadBalancer) (attached []ovnrow.Datapath) {
	for _, seg := range s.segments {
		leadsHere := func(l leg) bool { return l.to == seg && l.inward() && sharesFamily(lb, l.networks) }
		if !seg.physical && (seg == s.home || slices.ContainsFunc(s.routers, func(rt router) bool { return slices.ContainsFunc(rt.legs, leadsHere) })) {
			attached = append(attached, seg.datapath())
		}
	}
	return attached
}

func (s *segment) datapath() ovnrow.Datapath { return ovnrow.Datapath{UUID: s.UUID, Name: s.Name} }

// clash fails if the rows would take traffic that is another's. A check's source gives way by itself.
func (s surroundings) clash(scope engine.Scope, lb model.LoadBalancer) error {
	for _, vip := range lb.VIP.Addresses() {
		inUse := func(who string) error {
			return engine.Conflict.Errorf("%s is in use on the switch %s, by %s", vip.Addr(), s.home.Name, who)
		}
		for _, port := range s.home.ports {
			instance, owner := ovnrow.OwnerOf(port.ExternalIDs)
			ours := instance == scope.Instance && owner == scope.Name || slices.Contains(lb.VIP.Ports, port.Name)
			if !ours && !ovnrow.IsShared(port.ExternalIDs) && slices.Contains(port.addresses(), vip.Addr()) {
				return inUse("the port " + port.Name)
			}
		}
		if slices.ContainsFunc(s.home.routed, func(p netip.Prefix) bool { return p.Addr() == vip.Addr() }) {
			return inUse("a router")
		}
		for _, rival := range slices.Concat(s.home.rivals, s.rivals) {
			if rival.Name != lb.ID && rival.takes(vip, lb.Listeners) {
				return inUse("the load balancer " + cmp.Or(rival.Name, rival.UUID))
			}
		}
		for _, seg := range s.segments[1:] {
			subnet := subnetOf(vip.Addr(), seg.routed)
			if subnet.Bits() > subnetOf(vip.Addr(), s.home.routed).Bits() && slices.Contains(s.switches(lb), seg.datapath()) {
				return engine.Conflict.Errorf("%s is in %s, which is on the switch %s and not on %s", vip.Addr(), subnet, seg.Name, s.home.Name)
			}
		}
	}
	return nil
}
