package neutron

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/plumbline/plumbline/internal/secret"
)

// agentsConnections leaves out a service without connections, as the server does.
// It takes the query for the agent's routers.
const agentsConnections = `
FROM (%s) b
JOIN vpnservices s ON s.router_id = b.router_id
JOIN ipsec_site_connections c ON c.vpnservice_id = s.id`

const connectionsQuery = `
SELECT s.id, COALESCE(s.name, ''), s.router_id, s.admin_state_up, s.status,
       COALESCE(s.external_v4_ip, ''), COALESCE(s.external_v6_ip, ''),
       c.id, COALESCE(c.name, ''), c.status, c.admin_state_up, c.peer_address, c.peer_id, COALESCE(c.local_id, ''), c.psk,
       c.mtu, c.initiator, c.dpd_action, c.dpd_interval, c.dpd_timeout,
       ike.encryption_algorithm, ike.auth_algorithm, ike.pfs, ike.lifetime_value, ike.lifetime_units,
       ike.ike_version, ike.phase1_negotiation_mode,
       ipsec.encryption_algorithm, ipsec.auth_algorithm, ipsec.pfs, ipsec.lifetime_value, ipsec.lifetime_units,
       ipsec.transform_protocol, ipsec.encapsulation_mode` + agentsConnections + `
JOIN ikepolicies ike ON ike.id = c.ikepolicy_id
JOIN ipsecpolicies ipsec ON ipsec.id = c.ipsecpolicy_id
ORDER BY s.id, c.id`

// A service with a subnet takes peer prefixes from its connections; one without
// takes both sides from endpoint groups. A subnet that a group names and that
// has gone yields its id, which is no prefix and so spoils just that connection.
const (
	localPrefixesQuery = `
SELECT c.id, COALESCE(n.cidr, e.endpoint, '')` + agentsConnections + `
LEFT JOIN vpn_endpoints e ON e.endpoint_group_id = c.local_ep_group_id AND s.subnet_id IS NULL
LEFT JOIN subnets n ON n.id = COALESCE(s.subnet_id, e.endpoint)
ORDER BY e.endpoint`

	peerPrefixesQuery = `
SELECT c.id, COALESCE(p.cidr, e.endpoint, '')` + agentsConnections + `
LEFT JOIN ipsecpeercidrs p ON p.ipsec_site_connection_id = c.id AND s.subnet_id IS NOT NULL
LEFT JOIN vpn_endpoints e ON e.endpoint_group_id = c.peer_ep_group_id AND s.subnet_id IS NULL
ORDER BY 2`
)

// services is the answer to get_vpn_services_on_host.
func (s snapshot) services(ctx context.Context, routers string) ([]service, error) {
	local, err := s.prefixes(ctx, fmt.Sprintf(localPrefixesQuery, routers))
	if err != nil {
		return nil, err
	}
	peer, err := s.prefixes(ctx, fmt.Sprintf(peerPrefixesQuery, routers))
	if err != nil {
		return nil, err
	}

	var (
		svc        service
		c          connection
		psk        string
		ike, ipsec = &c.IKEPolicy, &c.IPsecPolicy
	)
	columns := []any{
		&svc.ID, &svc.Name, &svc.RouterID, &svc.AdminStateUp, &svc.Status,
		&svc.ExternalV4, &svc.ExternalV6,
		&c.ID, &c.Name, &c.Status, &c.AdminStateUp, &c.PeerAddress, &c.PeerID, &c.LocalID, &psk,
		&c.MTU, &c.Initiator, &c.DPDAction, &c.DPDInterval, &c.DPDTimeout,
		&ike.Cipher, &ike.Hash, &ike.Group, &ike.Lifetime, &ike.Units,
		&ike.Version, &ike.Mode,
		&ipsec.Cipher, &ipsec.Hash, &ipsec.Group, &ipsec.Lifetime, &ipsec.Units,
		&ipsec.Protocol, &ipsec.Mode,
	}
	services := []service{}
	err = s.each(ctx, fmt.Sprintf(connectionsQuery, routers), columns, func() {
		c.PSK, c.LocalCIDRs, c.PeerCIDRs = secret.New(psk), local[c.ID], peer[c.ID]
		c.ExternalIP = ofFamily(c.PeerAddress, svc.ExternalV4, svc.ExternalV6)
		c.PeerID, c.LocalID = serverIDs(c.PeerID, c.LocalID)
		if len(services) == 0 || services[len(services)-1].ID != svc.ID {
			services = append(services, svc)
		}
		last := &services[len(services)-1]
		last.Connections = append(last.Connections, c)
	})
	return services, err
}

// prefixes are by connection.
func (s snapshot) prefixes(ctx context.Context, query string) (map[string][]string, error) {
	prefixes := map[string][]string{}
	var conn, prefix string
	err := s.each(ctx, query, []any{&conn, &prefix}, func() {
		if prefix != "" {
			prefixes[conn] = append(prefixes[conn], prefix)
		}
	})
	return prefixes, err
}

// ofFamily picks by the peer's family, and picks nothing for a peer that is no address.
func ofFamily(peer, v4, v6 string) string {
	switch address, err := netip.ParseAddr(peer); {
	case err != nil:
		return ""
	case address.Is4():
		return v4
	}
	return v6
}

// serverIDs puts @ before both ids if either is not an address.
func serverIDs(peer, local string) (string, string) {
	isAddress := func(id string) bool {
		address, err := netip.ParseAddr(id)
		return err == nil && address.Zone() == ""
	}
	switch {
	case isAddress(peer) && (local == "" || isAddress(local)):
		return peer, local
	case local == "":
		return "@" + peer, ""
	}
	return "@" + peer, "@" + local
}
