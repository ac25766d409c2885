package metadata

import (
	"bytes"
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/drivers/metadata/internal/proxy"
	"github.com/plumbline/plumbline/internal/netns"
)

// pins is the MAC of each address that a guest may ask from. They are permanent
// neighbours, or the kernel would believe whoever claims an address, and send it
// that guest's data. One that several ports have gets no data, and no pin.
func pins(site proxy.Site) map[netip.Addr]net.HardwareAddr {
	all, claims := map[netip.Addr]net.HardwareAddr{}, map[netip.Addr]int{}
	for _, g := range site.Guests {
		for _, address := range g.Sources() {
			all[address] = g.MAC
			claims[address]++
		}
	}
	maps.DeleteFunc(all, func(address netip.Addr, _ net.HardwareAddr) bool {
		return claims[address] > 1 || address.Is6() && !site.IPv6
	})
	return all
}

// comparePins returns those that the kernel lacks, and those that it has beyond them.
func comparePins(h *netlink.Handle, site proxy.Site) (missing map[netip.Addr]net.HardwareAddr, surplus []netlink.Neigh, err error) {
	neighbours, err := netns.Dump(func() ([]netlink.Neigh, error) { return h.NeighList(site.Place.Index, netlink.FAMILY_ALL) })
	missing = pins(site)
	for _, n := range neighbours {
		address, _ := netip.AddrFromSlice(n.IP)
		switch mac, wanted := missing[address.Unmap()]; {
		case n.State&unix.NUD_PERMANENT == 0:
		case !wanted:
			surplus = append(surplus, n)
		case bytes.Equal(mac, n.HardwareAddr):
			delete(missing, address.Unmap())
		}
	}
	return missing, surplus, err
}

// unpinned lists the addresses whose pins are lost, as they are when the link goes down or gets another MAC.
func unpinned(site proxy.Site) (addresses []netip.Addr, err error) {
	err = netns.Netlink(site.Netns, func(h *netlink.Handle) error {
		missing, _, err := comparePins(h, site)
		addresses = slices.SortedFunc(maps.Keys(missing), netip.Addr.Compare)
		return err
	})
	return addresses, err
}

func pin(site proxy.Site) error {
	return netns.Netlink(site.Netns, func(h *netlink.Handle) error {
		missing, surplus, err := comparePins(h, site)
		if err != nil {
			return err
		}
		for _, n := range surplus {
			if err := h.NeighDel(&n); err != nil && !errors.Is(err, unix.ENOENT) {
				return err
			}
		}
		for address, mac := range missing {
			if err := h.NeighSet(&netlink.Neigh{LinkIndex: site.Place.Index, IP: address.AsSlice(), HardwareAddr: mac, State: unix.NUD_PERMANENT}); err != nil {
				return err
			}
		}
		return nil
	})
}
