package route

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
)

const defaultIPv6Metric = 1024

// tables is the routing tables of one namespace.
type tables struct {
	*netlink.Handle
	netns    string
	protocol netlink.RouteProtocol
}

// list has the kernel filter by table and protocol, where not 0, and keeps the
// routes that keep accepts. Only a route with our metric can be at a key.
func (t tables) list(family, table int, protocol netlink.RouteProtocol, keep func(netlink.Route) bool) ([]netlink.Route, error) {
	return t.dump(family, table, protocol, func(r netlink.Route) bool { return r.Priority == metric(family) && keep(r) })
}

// dump is list for routes of any metric.
func (t tables) dump(family, table int, protocol netlink.RouteProtocol, keep func(netlink.Route) bool) ([]netlink.Route, error) {
	mask := netlink.RT_FILTER_TABLE
	if protocol != 0 {
		mask |= netlink.RT_FILTER_PROTOCOL
	}
	routes, err := netns.Dump(func() (routes []netlink.Route, err error) {
		err = t.RouteListFilteredIter(family, &netlink.Route{Table: table, Protocol: protocol}, mask, func(r netlink.Route) bool {
			if r.Tos == 0 && keep(r) {
				routes = append(routes, r)
			}
			return true
		})
		return routes, err
	})
	if err != nil && !errors.Is(err, unix.ENOENT) { // A table comes with its first route.
		return nil, fmt.Errorf("list routes: %w", err)
	}
	return routes, nil
}

// at lists the routes at r's key, of one protocol or with 0 of any.
func (t tables) at(r Route, protocol netlink.RouteProtocol) ([]netlink.Route, error) {
	return t.list(r.family(), r.table(), protocol, func(k netlink.Route) bool { return destination(k) == r.To.Masked() })
}

func (t tables) remove(routes []netlink.Route) error {
	for _, k := range routes {
		// The kernel matches the protocol. Without a gateway it would take the
		// other hops of an IPv6 route too.
		k = firstHop(k)
		err := t.RouteDel(&netlink.Route{
			Dst: k.Dst, Table: k.Table, Priority: k.Priority, Protocol: k.Protocol, Scope: k.Scope, Gw: k.Gw, LinkIndex: k.LinkIndex,
		})
		if err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return nil
}

func (t tables) decode(k netlink.Route) (Route, error) {
	k = firstHop(k)
	r := Route{
		Netns: t.netns, Table: k.Table, To: destination(k), Via: address(k.Gw), Source: address(k.Src),
		MTU: k.MTU, mtuUnlocked: k.MTU != 0 && !k.MTULock, Throw: k.Type == unix.RTN_THROW,
	}
	if via, ok := k.Via.(*netlink.Via); ok {
		r.Via = address(via.Addr)
	}
	if k.Type != unix.RTN_UNICAST || k.LinkIndex == 0 {
		return r, nil
	}
	link, err := t.LinkByIndex(k.LinkIndex)
	if err == nil {
		r.Link = link.Attrs().Name
	} else if isMissing(err) {
		err = nil
	}
	return r, err
}

func (t tables) encode(r Route) (*netlink.Route, error) {
	to := r.To.Masked()
	k := &netlink.Route{
		Dst:   &net.IPNet{IP: to.Addr().AsSlice(), Mask: net.CIDRMask(to.Bits(), to.Addr().BitLen())},
		Table: r.table(), Priority: metric(r.family()), Protocol: t.protocol,
		Src: r.Source.AsSlice(), MTU: r.MTU, MTULock: r.MTU != 0,
	}
	switch {
	case r.Throw:
		k.Type = unix.RTN_THROW
	case !r.Via.IsValid():
		k.Scope = netlink.SCOPE_LINK
	case r.Via.Is6() && to.Addr().Is4():
		k.Via = &netlink.Via{AddrFamily: unix.AF_INET6, Addr: r.Via.AsSlice()}
	default:
		k.Gw = r.Via.AsSlice()
	}
	if r.Link == "" {
		return k, nil
	}
	link, err := t.LinkByName(r.Link)
	if isMissing(err) {
		return nil, engine.Waiting.Errorf("there is no link %s", r.Link)
	} else if err != nil {
		return nil, err
	}
	k.LinkIndex = link.Attrs().Index
	return k, nil
}

// firstHop leaves out the next hops that others appended to an IPv6 route. The
// kernel lists them as part of ours.
func firstHop(k netlink.Route) netlink.Route {
	if len(k.MultiPath) > 0 {
		k.Gw, k.LinkIndex, k.MultiPath = k.MultiPath[0].Gw, k.MultiPath[0].LinkIndex, nil
	}
	return k
}

func isMissing(err error) bool {
	_, missing := errors.AsType[netlink.LinkNotFoundError](err)
	return missing
}

func (r Route) table() int { return cmp.Or(r.Table, unix.RT_TABLE_MAIN) }

func (r Route) family() int {
	if r.To.Addr().Is4() {
		return unix.AF_INET
	}
	return unix.AF_INET6
}

func metric(family int) int {
	if family == unix.AF_INET6 {
		return defaultIPv6Metric
	}
	return 0
}

func destination(k netlink.Route) netip.Prefix {
	to := address(k.Dst.IP)
	if k.Family == unix.AF_INET {
		to = to.Unmap() // The library spells the default route's address in 16 bytes.
	}
	bits, _ := k.Dst.Mask.Size()
	return netip.PrefixFrom(to, bits)
}

func address(ip net.IP) netip.Addr {
	a, _ := netip.AddrFromSlice(ip)
	return a
}
