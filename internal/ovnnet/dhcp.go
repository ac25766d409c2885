package ovnnet

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

const (
	routesOption = "classless_static_route"
	metadataTo   = "169.254.169.254/32"
	defaultTo    = "0.0.0.0/0"

	subnetKey = "subnet_id"
	// routeKey has the instance and the network that added the route to the metadata address.
	routeKey = "plumbline-metadata-route"
	// defaultKey says that the default route came with it. A client that gets
	// any route by this option ignores the option "router".
	defaultKey = "plumbline-default-route"
)

// DHCP is a row of DHCP options.
type DHCP struct {
	UUID        string            `ovsdb:"_uuid"`
	CIDR        string            `ovsdb:"cidr"`
	Options     map[string]string `ovsdb:"options"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
}

func (DHCP) Table() string { return "DHCP_Options" }

// Subnet returns the id of the subnet in Neutron, and whether the row is for all of its ports.
func (o DHCP) Subnet() (id string, shared bool) {
	return o.ExternalIDs[subnetKey], o.ExternalIDs["port_id"] == ""
}

// Address reads an option that holds an address, or a list that begins with one.
func (o DHCP) Address(option string) netip.Addr {
	var address netip.Addr
	if words := wordsOf(o.Options[option]); len(words) > 0 {
		address, _ = netip.ParseAddr(words[0])
	}
	return address
}

// wordsOf splits a list, as OVN writes one in a column of text.
func wordsOf(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune("{}, \t", r) })
}

// route keeps the spelling that it was found in.
type route struct{ to, via string }

// isMetadata allows for OVN's reading of a bare address.
func (r route) isMetadata() bool { return r.to == metadataTo || r.to+"/32" == metadataTo }

func (r route) isDefault() bool { return r.to == defaultTo }

func (o DHCP) routes() (routes []route, err error) {
	for pair := range slices.Chunk(wordsOf(o.Options[routesOption]), 2) {
		if len(pair) < 2 {
			return nil, fmt.Errorf("%s is not a list of prefixes and next hops: %q", routesOption, o.Options[routesOption])
		}
		routes = append(routes, route{pair[0], pair[1]})
	}
	return routes, nil
}

// MetadataVia returns the next hop of each route to the metadata address.
func (o DHCP) MetadataVia() (via []netip.Addr) {
	routes, _ := o.routes() // A write says what is wrong.
	for _, r := range routes {
		if address, err := netip.ParseAddr(r.via); err == nil && r.isMetadata() {
			via = append(via, address)
		}
	}
	return via
}

// Named returns the texts in which the options name other hosts: routers, servers, and the next hops of all routes but ours.
func (o DHCP) Named() (texts []string) {
	for option, value := range o.Options {
		// The server may be a metadata port, and Microsoft's routes may lead to one.
		if option != "server_id" && !strings.HasSuffix(option, routesOption) {
			texts = append(texts, value)
		}
	}
	routes, _ := o.routes()
	for _, r := range routes {
		if !r.isMetadata() {
			texts = append(texts, r.via)
		}
	}
	return texts
}

// DefaultStale reports whether a default route that came with ours, or should have, differs from the option "router".
func (o DHCP) DefaultStale() bool {
	via := o.MetadataVia()
	if len(via) == 0 {
		return false
	}
	have, _ := o.routes()
	want, _, _ := o.routed(via[0])
	return !slices.Equal(defaults(have), defaults(want))
}

func defaults(routes []route) []route {
	return slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return !r.isDefault() })
}

// routed returns the routes with ours, and whether the default route among them is ours too.
func (o DHCP) routed(via netip.Addr) (routes []route, withDefault bool, err error) {
	routes, err = o.routes()
	withDefault = o.ExternalIDs[defaultKey] != ""
	routes = slices.DeleteFunc(routes, func(r route) bool { return r.isMetadata() || withDefault && r.isDefault() })
	withDefault = withDefault || len(routes) == 0
	if router := o.Address("router"); withDefault && router.IsValid() {
		routes = append(routes, route{defaultTo, router.String()})
	}
	return slices.Insert(routes, 0, route{metadataTo, via.String()}), withDefault, err
}

func (db *DB) routeMark(network string) string { return db.Instance + "/" + network }

// RoutedBy returns the network of this instance that added the route, if one
// did, and whether any instance's did.
func (db *DB) RoutedBy(o DHCP) (network string, marked bool) {
	mark := o.ExternalIDs[routeKey]
	if network, ours := strings.CutPrefix(mark, db.routeMark("")); ours {
		return network, true
	}
	return "", mark != ""
}

// Route gives guests the route to a network's metadata port, in place of any
// other but one that another network has added.
func (db *DB) Route(ctx context.Context, uuid, network string, via netip.Addr) error {
	return db.editRoutes(ctx, uuid, func(o DHCP) ([]route, map[string]string, error) {
		if owner, marked := db.RoutedBy(o); marked && owner != network {
			return nil, nil, ovsdb.ErrUnmet
		}
		routes, withDefault, err := o.routed(via)
		marks := map[string]string{routeKey: db.routeMark(network), defaultKey: ""}
		if withDefault {
			marks[defaultKey] = "true"
		}
		return routes, marks, err
	})
}

// Unroute takes out the routes to the metadata address that lead by these next
// hops. Our default route goes too, unless other routes have come to need it.
func (db *DB) Unroute(ctx context.Context, uuid string, via []netip.Addr) error {
	return db.editRoutes(ctx, uuid, func(o DHCP) ([]route, map[string]string, error) {
		routes, err := o.routes()
		routes = slices.DeleteFunc(routes, func(r route) bool {
			return r.isMetadata() && slices.ContainsFunc(via, func(a netip.Addr) bool { return a.String() == r.via })
		})
		if o.ExternalIDs[defaultKey] != "" && len(routes) == len(defaults(routes)) {
			routes = nil
		}
		return routes, map[string]string{routeKey: "", defaultKey: ""}, err
	})
}

func (db *DB) editRoutes(ctx context.Context, uuid string, edit func(DHCP) (_ []route, marks map[string]string, _ error)) error {
	var rows []DHCP
	this := ovsdb.UUID(uuid)
	if err := db.Transact(ctx, ovsdb.Select(&rows, this)); err != nil || len(rows) == 0 {
		return err
	}
	routes, marks, err := edit(rows[0])
	if err != nil {
		return err
	}
	var pairs []string
	for _, r := range routes {
		pairs = append(pairs, r.to+","+r.via)
	}
	list := ""
	if len(pairs) > 0 {
		list = "{" + strings.Join(pairs, ", ") + "}"
	}
	return db.Transact(ctx, slices.Concat(
		[]ovsdb.Op{ovsdb.Require[DHCP](this, ovsdb.Equal("options", rows[0].Options))},
		setKeys[DHCP]("options", uuid, map[string]string{routesOption: list}), setKeys[DHCP](idsColumn, uuid, marks))...)
}
