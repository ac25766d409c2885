package cloud

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

// The names of an amphora's ports go on with its id.
const basePortPrefix, memberPortPrefix = "octavia-lb-vrrp-", "octavia-lb-member-"

// plugging is one call of Plug.
type plugging struct {
	*holdings
	tenant.Needs
	ours    string            // the project of all but the VIP's ports
	subnets map[string]subnet // those of the VIPs and the members
	mtus    map[string]int    // by network
}

// Plug fences former amphorae last, by deleting their ports, so that one which still works goes on
// if its successor can get none. To unbind them would not do: a chassis claims a port without a
// host as soon as it has the interface, and stays a parent of the VIP's.
func (n *networks) Plug(ctx context.Context, needs tenant.Needs) (plugs tenant.Plugs, err error) {
	p := &plugging{Needs: needs}
	if p.ours, err = n.ownProject(ctx, needs.Project); err != nil {
		return plugs, err
	} else if p.holdings, err = n.holdingsOf(ctx, needs.LoadBalancer.ID); err != nil {
		return plugs, err
	} else if p.VIP, err = p.keepVIP(ctx, needs); err != nil {
		return plugs, err
	} else if err = p.readSubnets(ctx); err != nil {
		return plugs, err
	}
	vips := lists.Map(p.VIP.Addresses(), func(a tenant.Address) netip.Prefix { return p.subnets[a.Subnet].prefix(a.IP) })
	plugs.VIP = model.VIP{Address: vips[0], Additional: vips[1:], Contested: len(needs.Lingering) > 0}
	if needs.LoadBalancer.Provider == model.ProviderOVN {
		plugs.VIP.Switch = model.NeutronSwitchName(p.VIP.Network)
		plugs.VIP.Ports = lists.Map(p.VIP.Addresses(), func(a tenant.Address) string { return a.Port })
		plugs.MonitorSources, err = n.shareSources(ctx, needs.LoadBalancer.ID, p.ours, p.monitoredSubnets())
	} else if plugs.Amphorae, err = p.amphorae(ctx); isFull(err) && slices.ContainsFunc(p.ports, p.isFormer) {
		if err := p.fence(ctx); err != nil {
			return tenant.Plugs{}, err
		}
		return n.Plug(ctx, needs)
	}
	if err != nil {
		return tenant.Plugs{}, err
	}
	return plugs, p.prune(ctx)
}

func (n *networks) Release(ctx context.Context, loadBalancer string, _ ...string) error {
	held, err := n.holdingsOf(ctx, loadBalancer)
	if err != nil {
		return err
	} else if err := held.prune(ctx); err != nil {
		return err
	} else if _, err := n.shareSources(ctx, loadBalancer, "", nil); err != nil {
		return err
	}
	return n.removeGroups(ctx, loadBalancer)
}

func isFull(err error) bool {
	return errors.Is(err, tenant.ErrConflict) || errors.Is(err, tenant.ErrOverQuota)
}

// isFormer reports whether a port is that of an amphora which has been replaced.
func (p *plugging) isFormer(held port) bool {
	current := func(a model.Amphora) bool {
		return held.Name == basePortPrefix+a.ID || strings.HasPrefix(held.Name, memberPortPrefix+a.ID+"-")
	}
	// A tenant can give a VIP's port any name.
	ofAmphora := held.Project == p.ours && (strings.HasPrefix(held.Name, basePortPrefix) || strings.HasPrefix(held.Name, memberPortPrefix))
	return ofAmphora && !slices.ContainsFunc(p.LoadBalancer.Amphorae, current)
}

// fence deletes the ports of former amphorae, to make room for their successors'.
func (p *plugging) fence(ctx context.Context) error {
	for _, held := range p.ports {
		if !p.isFormer(held) {
			continue
		} else if err := p.remove(ctx, "ports", held.ID); err != nil {
			return err
		}
	}
	return nil
}

// readSubnets passes over a member's subnet that has been deleted, since the member has gone with it.
func (p *plugging) readSubnets(ctx context.Context) error {
	ofVIPs := lists.Map(p.VIP.Addresses(), func(a tenant.Address) string { return a.Subnet })
	ids := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(ofVIPs, maps.Values(p.MemberSubnets)))))
	subnets, err := list[subnet](ctx, p.networks, "subnets", url.Values{"id": ids})
	if err != nil {
		return err
	}
	p.subnets = map[string]subnet{}
	for _, s := range subnets {
		p.subnets[s.ID] = s
	}
	for _, a := range p.VIP.Addresses() {
		if p.subnets[a.Subnet].ID == "" { // Its port has just been seen, and would keep it.
			return tenant.ErrUnavailable.Errorf("Neutron does not list the subnet %s", a.Subnet)
		}
	}
	return nil
}

// subnetsOf lists, by id, those that the members of some pools are on. A member
// that names none is on a VIP's, or else behind a router.
func (p *plugging) subnetsOf(wanted func(model.Pool) bool) []subnet {
	found := map[string]subnet{}
	for _, pool := range p.LoadBalancer.Pools {
		for _, m := range pool.Members {
			id := p.MemberSubnets[m.ID]
			if beside, ok := find(p.VIP.Addresses(), func(a tenant.Address) bool { return p.subnets[a.Subnet].CIDR.Contains(m.Address) }); ok && id == "" {
				id = beside.Subnet
			}
			if s, exists := p.subnets[id]; exists && wanted(pool) {
				found[id] = s
			}
		}
	}
	return lists.Map(slices.Sorted(maps.Keys(found)), func(id string) subnet { return found[id] })
}

func (p *plugging) monitoredSubnets() []subnet { return p.subnetsOf(model.Pool.Monitored) }

// memberSubnets are those that need a port. A standby has no VIP, so only the base address's will do without.
func (p *plugging) memberSubnets() ([]subnet, error) {
	home := p.subnets[p.VIP.Address.Subnet]
	needed := slices.DeleteFunc(p.subnetsOf(func(model.Pool) bool { return true }), func(s subnet) bool {
		hasVIP := slices.ContainsFunc(p.VIP.Additional, func(a tenant.Address) bool { return a.Subnet == s.ID })
		return s.ID == home.ID || hasVIP && len(p.LoadBalancer.Amphorae) == 1
	})
	all := append(lists.Map(p.VIP.Addresses(), func(a tenant.Address) subnet { return p.subnets[a.Subnet] }), needed...)
	for _, s := range needed {
		if other, clash := find(all, func(other subnet) bool { return other.ID != s.ID && other.CIDR.Overlaps(s.CIDR) }); clash {
			return nil, tenant.ErrInvalid.Errorf("the subnets %s and %s overlap, so an amphora cannot be on both", s.ID, other.ID)
		}
	}
	return needed, nil
}

func (p *plugging) amphorae(ctx context.Context) ([]model.Amphora, error) {
	further, err := p.memberSubnets()
	if err != nil {
		return nil, err
	}
	nets, err := list[network](ctx, p.networks, "networks", url.Values{
		"id": append(lists.Map(further, func(s subnet) string { return s.Network }), p.VIP.Network), "fields": {"id", "mtu"},
	})
	if err != nil {
		return nil, err
	}
	p.mtus = map[string]int{}
	for _, net := range nets {
		p.mtus[net.ID] = net.MTU
	}
	group, err := p.ensureGroup(ctx, p.LoadBalancer, p.ours, p.VIP)
	if err != nil {
		return nil, err
	}
	amphorae := slices.Clone(p.LoadBalancer.Amphorae)
	for i, a := range amphorae {
		if amphorae[i], err = p.amphora(ctx, a, group, further); err != nil {
			return nil, err
		}
	}
	return amphorae, nil
}

func (p *plugging) amphora(ctx context.Context, a model.Amphora, group string, further []subnet) (_ model.Amphora, err error) {
	home := lists.Map(p.VIP.Addresses(), func(vip tenant.Address) subnet { return p.subnets[vip.Subnet] })
	pairs := lists.Map(p.VIP.Addresses(), func(vip tenant.Address) addressPair { return addressPair{vip.IP.String()} })
	if a.Port, err = p.bind(ctx, basePortPrefix+a.ID, a.Host, home[0], group, pairs); err != nil {
		return a, err
	}
	a.Port.Name, a.MemberPorts = "vip", nil
	// A port for each subnet, so that one can go without a change to the others.
	for _, s := range further {
		member, err := p.bind(ctx, memberPortPrefix+a.ID+"-"+s.ID, a.Host, s, group, []addressPair{})
		if err != nil {
			return a, err
		}
		member.Name = "m-" + s.ID[:8] + s.ID[len(s.ID)-4:]
		a.MemberPorts = append(a.MemberPorts, member)
	}
	a.Port.Gateways, a.Routes = routing(home, further)
	return a, nil
}

// bind gives an amphora a port on a subnet, bound to its host.
func (p *plugging) bind(ctx context.Context, name, host string, s subnet, group string, pairs []addressPair) (model.Port, error) {
	made, err := p.ensure(ctx, port{
		object: object{Name: name, Project: p.ours}, Network: s.Network, Secured: true,
		wiring: wiring{
			Up: true, Owner: portOwner, Device: deviceOf(p.LoadBalancer.ID), Host: host,
			FixedIPs: []fixedIP{{Subnet: s.ID}}, Pairs: pairs, Groups: []string{group},
		},
	})
	if err != nil {
		return model.Port{}, err
	} else if !made.isBound() {
		return model.Port{}, tenant.HostError{
			Host: host, Err: fmt.Errorf("Neutron cannot bind the port %s to the host %q: it knows no live OVN chassis of that name on that network", made.ID, host), //nolint:staticcheck // It is a name.
		}
	}
	mac, err := net.ParseMAC(made.MAC)
	if err != nil {
		return model.Port{}, tenant.ErrUnavailable.Errorf("the port %s: %w", made.ID, err)
	}
	return model.Port{OVNPort: made.ID, MAC: mac, MTU: p.mtus[s.Network], Addresses: []netip.Prefix{s.prefix(made.addressOn(s.ID))}}, nil
}

// routing takes the default routes from the VIPs' subnets, and host routes from
// all. Of two for one destination the first wins.
func routing(home, further []subnet) (gateways []netip.Addr, routes []model.Route) {
	all := slices.Concat(home, further)
	taken := lists.Map(all, func(s subnet) netip.Prefix { return s.CIDR })
	add := func(s subnet, to netip.Prefix, via netip.Addr, isHome bool) {
		reachable := s.CIDR.Contains(via) || to.Bits() == 0 && via.Is6() && via.IsLinkLocalUnicast()
		if !reachable || to.Addr().Is4() != via.Is4() || to.Addr().IsLinkLocalUnicast() || slices.Contains(taken, to) {
			return
		}
		if to.Bits() > 0 {
			taken, routes = append(taken, to), append(routes, model.Route{To: to, Via: via})
		} else if isHome {
			taken, gateways = append(taken, to), append(gateways, via)
		}
	}
	for i, s := range all {
		for _, route := range s.Routes {
			add(s, route.Destination.Masked(), route.Nexthop, i < len(home))
		}
		add(s, netip.PrefixFrom(s.CIDR.Addr(), 0).Masked(), s.Gateway, i < len(home))
	}
	return gateways, routes
}
