package transit

import (
	"context"
	"net"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

type switchRow struct {
	UUID  string   `ovsdb:"_uuid"`
	Ports []string `ovsdb:"ports"`
}

func (switchRow) Table() string { return "Logical_Switch" }

type neighbourRow struct {
	UUID        string            `ovsdb:"_uuid"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
	Name        string            `ovsdb:"name"`
	Addresses   []string          `ovsdb:"addresses"`
	Dynamic     *string           `ovsdb:"dynamic_addresses"`
	Options     map[string]string `ovsdb:"options"`
}

func (neighbourRow) Table() string { return "Logical_Switch_Port" }

// neighbours says who answers for each MAC and IP address on a switch.
type neighbours map[string]string

func (n neighbours) add(who string, addresses ...string) {
	for word := range strings.FieldsSeq(strings.Join(addresses, " ")) {
		if prefix := ovn.ParsePrefix(word); prefix.IsValid() {
			n[prefix.Addr().String()] = who
		} else if mac, err := net.ParseMAC(word); err == nil {
			n[mac.String()] = who
		}
	}
}

func (n neighbours) clash(own model.Port) error {
	addresses := []string{own.MAC.String()}
	for _, prefix := range own.Addresses {
		addresses = append(addresses, prefix.Addr().String())
	}
	for _, address := range addresses {
		if who, taken := n[address]; taken {
			return engine.Conflict.Errorf("%s is in use on the switch %s, by %s", address, own.Switch, who)
		}
	}
	return nil
}

// readNeighbours reads the switch's other ports, and of the routers behind them
// what could clash with our own.
func (r router) readNeighbours(ctx context.Context, external switchRow, own model.Port) (neighbours, error) {
	var ports []neighbourRow
	var routerPorts []ovnrow.RouterPort
	var rules []ovnrow.NAT
	ops := append(ovsdb.SelectEach(&ports, external.Ports), ovsdb.Gather(&routerPorts, ovsdb.Equal("mac", own.MAC.String())))
	for _, prefix := range own.Addresses {
		ops = append(ops,
			ovsdb.Gather(&routerPorts, ovsdb.Includes("networks", []string{prefix.String()})),
			ovsdb.Gather(&rules, ovsdb.Equal("external_ip", prefix.Addr().String())))
	}
	if err := r.db.Transact(ctx, ops...); err != nil {
		return nil, err
	}

	n, attached := neighbours{}, map[string]bool{}
	for _, port := range ports {
		if port.Dynamic != nil {
			port.Addresses = append(port.Addresses, *port.Dynamic)
		}
		if !r.owns(port.ExternalIDs) {
			n.add("the port "+port.Name, port.Addresses...)
			attached[port.Options["router-port"]] = true
		}
	}
	isAttached := func(p ovnrow.RouterPort) bool { return attached[p.Name] }
	for _, port := range routerPorts {
		if isAttached(port) {
			n.add("the router port "+port.Name, append(port.Networks, port.MAC)...)
		}
	}
	for _, rule := range rules {
		siblings, err := portsBeside(ctx, r.db, rule)
		if err != nil {
			return nil, err
		} else if slices.ContainsFunc(siblings, isAttached) {
			n.add("a router's "+rule.String(), rule.ExternalIP)
		}
	}
	return n, nil
}

// portsBeside reads the ports of the router that has a rule.
func portsBeside(ctx context.Context, db *ovsdb.Client, rule ovnrow.NAT) (ports []ovnrow.RouterPort, err error) {
	var routers []routerRow
	if err = db.Transact(ctx, ovsdb.Select(&routers, ovsdb.Includes("nat", []string{rule.UUID}))); err == nil && len(routers) > 0 {
		err = db.Transact(ctx, ovsdb.SelectEach(&ports, routers[0].Ports)...)
	}
	return ports, err
}
