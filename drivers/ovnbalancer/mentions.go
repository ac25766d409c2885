package ovnbalancer

import (
	"context"
	"slices"

	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
)

// mentions is the IPv4 addresses of a switch that no port lists, but other rows
// speak of. Checks must not come from one: OVN would take all that is sent to it.
type mentions struct {
	used     []model.AddressRange // by next hops, servers, virtual ports and NAT
	excluded []model.AddressRange // from allocation, for the operator to give out
}

func readMentions(ctx context.Context, db *ovsdb.Client, seg *segment, routers []router) (m mentions, err error) {
	var dhcpIDs []string
	for _, port := range seg.ports {
		m.used = model.AppendAddresses(m.used, append(slices.Clip(port.PortSecurity), port.Options["virtual-ip"])...)
		if port.DHCP != nil && !slices.Contains(dhcpIDs, *port.DHCP) {
			dhcpIDs = append(dhcpIDs, *port.DHCP)
		}
	}
	var (
		dhcp     []ovnnet.DHCP
		settings []switchSettings
		rules    []routerRules
		nat      []ovnnet.NAT
		routes   []routeRow
	)
	ops := append(ovsdb.SelectEach(&dhcp, dhcpIDs), ovsdb.Select(&settings, ovsdb.UUID(seg.UUID)))
	for _, rt := range routers {
		ops = append(ops, ovsdb.Gather(&rules, ovsdb.UUID(rt.UUID)))
	}
	if err := db.Transact(ctx, ops...); err != nil {
		return m, err
	}
	ops = nil
	for _, row := range rules {
		ops = slices.Concat(ops, ovsdb.SelectEach(&nat, row.NAT), ovsdb.SelectEach(&routes, row.Routes))
	}
	err = db.Transact(ctx, ops...)
	for _, row := range settings {
		m.excluded = model.AppendAddresses(nil, row.OtherConfig["exclude_ips"])
	}
	for _, row := range dhcp {
		m.used = model.AppendAddresses(m.used, append(row.Named(), row.Options["server_id"])...)
	}
	for _, row := range nat {
		m.used = model.AppendAddresses(m.used, row.External)
	}
	for _, row := range routes {
		m.used = model.AppendAddresses(m.used, row.NextHop)
	}
	return m, err
}

type switchSettings struct {
	UUID        string            `ovsdb:"_uuid"`
	OtherConfig map[string]string `ovsdb:"other_config"`
}

func (switchSettings) Table() string { return switchRow{}.Table() }

type routerRules struct {
	UUID   string   `ovsdb:"_uuid"`
	NAT    []string `ovsdb:"nat"`
	Routes []string `ovsdb:"static_routes"`
}

func (routerRules) Table() string { return routerRow{}.Table() }

type routeRow struct {
	UUID    string `ovsdb:"_uuid"`
	NextHop string `ovsdb:"nexthop"`
}

func (routeRow) Table() string { return "Logical_Router_Static_Route" }
