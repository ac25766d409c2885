package cloud

import (
	"fmt"
	"net/http"
	"net/netip"
	"os/exec"
	"slices"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// Tenant is a router on the external network, and a network behind it.
type Tenant struct {
	Router  Router
	Network Network
	Subnets []Subnet
}

// AddTenant creates one, with a subnet for each IPv4 prefix.
func (c *Cloud) AddTenant(t testing.TB, name string, prefixes ...string) *Tenant {
	t.Helper()
	return c.AddTenantBehind(t, Router{Object: Named(name)}, prefixes...)
}

// AddTenantBehind is [Cloud.AddTenant] with a router of the caller's choosing.
func (c *Cloud) AddTenantBehind(t testing.TB, router Router, prefixes ...string) *Tenant {
	t.Helper()
	tenant := &Tenant{Router: router, Network: Network{Object: Named(router.Name)}}
	tenant.Router.Gateway.Network = c.Public.ID
	c.Create(t, &tenant.Network)
	c.Create(t, &tenant.Router)
	for _, prefix := range prefixes {
		tenant.Subnets = append(tenant.Subnets, c.AddSubnet(t, tenant, prefix))
	}
	return tenant
}

// AddSubnet creates a subnet on a tenant's network, and attaches it to the router.
func (c *Cloud) AddSubnet(t testing.TB, tenant *Tenant, prefix string) Subnet {
	t.Helper()
	subnet := Subnet{Network: tenant.Network.ID, Version: 4, CIDR: prefix}
	c.Create(t, &subnet)
	router, request := "routers/"+tenant.Router.ID, map[string]string{"subnet_id": subnet.ID}
	must(t, c.Call(http.MethodPut, router+"/add_router_interface", request, nil))
	c.undo(t, http.MethodPut, router+"/remove_router_interface", request)
	return subnet
}

// AddGroup creates an endpoint group of the type "subnet" or "cidr", and returns its id.
func (c *Cloud) AddGroup(t testing.TB, kind string, endpoints ...string) string {
	t.Helper()
	group := endpointGroup{Type: kind, Endpoints: endpoints}
	c.Create(t, &group)
	return group.ID
}

// GatewayPort finds the external port of a router's VPN gateway.
func (c *Cloud) GatewayPort(t testing.TB, router string) Port {
	t.Helper()
	var list struct{ Ports []Port }
	must(t, c.Call(http.MethodGet, "ports?name=vpn-gw-"+router, nil, &list))
	if len(list.Ports) != 1 {
		t.Fatalf("router %s has %d VPN gateway ports", router, len(list.Ports))
	}
	return list.Ports[0]
}

// Guest stands in for a virtual machine. It is the name of a namespace of the lab.
type Guest string

// guestOwner is what makes a distributed router serve a port.
const guestOwner = "compute:lab"

// AddGuest plugs a guest into the host's switch, and returns once it reaches its router.
func (h *Host) AddGuest(t testing.TB, subnet Subnet) Guest {
	t.Helper()
	port := Port{Network: subnet.Network, Host: h.Name, Owner: guestOwner, Security: new(false), FixedIPs: []FixedIP{{Subnet: subnet.ID}}}
	h.cloud.Create(t, &port)
	guest, tap := "guest-"+port.ID[:8], "tap"+port.ID[:8]
	t.Cleanup(func() { lab.Sh(t, "ip netns delete "+guest) })
	lab.Sh(t, fmt.Sprintf(`ip netns add %[1]s
		ip -n %[1]s link add eth0 address %[2]s mtu 1400 up type veth peer %[3]s netns %[4]d
		ip netns exec %[1]s ethtool -K eth0 tx off
		ip -n %[1]s address add %[5]s/%[6]d dev eth0
		ip -n %[1]s route add default via %[7]s`,
		guest, port.MAC, tap, h.pid, port.FixedIPs[0].Address, netip.MustParsePrefix(subnet.CIDR).Bits(), subnet.Gateway))
	h.Sh(t, fmt.Sprintf("ip link set %[1]s up; ovs-vsctl add-port br-int %[1]s -- set interface %[1]s external_ids:{iface-id=%[2]s,attached-mac=%[3]s}", tap, port.ID, port.MAC))
	Await(t, "the guest's router", Guest(guest).Reaches(subnet.Gateway))
	return Guest(guest)
}

// Reaches is the condition that a ping is answered. Options go to ping.
func (g Guest) Reaches(address string, options ...string) func() error {
	return func() error {
		argv := slices.Concat([]string{"netns", "exec", string(g), "ping", "-nc1", "-W0.5"}, options, []string{address})
		if out, err := exec.Command("ip", argv...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	}
}
