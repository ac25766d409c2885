package neutron

import (
	"context"
	"errors"
)

// transitRouterAddress is a constant of the server, and in no table.
const transitRouterAddress = "169.254.0.1"

const agentsGateways = `
FROM routervpnagentbindings b
JOIN vpn_ext_gws g ON g.router_id = b.router_id AND b.vpn_agent_id = ?`

const linksQuery = `
SELECT g.router_id, gw.id, gw.mac_address, COALESCE(n.mtu, 0), COALESCE(transit.id, ''), COALESCE(transit.mac_address, '')` + agentsGateways + `
JOIN ports gw ON gw.id = g.gw_port_id
JOIN networks n ON n.id = gw.network_id
LEFT JOIN ports transit ON transit.id = g.transit_port_id`

const addressesQuery = `
SELECT a.port_id, a.ip_address, n.id, n.cidr, COALESCE(n.gateway_ip, '')
FROM (SELECT g.gw_port_id AS id` + agentsGateways + `
      UNION ALL SELECT g.transit_port_id` + agentsGateways + `) p
JOIN ipallocations a ON a.port_id = p.id
JOIN subnets n ON n.id = a.subnet_id
ORDER BY a.ip_address, a.subnet_id`

// links are the answers to get_vpn_transit_network_details and get_subnet_info
// for the routers of services. Where the server would fail, a router is unknown.
func (s snapshot) links(ctx context.Context, services []service) (map[string]routerLinks, map[string]error, error) {
	addresses, subnets, err := s.addresses(ctx)
	if err != nil {
		return nil, nil, err
	}
	found := map[string]routerLinks{}
	var router string
	l := routerLinks{RouterAddress: transitRouterAddress}
	columns := []any{&router, &l.Gateway.ID, &l.Gateway.MAC, &l.ExternalNetwork.MTU, &l.Transit.ID, &l.Transit.MAC}
	err = s.each(ctx, linksQuery, columns, func() {
		l.Gateway.FixedIPs, l.Transit.FixedIPs = addresses[l.Gateway.ID], addresses[l.Transit.ID]
		l.subnets = map[string]subnet{}
		for _, ip := range l.Gateway.FixedIPs {
			l.subnets[ip.SubnetID] = subnets[ip.SubnetID]
		}
		found[router] = l
	})

	links, unknown := map[string]routerLinks{}, map[string]error{}
	for _, svc := range services {
		if l, ok := found[svc.RouterID]; ok {
			links[svc.RouterID] = l
		} else {
			unknown[svc.RouterID] = errors.New("the router has no VPN gateway port in Neutron")
		}
	}
	return links, unknown, err
}

// addresses are by port, and subnets by id.
func (s snapshot) addresses(ctx context.Context) (map[string][]fixedIP, map[string]subnet, error) {
	addresses, subnets := map[string][]fixedIP{}, map[string]subnet{}
	var (
		portID string
		ip     fixedIP
		in     subnet
	)
	err := s.each(ctx, addressesQuery, []any{&portID, &ip.Address, &ip.SubnetID, &in.CIDR, &in.Gateway}, func() {
		addresses[portID], subnets[ip.SubnetID] = append(addresses[portID], ip), in
	})
	return addresses, subnets, err
}
