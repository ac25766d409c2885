package metadata

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/state/model"
)

// The MTUs that a veth takes, and the least that IPv6 does.
const minMTU, minIPv6MTU, maxMTU = 68, 1280, 65535

// share is what the switches that have a port here mean for this host.
type share struct {
	networks []model.MetadataNetwork
	off      []string          // the scopes of those that are switched off
	unknown  map[string]string // by scope
	warnings []string
}

func shareOf(settings model.Metadata, switches []ovn.Switch) share {
	s := share{unknown: map[string]string{}}
	for _, sw := range switches {
		id := model.NetworkID(sw.Name)
		network, port := networkOf(id, sw.Ports)
		switch scope := model.MetadataScope(id); {
		case !settings.Serves(sw.Name, model.PublishedSwitch(port.ExternalIDs)):
			s.off = append(s.off, scope)
		case port.MAC == nil || len(network.Guests) == 0:
		case len(model.ValidateName(id)) > 0:
			s.warnings = append(s.warnings, fmt.Sprintf("the logical switch %q gets no metadata: its name must be up to 64 letters, digits and _ . -", sw.Name))
		case slices.ContainsFunc(s.networks, func(other model.MetadataNetwork) bool { return other.ID == id }):
			s.unknown[scope] = "two logical switches have the network id " + id
		default:
			if s.networks = append(s.networks, network); len(network.Addresses) == 0 && !network.IPv6 {
				s.warnings = append(s.warnings, fmt.Sprintf("the guests of network %s cannot reach its metadata port, which has no address in their subnets", id))
			}
		}
	}
	s.networks = slices.DeleteFunc(s.networks, func(n model.MetadataNetwork) bool { return s.unknown[model.MetadataScope(n.ID)] != "" })
	slices.SortFunc(s.networks, func(a, b model.MetadataNetwork) int { return cmp.Compare(a.ID, b.ID) })
	return s
}

// networkOf also returns the metadata port, or zero. The network has no guests
// unless one with an address is here.
func networkOf(id string, ports []ovn.Port) (model.MetadataNetwork, ovn.Port) {
	var own ovn.Port
	if i := slices.IndexFunc(ports, isMetadataPort); i >= 0 {
		own = ports[i]
	}
	n := model.MetadataNetwork{ID: id, Port: own.Name, MAC: own.MAC, MTU: mtuOf(own)}
	var local []netip.Addr
	for _, p := range ports {
		if p.MAC == nil || p.Type == ovn.LocalPortType {
			continue
		}
		if p.Local && (p.Type == "" || p.Type == "external") {
			// An older Neutron gives it only to the guests' ports.
			local, n.MTU = append(local, p.Addresses...), cmp.Or(n.MTU, mtuOf(p))
		}
		n.Guests = append(n.Guests, model.Guest{
			Port: p.Name, Instance: p.ExternalIDs["neutron:device_id"], Project: p.ExternalIDs["neutron:project_id"],
			MAC: p.MAC, Addresses: p.Addresses, AnyMAC: p.AnyMAC,
		})
	}
	if len(local) == 0 {
		n.Guests = nil
	}
	n.IPv6 = slices.ContainsFunc(local, netip.Addr.Is6) && (n.MTU == 0 || n.MTU >= minIPv6MTU)
	for _, prefix := range (ovnnet.Port{ExternalIDs: own.ExternalIDs}).CIDRs() {
		if prefix.Addr().Is4() && slices.ContainsFunc(local, prefix.Contains) && !slices.Contains(n.Addresses, prefix) {
			n.Addresses = append(n.Addresses, prefix)
		}
	}
	return n, own
}

// isMetadataPort must agree with the controller, which gives guests their route.
func isMetadataPort(p ovn.Port) bool {
	return ovnnet.Port{Type: p.Type, ExternalIDs: p.ExternalIDs}.IsMetadata()
}

func mtuOf(p ovn.Port) int {
	if mtu, err := strconv.Atoi(p.ExternalIDs["neutron:mtu"]); err == nil && mtu >= minMTU && mtu <= maxMTU {
		return mtu
	}
	return 0
}

func (s share) intent(from settings) model.Intent {
	m := from.metadata
	return model.Intent{Unknown: s.unknown, MetadataHost: &model.MetadataHost{
		OVS: from.ovs.Endpoints, OVSTLS: model.TLS(from.ovs.TLS), Nova: m.Nova, RateLimit: m.RateLimit,
		Proxy: cmp.Or(m.Proxy, model.DefaultMetadataProxy()), Networks: s.networks,
	}}
}
