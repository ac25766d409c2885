package transit

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

// facts is what compiling needs to know of the rows around ours.
type facts struct {
	routerFault   error // the router is not to be had
	externalFault error // nor is the gateway's place on the external switch

	ports  []ovnrow.RouterPort // the router's, but for ours
	routes []ovnrow.Route      // ours
	snat   []ovnrow.NAT        // the rules that would apply on the transit network
	sets   map[string]ovnrow.AddressSet
}

type routerRow struct {
	UUID    string            `ovsdb:"_uuid"`
	Ports   []string          `ovsdb:"ports"`
	Routes  []string          `ovsdb:"static_routes"`
	NAT     []string          `ovsdb:"nat"`
	Options map[string]string `ovsdb:"options"`
}

func (routerRow) Table() string { return "Logical_Router" }

func (r router) readFacts(ctx context.Context, gateway model.VPN) (f facts, err error) {
	var routers []routerRow
	var switches []switchRow
	if err := r.db.Transact(ctx, ovsdb.Select(&routers, ovsdb.Named(gateway.Router)), ovsdb.Select(&switches, ovsdb.Named(gateway.External.Switch))); err != nil {
		return f, err
	}
	if f.externalFault = ovnrow.Sole(len(switches), "logical switch", gateway.External.Switch); f.externalFault == nil {
		neighbours, err := r.readNeighbours(ctx, switches[0], gateway.External)
		if err != nil {
			return f, err
		}
		f.externalFault = neighbours.clash(gateway.External)
	}
	if f.routerFault = ovnrow.Sole(len(routers), "logical router", gateway.Router); f.routerFault == nil {
		err = f.readRouter(ctx, r.db, routers[0])
		f.ports = slices.DeleteFunc(f.ports, func(p ovnrow.RouterPort) bool { return r.owns(p.ExternalIDs) })
		f.routes = slices.DeleteFunc(f.routes, func(route ovnrow.Route) bool { return !r.owns(route.ExternalIDs) })
	}
	return f, err
}

func (f *facts) readRouter(ctx context.Context, db *ovsdb.Client, router routerRow) error {
	if router.Options["chassis"] == "" {
		router.NAT = nil // A distributed router translates only on its gateway ports.
	}
	ops := slices.Concat(ovsdb.SelectEach(&f.ports, router.Ports), ovsdb.SelectEach(&f.routes, router.Routes), ovsdb.SelectEach(&f.snat, router.NAT))
	if err := db.Transact(ctx, ops...); err != nil {
		return err
	}
	f.snat = slices.DeleteFunc(f.snat, func(rule ovnrow.NAT) bool { return rule.Type == "dnat" })

	var uuids []string
	for _, rule := range f.snat {
		if set := cmp.Or(rule.Allowed, rule.Exempted); set != nil && !slices.Contains(uuids, *set) {
			uuids = append(uuids, *set)
		}
	}
	var sets []ovnrow.AddressSet
	err := db.Transact(ctx, ovsdb.SelectEach(&sets, uuids)...)
	f.sets = map[string]ovnrow.AddressSet{}
	for _, set := range sets {
		f.sets[set.UUID] = set
	}
	return err
}

func (f facts) transitFault(transit []netip.Prefix) error {
	for _, own := range transit {
		if port, network := f.portOn(own.Overlaps); port != "" {
			return engine.Conflict.Errorf("the transit network %s overlaps %s, which the router has on its port %s", own.Masked(), network, port)
		}
	}
	return f.routerFault
}

// routeFault allows a peer prefix around one of the router's networks, which
// keeps its own traffic, but none that would take traffic from such a network.
func (f facts) routeFault(peer netip.Prefix) error {
	if port, network := f.portOn(func(p netip.Prefix) bool { return p.Overlaps(peer) && p.Bits() <= peer.Bits() }); port != "" {
		return engine.Conflict.Errorf("the peer's prefix lies in %s, which the router has on its port %s", network, port)
	}
	return nil
}

func (f facts) portOn(matches func(netip.Prefix) bool) (name string, network netip.Prefix) {
	for _, port := range f.ports {
		for _, text := range port.Networks {
			if network = ovn.ParsePrefix(text).Masked(); matches(network) {
				return port.Name, network
			}
		}
	}
	return "", network
}
