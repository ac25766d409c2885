package local

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
)

// Amphorae's logical ports are written here, as Neutron writes them in a cloud,
// and never by their hosts: one that is cut off would make its own again.
// Deleting a port is the fence. A chassis claims any port that it has the
// interface for, so merely clearing the binding lasts only an instant.

// ownerKey, in a port's external_ids, has the id of its load balancer.
const ownerKey = "plumbline-loadbalancer"

func northbound() ovsdb.Database {
	return ovsdb.Database{Name: "OVN_Northbound", Tables: []ovsdb.Row{ovnnet.Switch{}, ovnnet.Port{}}}
}

type logicalPort struct {
	name, onSwitch string
	addresses      string // as OVN has them
}

// attach makes a port one of OVN's, where the VIPs are if any are given.
func attach(p *model.Port, a model.Amphora, onSwitch string, vips []netip.Prefix) logicalPort {
	p.OVNPort = a.Netns() + "-" + p.Name
	if p.MAC = model.StableMAC(p.OVNPort, nil); len(vips) > 0 { // A replacement has the same, so no neighbour's cache goes stale.
		p.MAC = model.StableMAC(onSwitch, vips[:1])
	}
	addresses := lists.Map(slices.Concat(vips, p.Addresses), func(p netip.Prefix) string { return p.Addr().String() })
	return logicalPort{p.OVNPort, onSwitch, strings.Join(append([]string{p.MAC.String()}, addresses...), " ")}
}

// mayBeLogical reports whether OVN may have a port with the address.
func (s *Site) mayBeLogical(a store.Allocation) bool {
	subnet, _ := s.subnet(a.Subnet) // One that has left the file may have been on a switch.
	return subnet.Bridge == "" && s.intent.Load().Cluster.Northbound != ""
}

// keepLogicalPorts leaves a load balancer with just these, in one transaction.
func (s *Site) keepLogicalPorts(ctx context.Context, loadBalancer string, wanted []logicalPort) error {
	cluster := s.intent.Load().Cluster
	db, err := s.north.At(ovsdb.Remote{Endpoints: cluster.Northbound, TLS: ovsdb.TLS(cluster.TLS)})
	if err != nil {
		return tenant.ErrInvalid.Errorf("%w", err)
	}
	r := rows{mark: map[string]string{ownerKey: loadBalancer}}
	reads := []ovsdb.Op{ovsdb.Select(&r.ports, ovsdb.Includes("external_ids", r.mark))}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(lists.Map(wanted, func(p logicalPort) string { return p.onSwitch })))) {
		reads = append(reads, ovsdb.Gather(&r.switches, ovsdb.Named(name)))
	}
	if err := db.Transact(ctx, reads...); err != nil {
		return tenant.ErrUnavailable.Errorf("OVN: %w", err)
	}
	writes, err := r.changes(wanted)
	if err != nil || len(writes) == 0 {
		return err
	} else if err := db.Transact(ctx, writes...); err != nil {
		return tenant.ErrUnavailable.Errorf("OVN has not taken the amphorae's ports: %w", err)
	}
	return nil
}

// rows are a load balancer's ports, and the switches that it is to have any on.
type rows struct {
	mark     map[string]string
	ports    []ovnnet.Port
	switches []ovnnet.Switch
}

func (r rows) changes(wanted []logicalPort) ([]ovsdb.Op, error) {
	var additions, removals []ovsdb.Op
	surplus := slices.Clone(r.ports)
	for i, want := range wanted {
		homes := slices.DeleteFunc(slices.Clone(r.switches), func(s ovnnet.Switch) bool { return s.Name != want.onSwitch })
		if len(homes) != 1 {
			return nil, tenant.ErrUnavailable.Errorf("OVN has %d logical switches named %s, and must have one", len(homes), want.onSwitch)
		}
		row := ovnnet.Port{Name: want.name, Addresses: []string{want.addresses}, ExternalIDs: r.mark}
		at := slices.IndexFunc(surplus, func(p ovnnet.Port) bool { return p.Name == row.Name && slices.Contains(homes[0].Ports, p.UUID) })
		if at < 0 {
			label, home := fmt.Sprint("port", i), ovsdb.UUID(homes[0].UUID) // OVN refuses a name that another port has.
			additions = append(additions, ovsdb.Require[ovnnet.Switch](home), ovsdb.Insert(label, row), ovsdb.Add[ovnnet.Switch]("ports", []string{label}, home))
			continue
		}
		have := surplus[at]
		if this := ovsdb.UUID(have.UUID); have.Type != "" || have.Enabled != nil || len(have.PortSecurity) > 0 || !slices.Equal(have.Addresses, row.Addresses) {
			additions = append(additions, ovsdb.Set[ovnnet.Port]("type", row.Type, this), ovsdb.Set[ovnnet.Port]("enabled", row.Enabled, this),
				ovsdb.Set[ovnnet.Port]("port_security", []string{}, this), ovsdb.Set[ovnnet.Port]("addresses", row.Addresses, this))
		}
		surplus = slices.Delete(surplus, at, at+1)
	}
	for _, port := range surplus {
		this := []string{port.UUID}
		removals = append(removals, ovsdb.Remove[ovnnet.Switch]("ports", this, ovsdb.Includes("ports", this)))
	}
	return append(removals, additions...), nil
}
