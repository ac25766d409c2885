package neutron

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

const (
	// The server makes every transit subnet this wide.
	transitBits = 28
	// The stock agent cuts the names of its interfaces to this.
	interfaceNameLength = 14
)

// intentOf gives each router one gateway. What is wrong with one router, or one
// connection, leaves the others alone.
func intentOf(c cloud, s Settings) model.Intent {
	intent := model.Intent{OVS: s.OVS, OVSTLS: s.OVSTLS, Unknown: map[string]string{}}
	byRouter := c.byRouter()
	for _, router := range slices.Sorted(maps.Keys(byRouter)) {
		if vpn, err := vpnOf(router, byRouter[router], c, s); err != nil {
			intent.Unknown[model.VPNScope(router)] = err.Error()
		} else {
			intent.VPNs = append(intent.VPNs, vpn)
		}
	}
	return intent
}

func vpnOf(router string, services []service, c cloud, s Settings) (model.VPN, error) {
	if s.L3 {
		return vpnInRouter(router, services, s)
	}
	vpn, err := gatewayOf(router, c.links[router], s)
	if err = cmp.Or(c.unknown[router], err); err != nil {
		return vpn, err
	}
	addServices(&vpn, services, !s.StrictProposals)
	vpn.Routes = routesBack(vpn, netip.MustParseAddr(c.links[router].RouterAddress))
	return vpn, nil
}

func (c cloud) byRouter() map[string][]service {
	byRouter := map[string][]service{}
	for _, s := range c.services {
		byRouter[s.RouterID] = append(byRouter[s.RouterID], s)
	}
	return byRouter
}

func (c cloud) routers() []string { return slices.Sorted(maps.Keys(c.byRouter())) }

func gatewayOf(router string, links routerLinks, s Settings) (model.VPN, error) {
	external, externalErr := portOf("vg", links.Gateway, s)
	external.MTU = links.ExternalNetwork.MTU
	for _, ip := range links.Gateway.FixedIPs {
		externalErr = cmp.Or(externalErr, addAddress(&external, ip.Address, links.subnets[ip.SubnetID]))
	}
	transit, transitErr := portOf("vr", links.Transit, s)
	for _, ip := range links.Transit.FixedIPs {
		transitErr = cmp.Or(transitErr, addAddress(&transit, ip.Address, subnet{CIDR: fmt.Sprint(ip.Address, "/", transitBits)}))
	}
	if _, err := netip.ParseAddr(links.RouterAddress); err != nil {
		transitErr = cmp.Or(transitErr, err)
	}

	vpn := model.VPN{Name: router, Backend: model.Backend(s.Backend), External: external, Internal: []model.Port{transit}, TunnelsOnly: true}
	switch violation := violationOf(vpn); {
	case externalErr != nil:
		return vpn, fmt.Errorf("the router's VPN gateway port: %w", externalErr)
	case transitErr != nil:
		return vpn, fmt.Errorf("the router's VPN transit port: %w", transitErr)
	case violation != "":
		return vpn, errors.New(violation)
	}
	return vpn, nil
}

// portOf names a port as the stock agent does, inside and on the switch.
func portOf(prefix string, p port, s Settings) (model.Port, error) {
	if p.ID == "" {
		return model.Port{}, errors.New("the server has none")
	}
	name := func(prefix string) string { return fmt.Sprintf("%.*s", interfaceNameLength, prefix+p.ID) }
	out := model.Port{Name: name(prefix), SwitchName: name(prefix), Bridge: s.IntegrationBridge, OVNPort: p.ID}
	if s.UseVeth {
		out.SwitchName = "tap" + strings.TrimPrefix(out.Name, prefix)
	}
	var err error
	out.MAC, err = net.ParseMAC(p.MAC)
	return out, err
}

func addAddress(p *model.Port, address string, in subnet) error {
	addr, err := netip.ParseAddr(address)
	if err != nil {
		return err
	}
	network, err := netip.ParsePrefix(in.CIDR)
	if err != nil {
		return fmt.Errorf("the subnet of %s is not known", addr)
	}
	p.Addresses = append(p.Addresses, netip.PrefixFrom(addr, network.Bits()))
	slices.SortFunc(p.Addresses, netip.Prefix.Compare)
	if via, err := netip.ParseAddr(in.Gateway); err == nil && !slices.ContainsFunc(p.Gateways, func(a netip.Addr) bool { return a.Is4() == via.Is4() }) {
		p.Gateways = append(p.Gateways, via)
		slices.SortFunc(p.Gateways, netip.Addr.Compare)
	}
	return nil
}

// routesBack leads each local prefix to the router.
func routesBack(vpn model.VPN, router netip.Addr) []model.Route {
	var routes []model.Route
	for _, conn := range vpn.Connections {
		for _, local := range conn.LocalCIDRs {
			routes = append(routes, model.Route{To: local, Via: router})
		}
	}
	slices.SortFunc(routes, func(a, b model.Route) int { return a.To.Compare(b.To) })
	return slices.Compact(routes)
}
