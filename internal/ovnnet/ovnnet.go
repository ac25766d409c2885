// Package ovnnet reads logical switches from OVN's Northbound database, and
// writes the few things on them that metadata needs.
//
// Switches and DHCP options belong to others, and several hosts write at once.
// So each write changes single keys, and fails with [ovsdb.ErrUnmet] if what it
// was based on has changed.
package ovnnet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

const (
	idsColumn = "external_ids"
	// readTimeout allows for a large cloud's tables.
	readTimeout = 20 * time.Second
)

// DB is one instance's connection. It is safe for concurrent use.
type DB struct {
	*ovsdb.Client
	Instance string
}

// Open returns a client. Unless changed is nil it keeps watch, and calls that at
// each change and interruption.
func Open(remote ovsdb.Remote, instance string, changed func()) (*DB, error) {
	tables := []ovsdb.Row{Switch{}, Port{}, DHCP{}, RouterPort{}, Router{}, NAT{}, Group{}, LoadBalancer{}}
	var watch *ovsdb.Watch
	if changed != nil {
		watch = &ovsdb.Watch{Tables: tables, Changed: func(_, _ ovsdb.Row) { changed() }, Interrupted: changed}
	}
	remote.Timeout = readTimeout
	client, err := ovsdb.New(remote, ovsdb.Database{Name: "OVN_Northbound", Tables: append(slices.Clip(tables), global{})}, watch)
	if err != nil {
		return nil, err
	}
	return &DB{client, instance}, nil
}

// Rows is a part of the database.
type Rows struct {
	Switches      []Switch
	Ports         []Port
	DHCP          []DHCP
	RouterPorts   []RouterPort
	Routers       []Router
	NAT           []NAT
	Groups        []Group
	LoadBalancers []LoadBalancer
}

// All reads every network, as of one moment.
func (db *DB) All(ctx context.Context) (r Rows, err error) {
	err = db.Transact(ctx, ovsdb.Select(&r.Switches), ovsdb.Select(&r.Ports), ovsdb.Select(&r.DHCP), ovsdb.Select(&r.RouterPorts),
		ovsdb.Select(&r.Routers), ovsdb.Select(&r.NAT), ovsdb.Select(&r.Groups), ovsdb.Select(&r.LoadBalancers))
	return r, err
}

// AllButGuests is [DB.All] with no ports but local ports.
func (db *DB) AllButGuests(ctx context.Context) (r Rows, err error) {
	err = db.Transact(ctx, ovsdb.Select(&r.Switches), ovsdb.Select(&r.Ports, ovsdb.Equal("type", localPort)), ovsdb.Select(&r.DHCP))
	return r, err
}

// Network reads the switches that have one of the names, with all that they
// refer to, and the DHCP options to which the network has added its route.
func (db *DB) Network(ctx context.Context, id string, names ...string) (r Rows, err error) {
	ops := append(gatherNamed(&r.Switches, names), ovsdb.Gather(&r.DHCP, ovsdb.Includes(idsColumn, map[string]string{routeKey: db.routeMark(id)})))
	if err := db.Transact(ctx, ops...); err != nil {
		return r, err
	}
	ops = nil
	for _, s := range r.Switches {
		ops = append(ops, ovsdb.SelectEach(&r.Ports, s.Ports)...)
	}
	if err := db.Transact(ctx, ops...); err != nil {
		return r, err
	}
	options, peers := map[string]bool{}, []string{}
	for _, port := range r.Ports {
		if port.DHCP != nil {
			options[*port.DHCP] = true
		}
		if peer := port.Peer(); peer != "" {
			peers = append(peers, peer)
		}
	}
	for _, row := range r.DHCP {
		delete(options, row.UUID)
	}
	if err := db.Transact(ctx, append(gatherNamed(&r.RouterPorts, peers), ovsdb.SelectEach(&r.DHCP, slices.Collect(maps.Keys(options)))...)...); err != nil {
		return r, err
	}
	err = db.addVirtualAddresses(ctx, &r)
	return r, err
}

// addVirtualAddresses reads the routers of the router ports, their NAT, and their and the switches' load balancers.
func (db *DB) addVirtualAddresses(ctx context.Context, r *Rows) error {
	var ops []ovsdb.Op
	for _, port := range r.RouterPorts {
		ops = append(ops, ovsdb.Gather(&r.Routers, ovsdb.Includes("ports", []string{port.UUID})))
	}
	if err := db.Transact(ctx, ops...); err != nil {
		return err
	}
	var nat, groups, balancers []string
	for _, s := range r.Switches {
		groups, balancers = append(groups, s.Groups...), append(balancers, s.LoadBalancers...)
	}
	for _, router := range r.Routers {
		nat, groups, balancers = append(nat, router.NAT...), append(groups, router.Groups...), append(balancers, router.LoadBalancers...)
	}
	if err := db.Transact(ctx, append(ovsdb.SelectEach(&r.NAT, nat), ovsdb.SelectEach(&r.Groups, groups)...)...); err != nil {
		return err
	}
	for _, group := range r.Groups {
		balancers = append(balancers, group.LoadBalancers...)
	}
	return db.Transact(ctx, ovsdb.SelectEach(&r.LoadBalancers, balancers)...)
}

// NeutronNetwork reads a switch of Neutron's, its metadata ports, and the DHCP options of its subnets.
func (db *DB) NeutronNetwork(ctx context.Context, name string, subnets []string) (r Rows, err error) {
	ops := append(gatherNamed(&r.Switches, []string{name}),
		ovsdb.Select(&r.Ports, ovsdb.Equal("type", localPort), ovsdb.Includes(idsColumn, map[string]string{networkNameKey: name})))
	for _, id := range subnets {
		ops = append(ops, ovsdb.Gather(&r.DHCP, ovsdb.Includes(idsColumn, map[string]string{subnetKey: id})))
	}
	err = db.Transact(ctx, ops...)
	return r, err
}

// global counts the changes that ovn-northd has been asked about, and has passed on.
type global struct {
	UUID   string `ovsdb:"_uuid"`
	Asked  int    `ovsdb:"nb_cfg"`
	Passed int    `ovsdb:"sb_cfg"`
}

func (global) Table() string { return "NB_Global" }

// Settle is "ovn-nbctl --wait=sb sync".
func (db *DB) Settle(ctx context.Context) error {
	var rows []global
	if err := db.Transact(ctx, ovsdb.Increment[global]("nb_cfg", ovsdb.AtLeast("nb_cfg", 0)), ovsdb.Select(&rows)); err != nil || len(rows) == 0 {
		return err
	}
	err := db.Transact(ctx, ovsdb.Await[global](readTimeout, ovsdb.UUID(rows[0].UUID), ovsdb.AtLeast("sb_cfg", rows[0].Asked)))
	if errors.Is(err, ovsdb.ErrUnmet) {
		return errors.New("ovn-northd does not answer")
	}
	return err
}

func gatherNamed[R ovsdb.Row](into *[]R, names []string) (ops []ovsdb.Op) {
	for _, name := range names {
		ops = append(ops, ovsdb.Gather(into, ovsdb.Named(name)))
	}
	return ops
}

// setKeys writes single keys of a row's map. An empty value removes its key.
func setKeys[R ovsdb.Row](column, uuid string, values map[string]string) []ovsdb.Op {
	this := ovsdb.UUID(uuid)
	ops := []ovsdb.Op{ovsdb.Remove[R](column, slices.Collect(maps.Keys(values)), this)}
	set := maps.Clone(values)
	if maps.DeleteFunc(set, func(_, value string) bool { return value == "" }); len(set) > 0 {
		ops = append(ops, ovsdb.Add[R](column, set, this))
	}
	return ops
}
