package ovnrow

import (
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

// tables lists the kinds of rows, parents first. The columns are those of OVN 23.03.
func tables() []table {
	return []table{handler[Switch]{}, handler[RouterPort]{}, handler[SwitchPort]{}, handler[AddressSet]{}, handler[Route]{}}
}

// Switch is a logical switch. It is not deleted while it has a foreign port.
type Switch struct {
	UUID        string            `ovsdb:"_uuid"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
	Name        string            `ovsdb:"name"`
}

func (Switch) Table() string { return "Logical_Switch" }

func (Switch) layout() layout { return layout{kind: switchRef{}.kind(), contents: "ports"} }

func (s Switch) identity(string) (string, ovsdb.Condition) { return s.Name, ovsdb.Named(s.Name) }

// SwitchPort is a port of a logical switch.
type SwitchPort struct {
	UUID         string            `ovsdb:"_uuid"`
	ExternalIDs  map[string]string `ovsdb:"external_ids"`
	Name         string            `ovsdb:"name"`
	Type         string            `ovsdb:"type"`
	Addresses    []string          `ovsdb:"addresses"`
	PortSecurity []string          `ovsdb:"port_security"`
	Options      map[string]string `ovsdb:"options"`
	Enabled      *bool             `ovsdb:"enabled"`
}

func (SwitchPort) Table() string { return "Logical_Switch_Port" }

func (SwitchPort) layout() layout {
	return layout{kind: "ovn-switch-port", parent: heldBy[switchRef]("ports")}
}

func (p SwitchPort) identity(string) (string, ovsdb.Condition) { return p.Name, ovsdb.Named(p.Name) }

// RouterPort is a port of a logical router.
type RouterPort struct {
	UUID        string            `ovsdb:"_uuid"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
	Name        string            `ovsdb:"name"`
	MAC         string            `ovsdb:"mac"`
	Networks    []string          `ovsdb:"networks"`
	Enabled     *bool             `ovsdb:"enabled"`
}

func (RouterPort) Table() string { return "Logical_Router_Port" }

func (RouterPort) layout() layout {
	return layout{kind: "ovn-router-port", parent: heldBy[routerRef]("ports")}
}

func (p RouterPort) identity(string) (string, ovsdb.Condition) { return p.Name, ovsdb.Named(p.Name) }

// Route is a static route of a logical router.
type Route struct {
	UUID        string            `ovsdb:"_uuid"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
	Prefix      string            `ovsdb:"ip_prefix"`
	Nexthop     string            `ovsdb:"nexthop"`
	OutputPort  *string           `ovsdb:"output_port"`
	Policy      *string           `ovsdb:"policy"`
	RouteTable  string            `ovsdb:"route_table"`
}

func (Route) Table() string { return "Logical_Router_Static_Route" }

func (Route) layout() layout {
	return layout{kind: "ovn-route", parent: heldBy[routerRef]("static_routes"), local: true}
}

func (r Route) identity(router string) (string, ovsdb.Condition) {
	name := r.Prefix
	if prefix := ovn.ParsePrefix(r.Prefix); prefix.IsValid() {
		name = prefix.Masked().String()
	}
	if r.Policy != nil && *r.Policy == "src-ip" {
		name = "from " + name
	}
	if r.RouteTable != "" {
		name += " in table " + r.RouteTable
	}
	return name + " on " + router, ovsdb.Equal("ip_prefix", r.Prefix)
}

// AddressSet is a named set of prefixes.
type AddressSet struct {
	UUID        string            `ovsdb:"_uuid"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
	Name        string            `ovsdb:"name"`
	Addresses   []string          `ovsdb:"addresses"`
}

func (AddressSet) Table() string { return "Address_Set" }

func (AddressSet) layout() layout { return layout{kind: "ovn-address-set"} }

func (s AddressSet) identity(string) (string, ovsdb.Condition) { return s.Name, ovsdb.Named(s.Name) }
