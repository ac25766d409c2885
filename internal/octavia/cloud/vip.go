package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

const (
	portOwner = "Octavia"
	// ovnVIPPrefix, on a port without an owner, has Neutron keep OVN from answering ARP for it.
	ovnVIPPrefix = "ovn-lb-vip-"
)

// vipRules is the operator's say in where VIPs go.
type vipRules struct {
	byPort, bySubnet, byNetwork bool
	networks                    []string // empty: any
}

func (r vipRules) check(request tenant.VIPRequest) error {
	switch {
	case request.Port != "" && !r.byPort:
		return tenant.ErrInvalid.Errorf("this cloud does not allow vip_port_id")
	case request.Subnet != "" && !r.bySubnet:
		return tenant.ErrInvalid.Errorf("this cloud does not allow vip_subnet_id")
	case request.Network != "" && !r.byNetwork:
		return tenant.ErrInvalid.Errorf("this cloud does not allow vip_network_id")
	case request.Port+request.Subnet+request.Network == "":
		return tenant.ErrInvalid.Errorf("a VIP needs vip_port_id, vip_subnet_id or vip_network_id")
	}
	return nil
}

func (n *networks) Subnet(ctx context.Context, caller tenant.Caller, id string) (tenant.Subnet, error) {
	s, err := see[subnet](ctx, n, caller, "subnet", id)
	if err == nil {
		_, err = n.usable(ctx, caller, s.Network)
	}
	if err != nil {
		return tenant.Subnet{}, err
	}
	return tenant.Subnet{ID: s.ID, Network: s.Network, CIDR: s.CIDR}, nil
}

// usable fetches a network on which the caller could make a port. Seeing it is
// not enough: everyone sees an external one.
func (n *networks) usable(ctx context.Context, caller tenant.Caller, id string) (network, error) {
	net, err := see[network](ctx, n, caller, "network", id)
	if err == nil && !net.Shared && !controls(caller, net.object) {
		err = tenant.ErrInvalid.Errorf("the network %s is neither your project's nor shared with it", id)
	}
	return net, err
}

func controls(caller tenant.Caller, o object) bool { return caller.MayWrite(o.Project) }

func (n *networks) Reserve(ctx context.Context, caller tenant.Caller, request tenant.VIPRequest) (tenant.VIP, error) {
	if err := n.rules.check(request); err != nil {
		return tenant.VIP{}, err
	} else if request.Port != "" {
		return n.onPort(ctx, caller, request)
	}
	vip, err := n.place(ctx, caller, request)
	if err != nil {
		return tenant.VIP{}, err
	}
	held, err := n.holdingsOf(ctx, request.LoadBalancer)
	if err != nil {
		return tenant.VIP{}, err
	}
	return held.reserve(ctx, request.LoadBalancer, request.Project, request.Provider, vip)
}

// place settles the network and the subnets of a request, as the caller.
func (n *networks) place(ctx context.Context, caller tenant.Caller, request tenant.VIPRequest) (vip tenant.VIP, err error) {
	var first subnet
	if request.Subnet != "" {
		if first, err = see[subnet](ctx, n, caller, "subnet", request.Subnet); err != nil {
			return vip, err
		}
	}
	net, err := n.usable(ctx, caller, cmp.Or(request.Network, first.Network))
	if err != nil {
		return vip, err
	} else if len(n.rules.networks) > 0 && !slices.Contains(n.rules.networks, net.ID) {
		return vip, tenant.ErrInvalid.Errorf("this cloud does not allow a VIP on the network %s", net.ID)
	}
	if request.Subnet == "" {
		if first, err = n.chooseSubnet(ctx, caller, net, request.Address); err != nil {
			return vip, err
		}
	}
	vip = tenant.VIP{Network: net.ID, Address: tenant.Address{Subnet: first.ID, IP: request.Address}, Additional: request.Additional}
	var used []string
	for index, address := range vip.Addresses() {
		s := first
		if index > 0 {
			if s, err = see[subnet](ctx, n, caller, "subnet", address.Subnet); err != nil {
				return vip, err
			}
		}
		switch ip := address.IP; {
		case s.Network != net.ID:
			return vip, tenant.ErrInvalid.Errorf("the subnet %s is not on the network %s", s.ID, net.ID)
		case slices.Contains(used, s.ID):
			return vip, tenant.ErrInvalid.Errorf("the subnet %s has two VIPs", s.ID)
		case ip.IsValid() && (!s.CIDR.Contains(ip) || ip == s.Gateway):
			return vip, tenant.ErrInvalid.Errorf("%s is not an address for a host on the subnet %s", ip, s.ID)
		case ip.IsValid() && request.Port == "" && !s.allocates(ip) && !controls(caller, net.object): // Something outside Neutron may have it.
			return vip, tenant.ErrInvalid.Errorf("%s is outside the allocation pools of the subnet %s, which is not your project's", ip, s.ID)
		}
		used = append(used, s.ID)
	}
	return vip, nil
}

// chooseSubnet takes the oldest that can hold the address, and IPv4 before IPv6.
func (n *networks) chooseSubnet(ctx context.Context, caller tenant.Caller, net network, address netip.Addr) (subnet, error) {
	subnets, err := list[subnet](ctx, n, "subnets", url.Values{"network_id": {net.ID}})
	if err != nil {
		return subnet{}, err
	}
	slices.SortFunc(subnets, func(a, b subnet) int {
		return cmp.Or(cmp.Compare(a.CIDR.Addr().BitLen(), b.CIDR.Addr().BitLen()), a.byAge(b.object))
	})
	if s, found := find(subnets, func(s subnet) bool { return !address.IsValid() || s.CIDR.Contains(address) }); found {
		return see[subnet](ctx, n, caller, "subnet", s.ID)
	}
	return subnet{}, tenant.ErrInvalid.Errorf("the network %s has no subnet for the VIP", net.ID)
}

// onPort takes the addresses of a user's own port, which is never changed or deleted.
func (n *networks) onPort(ctx context.Context, caller tenant.Caller, request tenant.VIPRequest) (vip tenant.VIP, err error) {
	p, err := see[port](ctx, n, caller, "port", request.Port)
	switch {
	case err != nil:
		return vip, err
	case p.Project != request.Project: // A network's owner sees others' ports on it.
		return vip, tenant.ErrInvalid.Errorf("the port %s is not in the load balancer's project", p.ID)
	case p.Owner != "" || p.Device != "":
		return vip, tenant.ErrConflict.Errorf("the port %s is in use", p.ID)
	case request.Network != "" && request.Network != p.Network:
		return vip, tenant.ErrInvalid.Errorf("the port %s is not on the network %s", p.ID, request.Network)
	case request.Provider == model.ProviderOVN && !strings.HasPrefix(p.Name, ovnVIPPrefix):
		return vip, tenant.ErrInvalid.Errorf("the ovn provider needs a port whose name begins with %s, or Neutron has OVN answer for its address", ovnVIPPrefix)
	}
	addresses := append([]tenant.Address{{Subnet: request.Subnet, IP: request.Address}}, request.Additional...)
	for i, a := range addresses {
		matches := slices.DeleteFunc(slices.Clone(p.FixedIPs), func(ip fixedIP) bool {
			return a.Subnet != "" && a.Subnet != ip.Subnet || a.IP.IsValid() && a.IP != ip.Address
		})
		if len(matches) != 1 {
			return vip, tenant.ErrInvalid.Errorf("%d of the addresses of the port %s fit a VIP: name one by its subnet or address", len(matches), p.ID)
		}
		addresses[i] = tenant.Address{Subnet: matches[0].Subnet, IP: matches[0].Address, Port: p.ID}
	}
	request.Network, request.Subnet, request.Address, request.Additional = p.Network, addresses[0].Subnet, addresses[0].IP, addresses[1:]
	vip, err = n.place(ctx, caller, request)
	vip.Address.Port = p.ID
	return vip, err
}

// reserve sees to it that ports of ours hold a VIP's addresses, and fills in what was left open.
func (h *holdings) reserve(ctx context.Context, loadBalancer, project string, provider model.Provider, vip tenant.VIP) (tenant.VIP, error) {
	addresses := vip.Addresses()
	onePort := len(addresses)
	if provider == model.ProviderOVN {
		onePort = 1
	}
	for first := 0; first < len(addresses); first += onePort {
		share := addresses[first : first+onePort]
		want := port{
			object: object{ID: share[0].Port, Name: "octavia-lb-" + loadBalancer, Project: project}, Network: vip.Network, Secured: true,
			wiring: wiring{Owner: portOwner, Device: deviceOf(loadBalancer), FixedIPs: fixedIPsOf(share), Groups: []string{}},
		}
		if provider == model.ProviderOVN {
			want.Name, want.Owner = ovnVIPPrefix+loadBalancer, ""
		}
		if first > 0 {
			want.Name = fmt.Sprintf("%sadditional-%d-%s", ovnVIPPrefix, first, loadBalancer)
		}
		p, err := h.ensure(ctx, want)
		if err != nil {
			return tenant.VIP{}, err
		}
		for i, a := range share {
			share[i].IP, share[i].Port = cmp.Or(a.IP, p.addressOn(a.Subnet)), p.ID
		}
	}
	return tenant.VIP{Network: vip.Network, Address: addresses[0], Additional: addresses[1:]}, nil
}

// keepVIP reserves the addresses again if their port has lost them. Otherwise Neutron
// could give one to a stranger while we answer for it.
func (h *holdings) keepVIP(ctx context.Context, needs tenant.Needs) (tenant.VIP, error) {
	if id := needs.VIP.Address.Port; !slices.ContainsFunc(h.ports, func(p port) bool { return p.ID == id }) {
		users, err := list[port](ctx, h.networks, "ports", url.Values{"id": {id}})
		if err != nil {
			return tenant.VIP{}, err
		}
		if slices.ContainsFunc(users, func(p port) bool { return p.ID == id && p.hasAll(fixedIPsOf(needs.VIP.Addresses())) }) {
			return needs.VIP, nil
		}
	}
	return h.reserve(ctx, needs.LoadBalancer.ID, needs.Project, needs.LoadBalancer.Provider, needs.VIP)
}

func fixedIPsOf(addresses []tenant.Address) []fixedIP {
	return lists.Map(addresses, func(a tenant.Address) fixedIP { return fixedIP{a.Subnet, a.IP} })
}
