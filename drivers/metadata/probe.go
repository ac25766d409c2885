package metadata

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// Probe fails until OVN carries a served network's traffic. ovn-controller does
// not say when it has installed a localport, but from then on it answers for the
// IPv4 addresses of the guests, whether or not they run. So each call asks for
// those, and a network that has none passes.
func Probe(ctx context.Context, instance, network string) error {
	site, err := proxyOf(instance).Describe(ctx, network)
	if err != nil {
		return err
	} else if site == nil {
		return errNotListening
	}
	var asked []netlink.Neigh
	for _, g := range site.Guests {
		if i := slices.IndexFunc(g.Addresses, netip.Addr.Is4); i >= 0 && !g.AnyMAC {
			asked = append(asked, netlink.Neigh{LinkIndex: site.Place.Index, Family: unix.AF_INET, IP: g.Addresses[i].AsSlice(), Flags: unix.NTF_USE})
		}
	}
	return netns.Netlink(site.Netns, func(h *netlink.Handle) error {
		neighbours, err := neighboursAt(h, *site)
		answered := func(n netlink.Neigh) bool {
			_, known := guestAt(*site, n)
			return known && n.Family == unix.AF_INET && n.HardwareAddr != nil
		}
		if err != nil || len(asked) == 0 || slices.ContainsFunc(neighbours, answered) {
			return err
		}
		for _, n := range asked {
			_ = h.NeighDel(&n) // The kernel would wait a second before it asks again.
			if err := h.NeighSet(&n); err != nil {
				return err
			}
		}
		return errors.New("OVN has not installed its port yet")
	})
}
