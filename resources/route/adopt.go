package route

import (
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/resources/internal/stock"
)

// The stock agent's routes to the local prefixes have this metric and next hop.
const (
	stockMetric   = 100
	transitRouter = "169.254.0.1"
)

// isStock knows the two sorts of route that the stock agent makes.
func isStock(k netlink.Route) bool {
	if k.Protocol != unix.RTPROT_STATIC || k.Type != unix.RTN_UNICAST || k.Gw == nil {
		return false
	}
	return k.Priority == metric(k.Family) && destination(k).Bits() == 0 ||
		k.Priority == stockMetric && address(k.Gw) == netip.MustParseAddr(transitRouter)
}

// inherited lists the stock agent's routes.
func (t tables) inherited() (all []Route, err error) {
	if stock.Router(t.netns) == "" {
		return nil, nil
	}
	for _, family := range []int{unix.AF_INET, unix.AF_INET6} {
		listed, err := t.dump(family, unix.RT_TABLE_MAIN, unix.RTPROT_STATIC, isStock)
		if err != nil {
			return nil, err
		}
		for _, k := range listed {
			r, err := t.decode(k)
			if err != nil {
				return nil, err
			}
			if r.adoptable = stock.IsPort(t.netns, r.Link); r.adoptable {
				all = append(all, r)
			}
		}
	}
	return all, nil
}

func (t tables) removeInherited(at Route) error {
	routes, err := t.dump(at.family(), at.table(), unix.RTPROT_STATIC, func(k netlink.Route) bool {
		return destination(k) == at.To.Masked() && isStock(k)
	})
	if err != nil {
		return err
	}
	return t.remove(routes)
}
