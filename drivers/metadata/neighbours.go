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

	"github.com/plumbline/plumbline/drivers/metadata/proxy"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

func neighboursAt(h *netlink.Handle, site proxy.Site) ([]netlink.Neigh, error) {
	return netns.Dump(func() ([]netlink.Neigh, error) { return h.NeighList(site.Place.Index, netlink.FAMILY_ALL) })
}

func guestAt(site proxy.Site, n netlink.Neigh) (model.Guest, bool) {
	i := slices.IndexFunc(site.Guests, func(g model.Guest) bool { return slices.Contains(g.Addresses, addressOf(n)) })
	if i < 0 {
		return model.Guest{}, false
	}
	return site.Guests[i], true
}

func addressOf(n netlink.Neigh) netip.Addr {
	address, _ := netip.AddrFromSlice(n.IP)
	return address.Unmap()
}

// pinning says how the neighbours differ from one permanent entry for each
// link-local address of a guest. OVN does not answer for those, so the kernel
// would believe whoever claims one, and send it that guest's data.
func pinning(site proxy.Site, neighbours []netlink.Neigh) (missing map[netip.Addr]net.HardwareAddr, surplus []netlink.Neigh) {
	missing = map[netip.Addr]net.HardwareAddr{}
	for _, g := range site.Guests {
		for _, address := range g.LinkLocals() {
			if site.IPv6 {
				missing[address] = g.MAC
			}
		}
	}
	for _, n := range neighbours {
		switch mac, wanted := missing[addressOf(n)]; {
		case n.Family != unix.AF_INET6 || n.State&unix.NUD_PERMANENT == 0:
		case !wanted:
			surplus = append(surplus, n)
		case bytes.Equal(mac, n.HardwareAddr):
			delete(missing, addressOf(n))
		}
	}
	return missing, surplus
}

// misled lists the addresses whose pins are lost, as they are when the link goes down or gets another MAC.
func misled(site proxy.Site) (addresses []netip.Addr, err error) {
	if !site.IPv6 {
		return nil, nil
	}
	err = netns.Netlink(site.Netns, func(h *netlink.Handle) error {
		neighbours, err := neighboursAt(h, site)
		missing, _ := pinning(site, neighbours)
		addresses = slices.SortedFunc(maps.Keys(missing), netip.Addr.Compare)
		return err
	})
	return addresses, err
}

// tendNeighbours pins the guests. It also drops what the kernel remembers of an
// address's last owner, to whose MAC it would go on answering for up to a minute.
func tendNeighbours(site proxy.Site) error {
	return netns.Netlink(site.Netns, func(h *netlink.Handle) error {
		neighbours, err := neighboursAt(h, site)
		if err != nil {
			return err
		}
		missing, surplus := pinning(site, neighbours)
		for _, n := range neighbours {
			if g, known := guestAt(site, n); known && n.Family == unix.AF_INET && n.HardwareAddr != nil && !bytes.Equal(g.MAC, n.HardwareAddr) {
				surplus = append(surplus, n)
			}
		}
		for _, n := range surplus {
			if err := h.NeighDel(&n); err != nil && !errors.Is(err, unix.ENOENT) {
				return err
			}
		}
		for address, mac := range missing {
			pin := netlink.Neigh{LinkIndex: site.Place.Index, Family: unix.AF_INET6, IP: address.AsSlice(), HardwareAddr: mac, State: unix.NUD_PERMANENT}
			if err := h.NeighSet(&pin); err != nil {
				return err
			}
		}
		return nil
	})
}
