package model

import (
	"cmp"
	"fmt"
	"slices"
)

// Verdict is what a policy means for a network.
type Verdict struct {
	// Switch is the position that counts, and what the logical switch is to say.
	Switch  Switch
	Enabled bool
	// OnPort is what the metadata port is to say. Agents do not know the
	// default, so there an inherited off is spelt out.
	OnPort Switch

	// TendsPorts is false where ports and routes are left exactly as they are.
	TendsPorts bool
	// ServerRoutes means that Neutron itself gives guests the route to a metadata port.
	ServerRoutes bool
	// Keeper is the port that stays, if there is one. It is nil too if one is still to be made.
	Keeper  *MetadataPort
	Removed []MetadataPort
	// Notes are for the operator: what is amiss and is left so.
	Notes []string
}

// Judge is pure.
func (p NetworkPolicy) Judge(n Network) Verdict {
	v := Verdict{
		Switch:       cmp.Or(p.Setting.Switch, n.Attribute),
		Enabled:      !p.Retired && metadataEnabled(p.Default, p.Setting.Switch, n.Attribute),
		TendsPorts:   p.Sync != SyncOff && !n.PortsUnknown && n.Fault == "" && (n.Row != "" || n.Manager == PlainOVN),
		ServerRoutes: n.Manager == ExtendedNeutron || n.Manager == StockNeutron && p.Default,
	}
	if v.OnPort = v.Switch; p.Retired {
		v.OnPort = SwitchUnset
	} else if !v.Enabled && !p.DefaultAssumed {
		v.OnPort = SwitchOff
	}
	if faults := ValidateName(n.ID); len(faults) > 0 { // No agent could name its namespace.
		if v.TendsPorts = false; v.Enabled && n.Guests {
			v.note("it gets no metadata port: %s", faults[0].Cause)
		}
	}
	if n.Contradicted {
		v.note("it has both tags, so metadata is off")
	}
	if v.TendsPorts {
		v.choosePorts(p, n)
	} else if len(n.Ports) > 0 {
		v.Keeper = &n.Ports[0]
	}
	switch {
	case len(p.Setting.Addresses) == 0 || !v.Enabled:
	case p.Sync == SyncOff:
		v.note("its addresses in the file are not used: the sync mode is off")
	case v.Keeper != nil && !v.Keeper.Ours:
		v.note("its addresses in the file are not used: the port %s is another's", v.Keeper.ID)
	}
	if v.TendsPorts && v.Enabled {
		v.noteUnreachable(p, n)
	}
	return v
}

func (v *Verdict) note(format string, args ...any) {
	v.Notes = append(v.Notes, fmt.Sprintf(format, args...))
}

func (v *Verdict) choosePorts(p NetworkPolicy, n Network) {
	surplus := n.Ports
	if len(surplus) > 0 && !p.Retired {
		serves := v.servesDHCP(n, surplus[0])
		if serves != "" && !v.Enabled {
			v.note("metadata is off, but its port stays: it is the DHCP server of %s, which has no gateway", serves)
		}
		if serves != "" || v.Enabled {
			v.Keeper, surplus = &surplus[0], surplus[1:]
		}
	}
	// In a cloud the switch is its owner's word about the port. A file says nothing of ports that others made.
	asked := n.Manager != PlainOVN && n.Attribute == SwitchOff
	guessed := p.DefaultAssumed && v.Switch == SwitchUnset
	for _, port := range surplus {
		switch {
		case port.Ours || asked || p.Sync == SyncRepair && !guessed:
			v.Removed = append(v.Removed, port)
		case p.Retired || guessed:
		case v.Keeper != nil:
			v.note("it has a second metadata port, %s, which sync mode repair would remove", port.ID)
		default:
			v.note("metadata is off, but it has the metadata port %s, which sync mode repair would remove", port.ID)
		}
	}
	if v.Enabled && v.Keeper != nil && v.Keeper.Damaged && n.Manager != PlainOVN && p.Sync != SyncRepair {
		v.note("its metadata port %s is missing from OVN, and sync mode repair would replace it", v.Keeper.ID)
	}
}

// servesDHCP names a subnet that would have no DHCP without the port.
func (v *Verdict) servesDHCP(n Network, port MetadataPort) string {
	for _, subnet := range n.Subnets {
		if v.ServerRoutes && subnet.DHCP && !subnet.Gateway {
			return subnet.Prefix.String()
		}
	}
	for _, row := range n.DHCP {
		if row.Shared && !row.Router.IsValid() && row.Server.IsValid() && row.Server == port.AddressIn(row.Prefix) {
			return row.Prefix.String()
		}
	}
	return ""
}

// noteUnreachable says why guests may get no metadata although it is on.
func (v *Verdict) noteUnreachable(p NetworkPolicy, n Network) {
	hasAddress := v.Keeper != nil && slices.ContainsFunc(v.Keeper.Addresses, func(a PortAddress) bool { return a.Addr.Is4() })
	usable := hasAddress || len(p.Setting.Addresses) > 0 || slices.ContainsFunc(n.Subnets, func(s NetworkSubnet) bool { return s.DHCP })
	if !usable && (n.Guests || len(n.Subnets) > 0) {
		v.note("metadata is on, but it has no IPv4 subnet with DHCP, so guests reach it only over IPv6")
	}
	for _, subnet := range n.Subnets {
		via := subnet.MetadataHostRoutes()
		if subnet.DHCP && !subnet.Gateway && n.Manager != PlainOVN && !v.ServerRoutes {
			v.note("%s has no gateway, and so no DHCP and no route to metadata while the server's ovn_metadata_enabled is false", subnet.Prefix)
		} else if subnet.DHCP && len(via) > 0 && !subnet.RouteOurs && v.Keeper != nil && !slices.Contains(via, v.Keeper.AddressIn(subnet.Prefix)) {
			v.note("a host route of %s sends metadata requests to %s, which is not the metadata port", subnet.Prefix, via[0])
		}
	}
	if n.Manager != PlainOVN || v.Keeper == nil {
		return
	}
	for _, row := range n.DHCP {
		switch address := v.Keeper.AddressIn(row.Prefix); {
		case !row.Shared:
		case !address.IsValid() && !v.Keeper.Ours:
			v.note("its metadata port %s has no address in %s", v.Keeper.ID, row.Prefix)
		case len(row.Via) > 0 && !slices.Contains(row.Via, address) && !p.MayRoute(row):
			v.note("the DHCP options of %s send metadata requests to %s, which is not the metadata port", row.Prefix, row.Via[0])
		}
	}
}

// MayRoute reports whether a row's route to the metadata address is ours to write.
func (p NetworkPolicy) MayRoute(row DHCPOptions) bool {
	return row.RouteOwner == RouteOurs || len(row.Via) == 0 || row.RouteOwner == RouteUnmarked && p.Sync == SyncRepair
}
