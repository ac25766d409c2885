package local

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia/store"
	"github.com/plumbline/plumbline/state/octavia/tenant"
)

// seat is an amphora's place on a subnet, which takes an address.
type seat struct{ amphora, subnet string }

// Plug gives each amphora a port on the VIP's network, with a base address if it
// is one of a pair, and a port on each other subnet that a member names.
func (s *Site) Plug(ctx context.Context, needs tenant.Needs) (plugs tenant.Plugs, err error) {
	var homes, others []model.Subnet
	var vips []netip.Prefix
	for _, vip := range needs.VIP.Addresses() {
		subnet, err := s.subnet(vip.Subnet)
		if err != nil {
			return plugs, err
		} else if !subnet.Admits(vip.IP) {
			return plugs, tenant.ErrInvalid.Errorf("subnet %s no longer has room for the VIP %s", subnet.Name, vip.IP)
		}
		homes, vips = append(homes, subnet), append(vips, subnet.Prefix(vip.IP))
	}
	lb := needs.LoadBalancer
	if plugs.VIP = (model.VIP{Address: vips[0], Additional: vips[1:]}); len(lb.Amphorae) == 0 {
		plugs.VIP.Switch = homes[0].Switch
		return plugs, nil
	}
	for _, id := range slices.Sorted(maps.Values(needs.MemberSubnets)) {
		subnet, err := s.subnet(id)
		if err != nil {
			return plugs, err
		} else if !slices.ContainsFunc(slices.Concat(homes, others), func(known model.Subnet) bool { return known.ID == subnet.ID }) {
			others = append(others, subnet)
		}
	}

	seated := others
	if lb.Topology == model.ActiveStandby {
		seated = append([]model.Subnet{homes[0]}, others...)
	}
	addresses, err := s.seat(ctx, lb, seated)
	if err != nil {
		return plugs, err
	}
	for _, amphora := range lb.Amphorae {
		plugs.Amphorae = append(plugs.Amphorae, wire(amphora, homes, others, addresses))
	}
	return plugs, nil
}

func wire(a model.Amphora, homes, others []model.Subnet, addresses map[seat]netip.Addr) model.Amphora {
	port := func(name string, subnet model.Subnet) model.Port {
		p := model.Port{Name: name, Bridge: subnet.Bridge, Switch: subnet.Switch, MTU: subnet.MTU}
		if addr, has := addresses[seat{a.ID, subnet.ID}]; has {
			p.Addresses = []netip.Prefix{subnet.Prefix(addr)}
		}
		if p.Switch != "" {
			p.OVNPort = a.Netns() + "-" + name
			p.MAC = model.StableMAC(p.OVNPort, nil)
		}
		return p
	}
	a.Port = port("vip", homes[0])
	for _, subnet := range homes {
		sameFamily := func(via netip.Addr) bool { return via.Is4() == subnet.Gateway.Is4() }
		if subnet.Gateway.IsValid() && !slices.ContainsFunc(a.Port.Gateways, sameFamily) {
			a.Port.Gateways = append(a.Port.Gateways, subnet.Gateway)
		}
	}
	for _, subnet := range others {
		a.MemberPorts = append(a.MemberPorts, port(fmt.Sprintf("member%.4x", sha256.Sum256([]byte(subnet.ID))), subnet))
	}
	all := slices.Concat(homes, others)
	for _, subnet := range all {
		for _, route := range subnet.Routes {
			attached := slices.ContainsFunc(all, func(other model.Subnet) bool { return other.CIDR == route.To })
			if !attached && !slices.ContainsFunc(a.Routes, func(r model.Route) bool { return r.To == route.To }) {
				a.Routes = append(a.Routes, route)
			}
		}
	}
	return a
}

// seat gives each amphora an address on each of the subnets, and takes back its others.
func (s *Site) seat(ctx context.Context, lb model.LoadBalancer, subnets []model.Subnet) (addresses map[seat]netip.Addr, err error) {
	var surplus []store.Allocation
	read := func(tx *store.Tx) error {
		held, err := tx.AllocationsOf(lb.ID)
		addresses, surplus = map[seat]netip.Addr{}, nil
		for _, a := range held {
			switch {
			case a.Purpose == vipPurpose:
			case slices.ContainsFunc(subnets, func(subnet model.Subnet) bool { return subnet.ID == a.Subnet && subnet.Admits(a.Address) }):
				addresses[seat{a.Purpose, a.Subnet}] = a.Address
			default:
				surplus = append(surplus, a)
			}
		}
		return err
	}
	if err := s.store.View(ctx, read); err != nil || len(surplus) == 0 && len(addresses) == len(lb.Amphorae)*len(subnets) {
		return addresses, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		err := read(tx)
		for _, a := range surplus {
			if err == nil {
				err = tx.Free(a)
			}
		}
		for _, amphora := range lb.Amphorae {
			for _, subnet := range subnets {
				if err == nil {
					addresses[seat{amphora.ID, subnet.ID}], err = allocate(tx, subnet, store.Allocation{LoadBalancer: lb.ID, Purpose: amphora.ID})
				}
			}
		}
		return err
	})
	return addresses, err
}
