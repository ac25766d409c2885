package ovnnet

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

// What makes a port a metadata port, in Neutron and in OVN.
const (
	PortOwner  = "network:distributed"
	PortPrefix = "ovnmeta-" // of its device_id, before the network's id
	localPort  = "localport"
)

// The keys in external_ids.
const (
	ownerKey       = "neutron:device_owner"
	deviceKey      = "neutron:device_id"
	cidrsKey       = "neutron:cidrs"
	networkNameKey = "neutron:network_name"
	revisionKey    = "neutron:revision_number"
	instanceKey    = "plumbline-instance"
	// publisherKey names the instance that has copied the switch from its file.
	publisherKey = "plumbline-metadata-enabled"
)

// Internal reports whether the switch only joins routers: it is a VPN's, or joins zones.
func (s Switch) Internal() bool {
	return s.ExternalIDs[instanceKey] != "" || s.OtherConfig["interconn-ts"] != ""
}

// Neutrons reports whether a Neutron has made the switch, and so gives out its addresses.
func (s Switch) Neutrons() bool { return s.ExternalIDs[revisionKey] != "" }

// IsMonitor reports whether load balancers' checks come from the port.
func (p Port) IsMonitor() bool { return p.ExternalIDs[ownerKey] == "ovn-lb-hm:distributed" }

// Peer names the router port that the port leads to, if any.
func (p Port) Peer() string { return p.Options["router-port"] }

// IsMetadata tells a metadata port from a health monitor's, which once had the same owner.
func (p Port) IsMetadata() bool {
	return p.Type == localPort && p.ExternalIDs[ownerKey] == PortOwner && !strings.HasPrefix(p.ExternalIDs[deviceKey], "ovn-lb-hm")
}

// CIDRs returns the port's addresses as Neutron notes them, which the agent gives a metadata port.
func (p Port) CIDRs() (prefixes []netip.Prefix) {
	for text := range strings.FieldsSeq(p.ExternalIDs[cidrsKey]) {
		if prefix, err := netip.ParsePrefix(text); err == nil {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// Made reports whether the port is the metadata port that this instance made for a network.
func (db *DB) Made(p Port, network string) bool {
	return p.ExternalIDs[instanceKey] == db.Instance && p.Name == PortPrefix+network
}

// MetadataPort is a port for [DB.AddPort] or [DB.UpdatePort].
type MetadataPort struct {
	Network   string
	MAC       net.HardwareAddr
	Addresses []netip.Prefix
}

func (m MetadataPort) row() Port {
	addresses := lists.Map(m.Addresses, func(p netip.Prefix) string { return p.Addr().String() })
	return Port{
		Name: PortPrefix + m.Network, Type: localPort, Addresses: []string{strings.Join(append([]string{m.MAC.String()}, addresses...), " ")},
		ExternalIDs: map[string]string{
			ownerKey: PortOwner, deviceKey: PortPrefix + m.Network, cidrsKey: strings.Join(lists.Map(m.Addresses, netip.Prefix.String), " "),
		},
	}
}

// Matches reports whether a row is in the shape that this port was given.
func (m MetadataPort) Matches(p Port) bool {
	return p.IsMetadata() && slices.Equal(p.Addresses, m.row().Addresses) && (p.Enabled == nil || *p.Enabled)
}

// AddPort makes a network's port on a switch.
func (db *DB) AddPort(ctx context.Context, switchUUID string, m MetadataPort) error {
	const label = "port"
	row, parent := m.row(), ovsdb.UUID(switchUUID)
	row.ExternalIDs[instanceKey] = db.Instance
	return db.Transact(ctx, ovsdb.Require[Switch](parent), ovsdb.Forbid[Port](ovsdb.Named(row.Name)),
		ovsdb.Insert(label, row), ovsdb.Add[Switch]("ports", []string{label}, parent))
}

// UpdatePort puts a port that this instance made back in shape.
func (db *DB) UpdatePort(ctx context.Context, uuid string, m MetadataPort) error {
	row, this := m.row(), ovsdb.UUID(uuid)
	return db.Transact(ctx, append([]ovsdb.Op{
		ovsdb.Require[Port](this, ovsdb.Includes(idsColumn, map[string]string{instanceKey: db.Instance})),
		ovsdb.Set[Port]("type", row.Type, this), ovsdb.Set[Port]("addresses", row.Addresses, this), ovsdb.Set[Port]("enabled", row.Enabled, this),
	}, setKeys[Port](idsColumn, uuid, row.ExternalIDs)...)...)
}

// RemovePort succeeds if the port has gone already.
func (db *DB) RemovePort(ctx context.Context, switchUUID, uuid string) error {
	return db.Transact(ctx, ovsdb.Remove[Switch]("ports", []string{uuid}, ovsdb.UUID(switchUUID)))
}
