package local

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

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
	if plugs.VIP = (model.VIP{Address: vips[0], Additional: vips[1:], Contested: len(needs.Lingering) > 0}); len(lb.Amphorae) == 0 {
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
	addresses, surplus, err := s.seat(ctx, lb, seated)
	if err != nil {
		return plugs, err
	}
	var logical []logicalPort
	for _, amphora := range lb.Amphorae {
		port := func(name string, subnet model.Subnet, vips ...netip.Prefix) model.Port {
			p := model.Port{Name: name, Bridge: subnet.Bridge, MTU: subnet.MTU}
			if addr, has := addresses[seat{amphora.ID, subnet.ID}]; has {
				p.Addresses = []netip.Prefix{subnet.Prefix(addr)}
			}
			if subnet.Switch != "" {
				logical = append(logical, attach(&p, amphora, subnet.Switch, vips))
			}
			return p
		}
		if lb.Topology == model.Single {
			amphora.Port = port("vip", homes[0], vips...)
		} else { // A pair's VIPs move, so OVN finds them by ARP.
			amphora.Port = port("vip", homes[0])
		}
		for _, subnet := range others {
			amphora.MemberPorts = append(amphora.MemberPorts, port(fmt.Sprintf("member%.4x", sha256.Sum256([]byte(subnet.ID))), subnet))
		}
		plugs.Amphorae = append(plugs.Amphorae, routed(amphora, homes, others))
	}
	if len(logical) > 0 || slices.ContainsFunc(surplus, s.mayBeLogical) {
		if err := s.keepLogicalPorts(ctx, lb.ID, logical); err != nil {
			return plugs, err
		}
	}
	return plugs, s.free(ctx, surplus, needs.Lingering)
}

// Release cuts the amphorae off OVN before it frees any address.
func (s *Site) Release(ctx context.Context, loadBalancer string, lingering ...string) error {
	var held []store.Allocation
	err := s.store.View(ctx, func(tx *store.Tx) (err error) {
		held, err = tx.AllocationsOf(loadBalancer)
		return err
	})
	if err == nil && slices.ContainsFunc(held, s.mayBeLogical) {
		err = s.keepLogicalPorts(ctx, loadBalancer, nil)
	}
	if err != nil {
		return err
	}
	return s.free(ctx, held, lingering)
}

func routed(a model.Amphora, homes, others []model.Subnet) model.Amphora {
	for _, subnet := range homes {
		sameFamily := func(via netip.Addr) bool { return via.Is4() == subnet.Gateway.Is4() }
		if subnet.Gateway.IsValid() && !slices.ContainsFunc(a.Port.Gateways, sameFamily) {
			a.Port.Gateways = append(a.Port.Gateways, subnet.Gateway)
		}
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
