package metadataport

import (
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// addresses chooses those of our port on plain OVN. Every host comes to the same.
func (v *view) addresses() (chosen []netip.Prefix, obstacles []error) {
	given := v.policy.Setting.Addresses
	for _, subnet := range v.Subnets {
		if slices.ContainsFunc(chosen, func(p netip.Prefix) bool { return subnet.Prefix.Contains(p.Addr()) }) {
			continue
		}
		var address netip.Addr
		var err error
		if i := slices.IndexFunc(given, subnet.Prefix.Contains); i >= 0 {
			address, err = given[i], v.checkGiven(given[i], subnet.Prefix)
		} else if subnet.DHCP {
			address, err = v.choose(subnet.Prefix)
		}
		if err != nil {
			obstacles, address = append(obstacles, err), v.present(subnet.Prefix)
		}
		if address.IsValid() {
			chosen = append(chosen, netip.PrefixFrom(address, subnet.Prefix.Bits()))
		}
	}
	for _, address := range given {
		i := slices.IndexFunc(v.Subnets, func(s model.NetworkSubnet) bool { return s.Prefix.Contains(address) })
		if i >= 0 && given[slices.IndexFunc(given, v.Subnets[i].Prefix.Contains)] != address {
			obstacles = append(obstacles, engine.Invalid.Errorf("%s is a second address in %s", address, v.Subnets[i].Prefix))
		} else if i < 0 && v.Guests {
			obstacles = append(obstacles, engine.Waiting.Errorf("%s lies in no subnet of the switch's DHCP options or other_config", address))
		}
	}
	return chosen, obstacles
}

func (v *view) checkGiven(address netip.Addr, prefix netip.Prefix) error {
	if slices.Contains(v.Taken, model.AddressRange{First: address, Last: address}) {
		return engine.Conflict.Errorf("%s is in use on the switch", address)
	} else if address == prefix.Addr() || address == model.RangeOf(prefix).Last {
		return engine.Invalid.Errorf("%s is not a host's address in %s", address, prefix)
	}
	return nil
}

// present is the address that the port has, unless a guest has been given it since.
func (v *view) present(prefix netip.Prefix) netip.Addr {
	if v.Keeper == nil || v.checkGiven(v.Keeper.AddressIn(prefix), prefix) != nil {
		return netip.Addr{}
	}
	return v.Keeper.AddressIn(prefix)
}

func (v *view) choose(prefix netip.Prefix) (netip.Addr, error) {
	if have := v.present(prefix); have.IsValid() {
		return have, nil
	} else if v.Physical {
		return netip.Addr{}, engine.Waiting.Errorf("the switch has hosts that OVN does not know, so no address of %s is known to be free: give one in metadata.networks", prefix)
	}
	taken := slices.Concat(v.Taken, v.Reserved)
	for _, row := range v.DHCP {
		taken = append(taken, model.AddressRange{First: row.Server, Last: row.Server})
	}
	// From the top, since OVN and most people count from the bottom.
	slices.SortFunc(taken, func(a, b model.AddressRange) int { return b.Last.Compare(a.Last) })
	free := model.RangeOf(prefix).Last.Prev()
	for _, r := range taken {
		if r.Contains(free) {
			free = r.First.Prev()
		}
	}
	if free.Compare(prefix.Addr()) <= 0 {
		return netip.Addr{}, engine.Waiting.Errorf("%s has no free address", prefix)
	}
	return free, nil
}
