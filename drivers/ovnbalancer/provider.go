// Package ovnbalancer is the OVN provider. A load balancer is rows in the
// Northbound database, under the names and keys of ovn-octavia-provider.
//
// The traps that it guards against:
//   - Only a router answers ARP for a VIP, so every router on its switch gets the row.
//   - On a switch with a localnet port, the row would catch others' traffic.
//   - OVN takes all that is sent to a check's source address, so that has a port of its own.
//     The port has the MAC of OVN's checks: the first can come before the flow that answers
//     ARP with that, and a member which learns another fails them for half a minute.
//   - An IPv6 member is never checked unless its mapping has brackets on both sides.
package ovnbalancer

import (
	"context"
	"net/netip"

	"github.com/plumbline/plumbline/drivers/network"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

// Provider connects to nothing until a load balancer needs it to.
type Provider struct {
	north, south ovsdb.Clients
	neighbours   neighbours
	hints        *hints // nil without a watch
}

// New returns a provider.
func New() *Provider {
	return &Provider{
		north: ovsdb.Clients{Database: ovsdb.Database{Name: "OVN_Northbound", Tables: northTables()}},
		south: ovsdb.Clients{Database: ovsdb.Database{Name: "OVN_Southbound", Tables: []ovsdb.Row{monitorRow{}, translatedRow{}}}},
	}
}

// Close ends its connections.
func (p *Provider) Close() {
	p.north.Close()
	p.south.Close()
}

// Kind returns the kind by which a scope's rows are found, which comes before all of [ovnrow.Kinds].
func (p *Provider) Kind() engine.Kind { return ovnrow.AnchorKind(&p.north) }

func (*Provider) Capabilities() model.Capabilities { return model.ProviderOVN.Capabilities() }

func anchorIn(cluster model.Cluster) ovnrow.Anchor {
	return ovnrow.Anchor{
		Northbound: ovsdb.Remote{Endpoints: cluster.Northbound, TLS: ovsdb.TLS(cluster.TLS)},
		Southbound: ovsdb.Remote{Endpoints: cluster.Southbound, TLS: ovsdb.TLS(cluster.TLS)},
	}
}

func (p *Provider) Compile(ctx context.Context, host network.Host, lb model.LoadBalancer) (*engine.Desired, error) {
	s, anchor := host.Scope(model.LoadBalancerScope(lb.ID)), anchorIn(host.Cluster)
	db, err := p.north.At(anchor.Northbound)
	if err != nil {
		return nil, engine.Invalid.Errorf("%w", err)
	}
	addresses := addressesOf(lb)
	p.hints.follow(s.Name, addresses, true)
	around, err := readSurroundings(ctx, db, &p.neighbours, lb)
	if err != nil {
		return nil, err
	} else if err := around.clash(s, lb); err != nil {
		return nil, err
	}

	d := &engine.Desired{}
	d.Add(anchor)
	d.Add(ovnrow.Share(db))
	c := compiler{lb: lb, around: around, desired: d, anchored: engine.After(anchor.Key()), sources: map[*segment][]netip.Prefix{}}
	if c.compile(); c.err != nil {
		return nil, c.err
	}
	for _, sources := range c.sources {
		addresses = append(addresses, lists.Map(sources, netip.Prefix.Addr)...)
	}
	p.hints.follow(s.Name, addresses, false)
	return d, nil
}

// addressesOf lists those of the VIPs and the members.
func addressesOf(lb model.LoadBalancer) []netip.Addr {
	addresses := lists.Map(lb.VIP.Addresses(), netip.Prefix.Addr)
	for _, pool := range lb.Pools {
		addresses = append(addresses, lists.Map(pool.Members, func(m model.Member) netip.Addr { return m.Address })...)
	}
	return addresses
}

// Clear returns the nothing that is wanted of a load balancer whose rows are to
// go, whether or not this host ever had a part in them.
func (p *Provider) Clear(cluster model.Cluster) (*engine.Desired, error) {
	db, err := p.north.At(anchorIn(cluster).Northbound)
	if err != nil {
		return nil, engine.Invalid.Errorf("%w", err)
	}
	d := &engine.Desired{}
	d.Add(ovnrow.Share(db))
	return d, nil
}

// Leave returns what is wanted of a load balancer whose rows stay for other hosts.
func Leave() *engine.Desired {
	d := &engine.Desired{}
	d.Add(ovnrow.Access{})
	return d
}
