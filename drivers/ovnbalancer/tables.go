package ovnbalancer

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

func northTables() []ovsdb.Row {
	return []ovsdb.Row{switchRow{}, portRow{}, routerRow{}, routerPortRow{}, ovnrow.LoadBalancerRow{}, ovnrow.HealthCheck{}}
}

func holding(port string) ovsdb.Condition { return ovsdb.Includes("ports", []string{port}) }

type switchRow struct {
	UUID          string   `ovsdb:"_uuid"`
	Name          string   `ovsdb:"name"`
	Ports         []string `ovsdb:"ports"`
	LoadBalancers []string `ovsdb:"load_balancer"`
}

func (switchRow) Table() string { return "Logical_Switch" }

type routerRow switchRow

func (routerRow) Table() string { return "Logical_Router" }

// The types of a switch's port that shape the network.
const (
	toRouter   = "router"
	toPhysical = "localnet"
)

const routerPortOption = "router-port"

type portRow struct {
	UUID         string            `ovsdb:"_uuid"`
	ExternalIDs  map[string]string `ovsdb:"external_ids"`
	Name         string            `ovsdb:"name"`
	Type         string            `ovsdb:"type"`
	Addresses    []string          `ovsdb:"addresses"`
	Dynamic      *string           `ovsdb:"dynamic_addresses"`
	PortSecurity []string          `ovsdb:"port_security"`
	DHCP         *string           `ovsdb:"dhcpv4_options"`
	Options      map[string]string `ovsdb:"options"`
}

func (portRow) Table() string { return "Logical_Switch_Port" }

func (p portRow) id() string { return p.UUID }

// addresses includes those that a port only reserves, as a VIP's does.
func (p portRow) addresses() (all []netip.Addr) {
	text := strings.Join(p.Addresses, " ") + " " + p.ExternalIDs[cidrsKey]
	if p.Dynamic != nil {
		text += " " + *p.Dynamic
	}
	for word := range strings.FieldsSeq(text) {
		if prefix := ovn.ParsePrefix(word); prefix.IsValid() {
			all = append(all, prefix.Addr())
		}
	}
	return all
}

func (p portRow) leadsToStrangers() bool {
	return p.Type == "l2gateway" || p.Type == "vtep" || slices.Contains(p.Addresses, "unknown") && len(p.addresses()) == 0
}

type routerPortRow struct {
	UUID           string   `ovsdb:"_uuid"`
	Name           string   `ovsdb:"name"`
	Networks       []string `ovsdb:"networks"`
	GatewayChassis []string `ovsdb:"gateway_chassis"`
	ChassisGroup   *string  `ovsdb:"ha_chassis_group"`
}

func (routerPortRow) Table() string { return "Logical_Router_Port" }

func (p routerPortRow) isGateway() bool { return len(p.GatewayChassis) > 0 || p.ChassisGroup != nil }

type globalRow struct {
	UUID    string            `ovsdb:"_uuid"`
	Options map[string]string `ovsdb:"options"`
}

func (globalRow) Table() string { return "NB_Global" }

// rivalRow is as much of any load balancer as could clash with ours.
type rivalRow struct {
	UUID     string            `ovsdb:"_uuid"`
	Name     string            `ovsdb:"name"`
	Protocol *string           `ovsdb:"protocol"`
	VIPs     map[string]string `ovsdb:"vips"`
}

func (rivalRow) Table() string { return ovnrow.LoadBalancerRow{}.Table() }

func (r rivalRow) id() string { return r.UUID }

// takes reports whether it has one of the listeners' ports at a VIP, or all of that address.
func (r rivalRow) takes(vip netip.Prefix, listeners []model.Listener) bool {
	_, whole := r.VIPs[vip.Addr().String()]
	return whole || slices.ContainsFunc(listeners, func(l model.Listener) bool {
		_, taken := r.VIPs[frontEnd(vip, l)]
		return taken && strings.EqualFold(protocolOf(r.Protocol), string(l.Protocol))
	})
}

// The Southbound database.

// translatedRow is what ovn-northd has made of a load balancer.
type translatedRow struct {
	UUID string            `ovsdb:"_uuid"`
	VIPs map[string]string `ovsdb:"vips"`
}

func (translatedRow) Table() string { return "Load_Balancer" }

type monitorRow struct {
	UUID        string  `ovsdb:"_uuid"`
	LogicalPort string  `ovsdb:"logical_port"`
	IP          string  `ovsdb:"ip"`
	Port        int     `ovsdb:"port"`
	Protocol    *string `ovsdb:"protocol"`
	Status      *string `ovsdb:"status"`
}

func (monitorRow) Table() string { return "Service_Monitor" }

// protocolOf reads a column in which none means TCP.
func protocolOf(column *string) string {
	if column == nil {
		return "tcp"
	}
	return *column
}
