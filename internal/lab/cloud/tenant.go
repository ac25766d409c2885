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
	guest := h.NewGuest(t, port.ID, port.MAC)
	lab.Sh(t, fmt.Sprintf("ip -n %[1]s address add %[2]s/%[3]d dev eth0; ip -n %[1]s route add default via %[4]s",
		guest, port.FixedIPs[0].Address, netip.MustParsePrefix(subnet.CIDR).Bits(), subnet.Gateway))
	h.Bind(t, port.ID)
	Await(t, "the guest's router", guest.Reaches(subnet.Gateway))
	return guest
}

// NewGuest makes the guest of a logical port, with no address and not yet bound.
func (h *Host) NewGuest(t testing.TB, port, mac string) Guest {
	t.Helper()
	guest := "guest-" + port[:8]
	h.macs.Store(port, mac)
	t.Cleanup(func() { lab.Sh(t, "ip netns delete "+guest) })
	lab.Sh(t, fmt.Sprintf(`ip netns add %[1]s
		ip -n %[1]s link add eth0 address %[2]s mtu 1400 up type veth peer tap%[3]s netns %[4]d
		ip netns exec %[1]s ethtool -K eth0 tx off`, guest, mac, port[:8], h.PID()))
	return Guest(guest)
}

// Bind plugs the guests of logical ports into the host's switch.
func (h *Host) Bind(t testing.TB, ports ...string) {
	t.Helper()
	var up, plug string
	for _, port := range ports {
		mac, _ := h.macs.Load(port) // The Open vSwitch agent ignores a port without it.
		up += fmt.Sprintf("ip link set tap%s up\n", port[:8])
		plug += fmt.Sprintf(" -- add-port br-int tap%[1]s -- set interface tap%[1]s external_ids:{iface-id=%[2]s,attached-mac=%[3]s}", port[:8], port, mac)
	}
	h.Sh(t, up+"ovs-vsctl"+plug)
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
