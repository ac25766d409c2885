package ovn

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// VPNPort is one of the two ports that Neutron makes for a router's VPN gateway.
type VPNPort struct {
	Router      string // Neutron's id
	LogicalPort string // Neutron's id of the port
	Gateway     bool   // on the external network, rather than the transit network
	Requested   string // options:requested-chassis, the host that Neutron has bound it to
	BoundTo     string // the host name of the chassis that holds it, or ""
}

// portOwner is a device_owner of Neutron's. ovn-northd copies it to the binding
// with the port's other external_ids.
type portOwner string

const (
	gatewayPorts portOwner = "network:vpn_router_gateway"
	transitPorts portOwner = "network:vpn_namespace"

	ownerKey = "neutron:device_owner"
)

// selector also demands the empty project that the VPN plugin uses, because a
// tenant may give any owner and name to a port on a network of its own.
func (o portOwner) selector() ovsdb.Condition {
	return ovsdb.Includes("external_ids", map[string]string{ownerKey: string(o), "neutron:project_id": ""})
}

func (row bindingRow) gateway() bool { return portOwner(row.ExternalIDs[ownerKey]) == gatewayPorts }

// router is "" if the port does not tell. A transit port's device is its subnet,
// so only its name does.
func (row bindingRow) router() string {
	if row.gateway() {
		return row.ExternalIDs["neutron:device_id"]
	}
	if router, ok := strings.CutPrefix(row.ExternalIDs["neutron:port_name"], "vpn-ns-"); ok {
		return router
	}
	return ""
}

// VPNPorts lists those of the whole cloud, by router and with the gateway port first.
func (s *Southbound) VPNPorts(ctx context.Context) ([]VPNPort, error) {
	var gateways, transits []bindingRow
	var chassis []chassisRow
	err := s.db.Transact(ctx, ovsdb.Select(&gateways, gatewayPorts.selector()), ovsdb.Select(&transits, transitPorts.selector()), ovsdb.Select(&chassis))
	if err != nil {
		return nil, err
	}
	hosts := make(map[string]string, len(chassis))
	for _, row := range chassis {
		hosts[row.UUID] = cmp.Or(row.Hostname, row.Name) // A port that is held never reads as free.
	}
	var ports []VPNPort
	for _, row := range slices.Concat(gateways, transits) {
		port := VPNPort{Router: row.router(), LogicalPort: row.LogicalPort, Gateway: row.gateway(), Requested: row.Options["requested-chassis"]}
		if row.Chassis != nil {
			port.BoundTo = hosts[*row.Chassis]
		}
		if port.Router != "" {
			ports = append(ports, port)
		}
	}
	slices.SortStableFunc(ports, func(a, b VPNPort) int { return cmp.Compare(a.Router, b.Router) })
	return ports, nil
}
