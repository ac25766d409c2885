package local

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

// vipPurpose is that of a VIP's allocation. An amphora's has its id.
const vipPurpose = "vip"

func (s *Site) Reserve(ctx context.Context, caller tenant.Caller, request tenant.VIPRequest) (tenant.VIP, error) {
	home, err := s.homeOf(request)
	if err != nil {
		return tenant.VIP{}, err
	}
	wanted := append([]tenant.Address{{Subnet: home.ID, IP: request.Address}}, request.Additional...)
	subnets := make([]model.Subnet, len(wanted))
	for i, address := range wanted {
		if subnets[i], err = s.subnet(address.Subnet); err == nil {
			err = checkVIP(caller, address.IP, subnets[i], subnets[:i])
		}
		if err != nil {
			return tenant.VIP{}, err
		}
	}

	port := uuid.NewSHA1(uuid.NameSpaceURL, []byte("plumbline:port/"+request.LoadBalancer)).String()
	given := make([]tenant.Address, len(wanted))
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		for i, subnet := range subnets {
			addr, err := allocate(tx, subnet, store.Allocation{Address: wanted[i].IP, LoadBalancer: request.LoadBalancer, Purpose: vipPurpose})
			if err != nil {
				return err
			}
			given[i] = tenant.Address{Subnet: subnet.ID, IP: addr, Port: port}
		}
		return nil
	})
	return tenant.VIP{Network: home.NetworkID, Address: given[0], Additional: given[1:]}, err
}

// homeOf finds the subnet of the first VIP.
func (s *Site) homeOf(request tenant.VIPRequest) (home model.Subnet, err error) {
	switch {
	case request.Port != "":
		err = tenant.ErrInvalid.Errorf("port %q was not found: without Neutron there are no ports, so give vip_subnet_id", request.Port)
	case request.Subnet != "":
		home, err = s.subnet(request.Subnet)
	default:
		home, err = s.subnetOn(request.Network, request.Address)
	}
	switch {
	case err != nil:
	case request.Network != "" && !strings.EqualFold(request.Network, home.NetworkID):
		err = tenant.ErrInvalid.Errorf("subnet %s is not on network %q", home.ID, request.Network)
	case request.Provider == model.ProviderOVN && home.Switch == "":
		err = tenant.ErrInvalid.Errorf("the ovn provider needs a subnet on a logical switch, and %s is on a bridge", home.ID)
	}
	return home, err
}

// subnetOn takes the one that has the address or, as Octavia does, prefers IPv4.
func (s *Site) subnetOn(network string, addr netip.Addr) (model.Subnet, error) {
	subnets := slices.DeleteFunc(slices.Clone(s.intent.Load().Subnets), func(subnet model.Subnet) bool { return !strings.EqualFold(subnet.NetworkID, network) })
	if len(subnets) == 0 {
		return model.Subnet{}, tenant.ErrInvalid.Errorf("network %q was not found", network)
	}
	suits := func(subnet model.Subnet) bool {
		return subnet.CIDR.Contains(addr) || !addr.IsValid() && subnet.CIDR.Addr().Is4()
	}
	return subnets[max(slices.IndexFunc(subnets, suits), 0)], nil
}

func checkVIP(caller tenant.Caller, addr netip.Addr, subnet model.Subnet, earlier []model.Subnet) error {
	switch {
	case len(earlier) > 0 && subnet.NetworkID != earlier[0].NetworkID:
		return tenant.ErrInvalid.Errorf("subnet %s is not on the VIP's network", subnet.ID)
	case slices.ContainsFunc(earlier, func(other model.Subnet) bool { return other.ID == subnet.ID }):
		return tenant.ErrInvalid.Errorf("subnet %s can have only one of a load balancer's VIPs", subnet.ID)
	case !addr.IsValid():
	case !subnet.Admits(addr):
		return tenant.ErrInvalid.Errorf("%s is not an address that a VIP on %s can have", addr, subnet.CIDR)
	case !subnet.Allocates(addr) && !caller.IsAdmin(): // Nobody has told us which of the others are in use.
		return tenant.ErrInvalid.Errorf("%s is outside the subnet's allocation, where only an administrator may put a VIP", addr)
	}
	return nil
}

// allocate takes the allocation's address or, if it has none, the lowest that is free.
func allocate(tx *store.Tx, subnet model.Subnet, a store.Allocation) (netip.Addr, error) {
	others, err := tx.AllocationsIn(subnet.ID)
	if err != nil {
		return netip.Addr{}, err
	}
	taken := map[netip.Addr]bool{}
	for _, other := range others {
		if other.LoadBalancer == a.LoadBalancer && other.Purpose == a.Purpose {
			return other.Address, nil
		}
		taken[other.Address] = true
	}
	if a.Subnet = subnet.ID; taken[a.Address] {
		return netip.Addr{}, tenant.ErrConflict.Errorf("%s is in use on subnet %s", a.Address, subnet.ID)
	}
	for _, r := range subnet.Allocation {
		for addr := r.First; !a.Address.IsValid() && r.Contains(addr); addr = addr.Next() {
			if !taken[addr] {
				a.Address = addr
			}
		}
	}
	if !a.Address.IsValid() {
		return netip.Addr{}, tenant.ErrConflict.Errorf("subnet %s has no free address", subnet.ID)
	}
	return a.Address, tx.Allocate(a)
}
