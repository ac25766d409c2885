package ovn

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// Route is a static route of a logical router.
type Route struct {
	Prefix netip.Prefix
	Via    netip.Addr // not valid if the route discards, or names only a port
}

// RouterRoutes reads the routes by destination in the main table of Neutron's
// routers, in order. A router that the database lacks is absent from the map.
func RouterRoutes(ctx context.Context, northbound ovsdb.Remote, routers []string) (map[string][]Route, error) {
	// Names have no index: a select for each would have the server scan for each.
	var routerRows []routerRow
	var routeRows []routeRow
	database := ovsdb.Database{Name: "OVN_Northbound", Tables: []ovsdb.Row{routerRow{}, routeRow{}}}
	if err := readOnce(ctx, northbound, database, ovsdb.Select(&routerRows), ovsdb.Select(&routeRows, ovsdb.Equal("route_table", ""))); err != nil {
		return nil, err
	}
	byUUID := map[string]Route{}
	for _, row := range routeRows {
		if route, ok := row.byDestination(); ok {
			byUUID[row.UUID] = route
		}
	}
	byName := map[string][]string{}
	for _, row := range routerRows {
		byName[row.Name] = append(byName[row.Name], row.StaticRoutes...)
	}
	found := map[string][]Route{}
	for _, router := range routers {
		uuids, exists := byName["neutron-"+router]
		if !exists {
			continue
		}
		var routes []Route
		for _, uuid := range uuids {
			if route, ok := byUUID[uuid]; ok {
				routes = append(routes, route)
			}
		}
		slices.SortFunc(routes, func(a, b Route) int { return cmp.Or(a.Prefix.Compare(b.Prefix), a.Via.Compare(b.Via)) })
		found[router] = routes
	}
	return found, nil
}

// byDestination leaves out a route by source, and one whose prefix is none.
func (row routeRow) byDestination() (Route, bool) {
	prefix := ParsePrefix(row.Prefix)
	via, _ := netip.ParseAddr(row.Nexthop)
	return Route{prefix.Masked(), via}, prefix.IsValid() && (row.Policy == nil || *row.Policy == "dst-ip")
}

// ParsePrefix reads a prefix as OVN does, to which an address is one too. The
// result is not valid if the text is neither.
func ParsePrefix(text string) netip.Prefix {
	if host, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(host, host.BitLen())
	}
	prefix, _ := netip.ParsePrefix(text)
	return prefix
}
