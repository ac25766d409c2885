package ovn

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Switch is a logical switch that has a port on this chassis.
type Switch struct {
	Name string
	// Ports has, by name, those that are bound here, those bound elsewhere that
	// share an address with one of them, and the localports.
	Ports []Port
}

// Port is a logical switch port, as its binding has it.
type Port struct {
	Name, Type string
	// MAC and Addresses are of its first entry. MAC is nil if that is none.
	MAC       net.HardwareAddr
	Addresses []netip.Addr
	// AnyMAC says that it also gets what is sent to an unknown MAC.
	AnyMAC bool
	// Local says that it is bound here, or is being migrated to here.
	Local       bool
	ExternalIDs map[string]string
}

// LocalPortType is that of a port which every chassis has for itself.
const LocalPortType = "localport"

func (row portRow) on(chassis string) bool {
	return row.Chassis != nil && *row.Chassis == chassis || slices.Contains(row.Additional, chassis)
}

func (row portRow) port(chassis string) Port {
	p := Port{Name: row.LogicalPort, Type: row.Type, AnyMAC: slices.Contains(row.MAC, "unknown"), Local: row.on(chassis), ExternalIDs: row.ExternalIDs}
	if len(row.MAC) == 0 {
		return p
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(slices.Min(row.MAC)), " ")
	mac, err := net.ParseMAC(first)
	if err != nil || len(mac) != 6 {
		return p
	}
	p.MAC = mac
	for word := range strings.FieldsSeq(rest) {
		word, _, _ = strings.Cut(word, "/")
		if address, err := netip.ParseAddr(word); err == nil && !slices.Contains(p.Addresses, address) {
			p.Addresses = append(p.Addresses, address)
		}
	}
	return p
}

// claims is the MACs and addresses of a switch's local ports.
type claims map[string]bool

func (p Port) claims() (all []string) {
	if p.MAC != nil {
		all = append(all, p.MAC.String())
	}
	for _, address := range p.Addresses {
		all = append(all, address.String())
	}
	return all
}

// concern reports whether a row belongs in [Switch.Ports].
func (c claims) concern(row portRow, chassis string) bool {
	return row.on(chassis) || row.Type == LocalPortType ||
		row.Chassis != nil && slices.ContainsFunc(row.port(chassis).claims(), func(claim string) bool { return c[claim] })
}

// portsOf returns no ports unless one of them is local.
func portsOf(rows []portRow, chassis string) (ports []Port, local claims) {
	local = claims{}
	for _, row := range rows {
		if row.on(chassis) {
			for _, claim := range row.port(chassis).claims() {
				local[claim] = true
			}
		}
	}
	for _, row := range rows {
		if len(local) > 0 && local.concern(row, chassis) {
			ports = append(ports, row.port(chassis))
		}
	}
	slices.SortFunc(ports, func(a, b Port) int { return cmp.Compare(a.Name, b.Name) })
	return ports, local
}
