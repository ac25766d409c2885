// Package transit compiles what OVN needs for a router's VPN gateway: a port on
// the external switch, a transit switch, and routes to the peers' prefixes.
//
// The traps that it guards against:
//   - Two chassis that both have a port's interface take it from each other for
//     ever, unless the port requests one of them.
//   - A gateway router, unlike a distributed one, applies its SNAT on every port,
//     after which a packet matches no tunnel.
package transit

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

// Driver compiles the routers of one intent.
type Driver struct {
	Instance   string
	Northbound *ovnrow.Northbound
	Cluster    model.Cluster
	Duty       model.Duty
}

// router is one router that this host answers for.
type router struct {
	ovn.Placement
	db     *ovsdb.Client
	access ovnrow.Access
}

func (dr Driver) open(name string) (router, error) {
	db, err := dr.Northbound.At(ovsdb.Remote{Endpoints: dr.Cluster.Northbound, TLS: ovsdb.TLS(dr.Cluster.TLS)})
	placement := ovn.Placement{Ledger: dr.Duty.Ledger, Instance: dr.Instance, Router: name, Chassis: dr.Duty.Chassis}
	return router{placement, db, ovnrow.Grant(db, placement.Fence()...)}, err
}

func (r router) owns(externalIDs map[string]string) bool {
	instance, scope := ovnrow.OwnerOf(externalIDs)
	return instance == r.Instance && scope == model.RouterScope(r.Router)
}

// Compile returns the rows for one of [model.Intent.RouterGateways].
func (dr Driver) Compile(ctx context.Context, gateway model.VPN) (*engine.Desired, error) {
	r, err := dr.open(gateway.Router)
	if err != nil {
		return nil, err
	}
	f, err := r.readFacts(ctx, gateway)
	if err != nil {
		return nil, err
	}
	d := &engine.Desired{}
	d.Add(r.access)
	addUnless(d, f.externalFault, r.boundPort(gateway.External))

	peers, networks := gateway.PeerPrefixes(), slices.Clone(gateway.Internal[0].Addresses)
	for _, route := range f.routes {
		// This host's file may be the older one, and without its route a prefix would leave in clear.
		if prefix := ovn.ParsePrefix(route.Prefix); dr.Duty.Disputed && prefix.IsValid() && !slices.Contains(peers, prefix) {
			d.Hold(ovnrow.Row[ovnrow.Route]{Parent: r.Router, Columns: route}.Key(),
				engine.Waiting.Errorf("this host's file lacks it, so its traffic is dropped until all live hosts have the same peer prefixes"))
			if network := model.TransitFor(prefix.Addr()).Gateway; !slices.Contains(networks, network) {
				networks = append(networks, network)
			}
		}
	}
	transit, toRouter := r.compileTransit(d, gateway.Internal[0], networks, f)
	for _, peer := range peers {
		// Until the gateway has its port the route drops its packets, which keeps them out of the clear.
		route := ovnrow.Route{Prefix: peer.String(), Nexthop: model.TransitFor(peer.Addr()).Gateway.Addr().String()}
		addUnless(d, f.routeFault(peer), ovnrow.Row[ovnrow.Route]{Parent: r.Router, Columns: route}, engine.After(transit), engine.After(toRouter))
	}
	r.compileExemptions(d, peers, f)
	return d, nil
}

func addUnless(d *engine.Desired, fault error, r engine.Resource, deps ...engine.Dep) {
	if fault != nil {
		d.Hold(r.Key(), fault)
	} else {
		d.Add(r, deps...)
	}
}

// compileTransit returns the keys of the switch and of the router's port on it.
func (r router) compileTransit(d *engine.Desired, port model.Port, networks []netip.Prefix, f facts) (_, _ engine.Key) {
	toRouter := ovnrow.Row[ovnrow.RouterPort]{Parent: r.Router, Columns: ovnrow.RouterPort{Name: "vpn-lrp-" + r.Router}}
	toRouter.Columns.MAC = model.StableMAC(toRouter.Columns.Name, nil).String()
	for _, own := range networks {
		toRouter.Columns.Networks = append(toRouter.Columns.Networks, model.TransitFor(own.Addr()).Router.String())
	}
	addUnless(d, f.transitFault(networks), toRouter)

	transit := ovnrow.Row[ovnrow.Switch]{Columns: ovnrow.Switch{Name: port.Switch}}
	d.Add(transit, engine.After(toRouter.Key()))
	d.Add(ovnrow.Row[ovnrow.SwitchPort]{Parent: port.Switch, Columns: ovnrow.SwitchPort{
		Name: "vpn-rp-" + r.Router, Type: "router", Addresses: []string{"router"}, Options: map[string]string{"router-port": toRouter.Columns.Name},
	}})
	d.Add(r.boundPort(port))
	return transit.Key(), toRouter.Key()
}

// boundPort is a logical port that only this chassis may bind.
func (r router) boundPort(port model.Port) ovnrow.Row[ovnrow.SwitchPort] {
	addresses := []string{port.MAC.String()}
	for _, prefix := range port.Addresses {
		addresses = append(addresses, prefix.Addr().String())
	}
	return ovnrow.Row[ovnrow.SwitchPort]{Parent: port.Switch, Columns: ovnrow.SwitchPort{
		Name: port.OVNPort, Addresses: []string{strings.Join(addresses, " ")}, Options: map[string]string{"requested-chassis": r.Chassis},
	}}
}

// Retire returns the nothing that is wanted of a retired router. Its placement
// is what leads a host to its rows, and so goes after the last of them.
func (dr Driver) Retire(name string) (*engine.Desired, error) {
	r, err := dr.open(name)
	if err != nil {
		return nil, err
	}
	d := &engine.Desired{}
	d.Add(r.access)
	d.TendWith(func(ctx context.Context) time.Duration {
		vacant, err := r.access.Vacant(ctx, engine.Scope{Instance: r.Instance, Name: model.RouterScope(name)})
		if vacant {
			err = r.Release(ctx, r.db)
		}
		if err != nil && !errors.Is(err, ovsdb.ErrUnmet) {
			return time.Second
		}
		return 0 // A row that is left is a problem of the pass, which is tried again.
	})
	return d, nil
}
