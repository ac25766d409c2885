package local

import (
	"context"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

// seat is an amphora's place on a subnet, which takes an address.
type seat struct{ amphora, subnet string }

// seat gives each amphora an address on each of the subnets. It also returns
// the addresses that the load balancer has beyond these and its VIPs.
func (s *Site) seat(ctx context.Context, lb model.LoadBalancer, subnets []model.Subnet) (addresses map[seat]netip.Addr, surplus []store.Allocation, err error) {
	var misfits []store.Allocation // Their subnet has been edited.
	read := func(tx *store.Tx) error {
		held, err := tx.AllocationsOf(lb.ID)
		addresses, surplus, misfits = map[seat]netip.Addr{}, nil, nil
		for _, a := range held {
			at := slices.IndexFunc(subnets, func(subnet model.Subnet) bool { return subnet.ID == a.Subnet })
			switch {
			case a.Purpose == vipPurpose:
			case at < 0 || !slices.ContainsFunc(lb.Amphorae, func(amphora model.Amphora) bool { return amphora.ID == a.Purpose }):
				surplus = append(surplus, a)
			case subnets[at].Admits(a.Address):
				addresses[seat{a.Purpose, a.Subnet}] = a.Address
			default:
				misfits = append(misfits, a)
			}
		}
		return err
	}
	if err := s.store.View(ctx, read); err != nil || len(addresses) == len(lb.Amphorae)*len(subnets) {
		return addresses, surplus, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		err := read(tx)
		for _, a := range misfits {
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
	return addresses, surplus, err
}

// free gives addresses back, but for those of lingering amphorae: a peer must not
// take one for its successor. Their VIP stays too, unless OVN has cut them off.
func (s *Site) free(ctx context.Context, allocations []store.Allocation, lingering []string) error {
	allocations = slices.DeleteFunc(allocations, func(a store.Allocation) bool {
		subnet, _ := s.subnet(a.Subnet) // One that has left the file may have been on a bridge.
		return slices.Contains(lingering, a.Purpose) || a.Purpose == vipPurpose && len(lingering) > 0 && subnet.Switch == ""
	})
	if len(allocations) == 0 {
		return nil
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		// Another call may have freed one, and it may be another load balancer's by now.
		held, err := tx.AllocationsOf(allocations[0].LoadBalancer)
		for _, a := range held {
			if err == nil && slices.Contains(allocations, a) {
				err = tx.Free(a)
			}
		}
		return err
	})
}
