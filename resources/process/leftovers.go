package process

import (
	"context"
	"errors"
	"fmt"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/stock"
	"github.com/plumbline/plumbline/resources/iptables"
	"github.com/plumbline/plumbline/resources/namespace"
)

// stockTable is the routing table of a charon with the default settings, and
// the priority of its rule.
const stockTable = 220

// sweepPredecessor removes what the stock agent's daemon leaves if it is killed.
// That may have been long ago, or just before a crash of ours, so it is done
// before each start in an adopted namespace, and in an L3 agent's while adopting.
func sweepPredecessor(ctx context.Context, s engine.Scope, name string) error {
	inRouter := s.Adopts() && stock.L3Router(name) != ""
	if adopted, err := namespace.Adopted(s, name); err != nil || !adopted && !inRouter {
		return err
	}
	err := netns.Netlink(name, func(h *netlink.Handle) error {
		return errors.Join(flushXFRM(h), flushStockTable(h, netlink.FAMILY_V4), flushStockTable(h, netlink.FAMILY_V6), removeUpdownRoutes(h, name))
	})
	if err = errors.Join(err, iptables.RemoveUpdownRules(ctx, name)); err != nil {
		return fmt.Errorf("remove what the stock agent's daemon left: %w", err)
	}
	return nil
}

func flushXFRM(h *netlink.Handle) error {
	err := errors.Join(h.XfrmStateFlush(0), h.XfrmPolicyFlush())
	if errors.Is(err, unix.EPROTONOSUPPORT) {
		return nil
	}
	return err
}

// removeUpdownRoutes removes the routes by which the stock pluto sets each
// connection's MTU. Its own script looks for them where our routes lead.
func removeUpdownRoutes(h *netlink.Handle, name string) error {
	routes, err := netns.Dump(func() ([]netlink.Route, error) {
		return h.RouteListFiltered(netlink.FAMILY_ALL, &netlink.Route{Protocol: unix.RTPROT_BOOT}, netlink.RT_FILTER_PROTOCOL)
	})
	for _, r := range routes {
		if link, err := h.LinkByIndex(r.LinkIndex); err != nil || r.MTU == 0 || !stock.IsPort(name, link.Attrs().Name) {
			continue
		}
		if err := h.RouteDel(&r); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return err
}

func flushStockTable(h *netlink.Handle, family int) error {
	routes, err := netns.Dump(func() ([]netlink.Route, error) {
		return h.RouteListFiltered(family, &netlink.Route{Table: stockTable}, netlink.RT_FILTER_TABLE)
	})
	if err != nil {
		return err
	}
	for _, r := range routes {
		if err := h.RouteDel(&netlink.Route{Dst: r.Dst, Table: r.Table, Priority: r.Priority, Scope: r.Scope}); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	rule := netlink.NewRule()
	rule.Family, rule.Table, rule.Priority = family, stockTable, stockTable
	for err == nil { // Each charon that was killed has left one.
		err = h.RuleDel(rule)
	}
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EAFNOSUPPORT) {
		return nil
	}
	return err
}
