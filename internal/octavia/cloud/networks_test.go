package cloud

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	labcloud "github.com/plumbline/plumbline/internal/lab/cloud"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

var addr, prefix = netip.MustParseAddr, netip.MustParsePrefix

// reserve makes Alice's request, for an amphora unless it says otherwise.
func (c *trial) reserve(request tenant.VIPRequest) (tenant.Needs, error) {
	if request.Project = c.alice.ProjectID; request.LoadBalancer == "" {
		request.LoadBalancer = rand.Text()
	}
	lb := model.LoadBalancer{ID: request.LoadBalancer, Provider: model.ProviderOVN, Topology: model.Single}
	if request.Provider != model.ProviderOVN {
		request.Provider, lb.Provider, lb.Amphorae = model.ProviderAmphora, model.ProviderAmphora, []model.Amphora{{ID: lb.ID + "-1", Role: model.RoleStandalone, Host: c.host}}
	}
	vip, err := c.Networks.Reserve(c.t.Context(), c.as(c.alice), request)
	return tenant.Needs{LoadBalancer: lb, Project: request.Project, VIP: vip}, err
}

func (c *trial) mustReserve(request tenant.VIPRequest) tenant.Needs {
	c.t.Helper()
	needs, err := c.reserve(request)
	must(c.t, err)
	return needs
}

// plug also demands that the result is valid, and that a second call writes nothing and gives the same.
func (c *trial) plug(needs tenant.Needs) tenant.Plugs {
	c.t.Helper()
	plugs, err := c.Networks.Plug(c.t.Context(), needs)
	must(c.t, err)
	writes := c.toNeutron.writes.Load()
	again, err := c.Networks.Plug(c.t.Context(), needs)
	if must(c.t, err); fmt.Sprint(again) != fmt.Sprint(plugs) || c.toNeutron.writes.Load() != writes {
		c.t.Fatalf("a second call wrote %d times and gave %v after %v", c.toNeutron.writes.Load()-writes, again, plugs)
	}
	lb := needs.LoadBalancer
	lb.VIP, lb.Amphorae, lb.MonitorSources, lb.Listeners, lb.Pools = plugs.VIP, plugs.Amphorae, plugs.MonitorSources, nil, nil
	if violations := lb.Validate(); len(violations) > 0 {
		c.t.Fatal(violations)
	}
	return plugs
}

func (c *trial) release(needs tenant.Needs) {
	c.t.Helper()
	must(c.t, c.Networks.Release(c.t.Context(), needs.LoadBalancer.ID))
	c.has(needs)
}

// has compares what Neutron holds for a load balancer, a line for each port and ingress rule.
func (c *trial) has(needs tenant.Needs, want ...string) {
	c.t.Helper()
	var got []string
	id := needs.LoadBalancer.ID
	for _, p := range c.inNeutron("ports?device_id=lb-" + id).Ports {
		name, _, _ := strings.Cut(p.Name, id)
		got = append(got, fmt.Sprintf("%s owner=%s tenant=%t up=%t bound=%t pairs=%d", name, p.Owner, p.Project == needs.Project, p.Up, p.isBound(), len(p.Pairs)))
	}
	for _, g := range c.inNeutron("security-groups?name=lb-" + id).Groups {
		got = append(got, "group")
		for _, r := range g.Rules {
			if r.Direction == "ingress" {
				from, _ := r.From.MarshalText()
				got = append(got, fmt.Sprintf("%s %s/%d from=%s%s", r.Family, r.Protocol, r.FirstPort, from, strings.ReplaceAll(r.FromGroup, g.ID, "peer")))
			}
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		c.t.Fatalf("Neutron's objects (-want +got):\n%s", diff)
	}
}

const (
	vipPort    = "octavia-lb- owner=Octavia tenant=true up=false bound=false pairs=0"
	basePort   = "octavia-lb-vrrp- owner=Octavia tenant=false up=true bound=true pairs=1"
	memberPort = "octavia-lb-member- owner=Octavia tenant=false up=true bound=true pairs=0"
)

func withMember(needs tenant.Needs, address, subnet string) tenant.Needs {
	needs.LoadBalancer.Pools = []model.Pool{{
		AdminStateUp: true, HealthMonitor: &model.HealthMonitor{AdminStateUp: true}, Members: []model.Member{{ID: "m", Address: addr(address)}},
	}}
	if needs.MemberSubnets = nil; subnet != "" {
		needs.MemberSubnets = map[string]string{"m": subnet}
	}
	return needs
}

func testWhatAVIPMayName(t *testing.T, c *trial) {
	own := c.create(c.alice, "network", doc{})
	v6, v4 := c.addSubnet(c.alice, own, "fd00::/64", doc{}), c.addSubnet(c.alice, own, "10.0.0.0/24", doc{})
	bobs, bobsSubnet := c.addNetwork(c.bob, "10.0.0.0/24")
	bobsPort := c.create(c.bob, "port", doc{"network_id": bobs, "fixed_ips": []doc{{"subnet_id": bobsSubnet}}})
	external := c.addSubnet(c.admin, c.create(c.admin, "network", doc{"router:external": true}), "192.0.2.0/24", doc{})
	shared := c.addSubnet(c.admin, c.create(c.admin, "network", doc{"shared": true}), "10.9.0.0/24", doc{"allocation_pools": []doc{{"start": "10.9.0.2", "end": "10.9.0.99"}}})

	for name, request := range map[string]tenant.VIPRequest{
		"nothing":                      {},
		"another project's subnet":     {Subnet: bobsSubnet},
		"another project's network":    {Network: bobs},
		"another project's port":       {Port: bobsPort},
		"that subnet, on our network":  {Subnet: bobsSubnet, Network: own},
		"that subnet, for another VIP": {Subnet: v4, Additional: []tenant.Address{{Subnet: bobsSubnet}}},
		"an external network":          {Subnet: external},
		"no id":                        {Subnet: ".."},
		"two networks":                 {Subnet: shared, Network: own},
		"one subnet twice":             {Subnet: v4, Additional: []tenant.Address{{Subnet: v4}}},
		"a foreign address":            {Subnet: v4, Address: addr("10.1.0.5")},
		"the gateway":                  {Subnet: v4, Address: addr("10.0.0.1")},
		"outside a shared pool":        {Subnet: shared, Address: addr("10.9.0.200")},
	} {
		_, err := c.reserve(request)
		fails(t, name, err, tenant.ErrInvalid)
	}
	for _, id := range []string{bobsSubnet, external} {
		_, err := c.Networks.Subnet(t.Context(), c.as(c.alice), id)
		fails(t, "a member's subnet", err, tenant.ErrInvalid)
	}
	for _, setting := range []string{"allow_vip_subnet_id = false", "valid_vip_networks = " + bobs} {
		_, err := c.try(t, "[networking]\n"+setting).reserve(tenant.VIPRequest{Subnet: v4})
		fails(t, setting, err, tenant.ErrInvalid)
	}
	if writes := c.toNeutron.writes.Load(); writes > 0 {
		t.Errorf("refused requests wrote %d times", writes)
	}

	for want, request := range map[string]tenant.VIPRequest{v4: {Network: own}, v6: {Network: own, Address: addr("fd00::5")}, shared: {Subnet: shared, Address: addr("10.9.0.50")}} {
		if got := c.mustReserve(request).VIP.Address; got.Subnet != want || !got.IP.IsValid() || got.Port == "" {
			t.Errorf("%+v gave %+v, want the subnet %s", request, got, want)
		}
	}
	_, err := c.reserve(tenant.VIPRequest{Subnet: v6, Address: addr("fd00::5")})
	fails(t, "a taken address", err, tenant.ErrConflict)
	c.toNeutron.away.Store(true)
	_, err = c.reserve(tenant.VIPRequest{Subnet: v4})
	fails(t, "without Neutron", err, tenant.ErrUnavailable)
}

func testOwnPort(t *testing.T, c *trial) {
	network, subnet := c.addNetwork(c.alice, "10.0.0.0/24")
	id := c.create(c.alice, "port", doc{"network_id": network, "fixed_ips": []doc{{"subnet_id": subnet, "ip_address": "10.0.0.70"}}})
	_, err := c.reserve(tenant.VIPRequest{Port: c.create(c.alice, "port", doc{"network_id": network, "device_id": "vm", "fixed_ips": []doc{{"subnet_id": subnet}}})})
	fails(t, "a guest's port", err, tenant.ErrConflict)
	_, err = c.reserve(tenant.VIPRequest{Port: id, Address: addr("10.0.0.71")})
	fails(t, "an address that the port lacks", err, tenant.ErrInvalid)
	_, err = c.reserve(tenant.VIPRequest{Port: id, Provider: model.ProviderOVN})
	fails(t, "a port that OVN answers for", err, tenant.ErrInvalid)

	needs := c.mustReserve(tenant.VIPRequest{Port: id})
	if want := (tenant.Address{Subnet: subnet, IP: addr("10.0.0.70"), Port: id}); needs.VIP.Address != want {
		t.Fatalf("got %v, want %v", needs.VIP, want)
	}
	c.plug(needs)
	c.has(needs, basePort, "group")
	if c.release(needs); len(c.inNeutron("ports?id="+id).Ports) != 1 {
		t.Error("the user's port has gone")
	}
}

func testAmphorae(t *testing.T, c *trial) {
	front, v4 := c.addNetwork(c.alice, "10.0.0.0/24")
	v6 := c.addSubnet(c.alice, front, "fd00::/64", doc{"gateway_ip": "fd00::1"})
	back := c.addSubnet(c.alice, c.create(c.alice, "network", doc{"mtu": 1300}), "10.1.0.0/24", doc{"host_routes": []doc{
		{"destination": "10.8.0.0/16", "nexthop": "10.1.0.9"}, {"destination": "0.0.0.0/0", "nexthop": "10.1.0.9"}, {"destination": "10.7.0.0/16", "nexthop": "10.6.0.1"},
	}})
	needs := withMember(c.mustReserve(tenant.VIPRequest{Subnet: v4, Additional: []tenant.Address{{Subnet: v6}}}), "10.1.0.5", back)
	lb := &needs.LoadBalancer
	lb.Topology, lb.Amphorae = model.ActiveStandby, []model.Amphora{{ID: lb.ID + "-1", Role: model.RoleMaster, Host: c.host}, {ID: lb.ID + "-2", Role: model.RoleBackup, Host: c.host}}
	lb.Listeners = []model.Listener{
		{Protocol: model.ProtocolHTTP, ProtocolPort: 80},
		{Protocol: model.ProtocolUDP, ProtocolPort: 53, AllowedCIDRs: []netip.Prefix{prefix("10.0.0.0/8"), prefix("::/0")}},
	}
	a := c.plug(needs).Amphorae[1]
	if got, want := fmt.Sprint(a.Port.Gateways, a.Routes, a.MemberPorts[0].MTU), "[10.0.0.1 fd00::1] [{10.8.0.0/16 10.1.0.9}] 1300"; got != want {
		t.Errorf("the gateways, routes and MTU are %s, want %s", got, want)
	}
	dual := strings.Replace(basePort, "pairs=1", "pairs=2", 1)
	always := []string{vipPort, dual, dual, "group", "IPv4 112/0 from=peer", "IPv4 tcp/1025 from=peer"}
	c.has(needs, append(always, memberPort, memberPort, "IPv4 tcp/80 from=", "IPv6 tcp/80 from=", "IPv4 udp/53 from=10.0.0.0/8", "IPv6 udp/53 from=")...)

	_, twin := c.addNetwork(c.alice, "10.0.0.0/25")
	_, err := c.Networks.Plug(t.Context(), withMember(needs, "10.0.0.5", twin))
	fails(t, "overlapping subnets", err, tenant.ErrInvalid)

	lb.Listeners = []model.Listener{{Protocol: model.ProtocolHTTP, ProtocolPort: 80, AllowedCIDRs: []netip.Prefix{prefix("10.0.0.7/32")}}}
	if after := c.plug(withMember(needs, "10.0.0.5", v4)).Amphorae[1]; after.Port.OVNPort != a.Port.OVNPort || len(after.MemberPorts) > 0 {
		t.Errorf("%+v became %+v, want the same less its member port", a, after)
	}
	c.has(needs, append(always, "IPv4 tcp/80 from=10.0.0.7/32")...)
	c.release(needs)
	c.release(needs)
}

func testRepair(t *testing.T, c *trial) {
	network, subnet := c.addNetwork(c.alice, "10.0.0.0/24")
	needs := c.mustReserve(tenant.VIPRequest{Subnet: subnet})
	needs.LoadBalancer.Amphorae[0].Host = "nowhere"
	_, err := c.Networks.Plug(t.Context(), needs)
	fails(t, "a host without a chassis", err, tenant.ErrUnavailable)
	needs.LoadBalancer.Amphorae[0].Host = c.host
	before := c.plug(needs)

	ports := c.neutron + "/v2.0/ports/"
	must(t, labcloud.Call(c.admin.Token, http.MethodPut, ports+before.Amphorae[0].Port.OVNPort, doc{"port": doc{"admin_state_up": false, "allowed_address_pairs": []doc{}}}, nil))
	must(t, labcloud.Call(c.alice.Token, http.MethodDelete, ports+needs.VIP.Address.Port, nil, nil))
	c.create(c.alice, "port", doc{ // A namesake in a tenant's project is not taken for an amphora's.
		"network_id": network, "name": "octavia-lb-vrrp-" + needs.LoadBalancer.Amphorae[0].ID, "fixed_ips": []doc{{"subnet_id": subnet, "ip_address": "10.0.0.254"}},
	})
	if after := c.plug(needs); fmt.Sprint(after) != fmt.Sprint(before) {
		t.Errorf("%v became %v", before, after)
	}
	c.has(needs, vipPort, basePort, "group")
	if c.release(needs); len(c.inNeutron("ports?device_owner=&network_id="+network).Ports) == 0 {
		t.Error("the namesake has gone")
	}
}

func testReplacement(t *testing.T, c *trial) {
	_, front := c.addNetwork(c.alice, "10.0.0.0/24")
	_, back := c.addNetwork(c.alice, "10.1.0.0/24")
	needs := withMember(c.mustReserve(tenant.VIPRequest{Subnet: front}), "10.1.0.5", back)
	lb := &needs.LoadBalancer
	lb.Topology, lb.Amphorae = model.ActiveStandby, []model.Amphora{{ID: lb.ID + "-1", Role: model.RoleMaster, Host: c.host}, {ID: lb.ID + "-2", Role: model.RoleBackup, Host: c.host}}
	before := c.plug(needs)

	// The old one, which may still work, is not cut off unless the new one can be plugged in.
	needs.Lingering, lb.Amphorae[0].ID, lb.Amphorae[0].Host = []string{lb.Amphorae[0].ID}, lb.ID+"-3", "nowhere"
	_, err := c.Networks.Plug(t.Context(), needs)
	if refusal, _ := errors.AsType[tenant.HostError](err); refusal.Host != "nowhere" {
		t.Errorf("a host without a chassis: %v", err)
	}
	for _, old := range before.Amphorae[0].Ports() {
		if len(c.inNeutron("ports?id="+old.OVNPort).Ports) == 0 {
			t.Errorf("the replaced amphora has lost its port %s", old.Name)
		}
	}

	lb.Amphorae[0].Host = c.host
	after := c.plug(needs)
	if fmt.Sprint(after.Amphorae[1]) != fmt.Sprint(before.Amphorae[1]) || after.VIP.Address != before.VIP.Address || !after.VIP.Contested {
		t.Errorf("%+v became %+v", before, after)
	}
	c.has(needs, vipPort, basePort, basePort, memberPort, memberPort, "group", "IPv4 112/0 from=peer", "IPv4 tcp/1025 from=peer")
	c.release(needs)
}

func testFullSubnet(t *testing.T, c *trial) {
	_, subnet := c.addNetwork(c.alice, "10.0.0.0/29")
	needs := c.mustReserve(tenant.VIPRequest{Subnet: subnet})
	before := c.plug(needs).Amphorae[0]
	for range 8 {
		if _, err := c.reserve(tenant.VIPRequest{Subnet: subnet}); err != nil {
			fails(t, "a full subnet", err, tenant.ErrConflict)
		}
	}
	needs.LoadBalancer.Amphorae[0].ID += "-2"
	if after := c.plug(needs).Amphorae[0]; after.Port.Addresses[0] != before.Port.Addresses[0] {
		t.Errorf("%+v has not taken the place of %+v", after, before)
	}
	c.has(needs, vipPort, basePort, "group")
}

func (c *trial) sources(network string) []string {
	c.t.Helper()
	return lists.Map(c.inNeutron("ports?device_owner="+sourceOwner+"&network_id="+network).Ports, func(p port) string { return p.FixedIPs[0].Address.String() })
}

func testOVN(t *testing.T, c *trial) {
	network, v4 := c.addNetwork(c.alice, "10.0.0.0/24")
	v6 := c.addSubnet(c.alice, network, "fd00::/64", doc{})
	first := withMember(c.mustReserve(tenant.VIPRequest{Provider: model.ProviderOVN, Subnet: v4, Additional: []tenant.Address{{Subnet: v6}}}), "10.0.0.5", "")
	second := withMember(c.mustReserve(tenant.VIPRequest{Provider: model.ProviderOVN, Subnet: v4}), "10.0.0.6", v4)
	plugs := c.plug(first)
	if want := []string{first.VIP.Address.Port, first.VIP.Additional[0].Port}; plugs.VIP.Switch != "neutron-"+network || !slices.Equal(plugs.VIP.Ports, want) {
		t.Errorf("got %+v, want the network's switch and the ports %v", plugs.VIP, want)
	}
	c.has(first, "ovn-lb-vip- owner= tenant=true up=false bound=false pairs=0", "ovn-lb-vip-additional-1- owner= tenant=true up=false bound=false pairs=0")
	if other := c.plug(second); len(plugs.MonitorSources) != 1 || !slices.Equal(other.MonitorSources, plugs.MonitorSources) {
		t.Fatalf("checks come from %v and %v, want one address", plugs.MonitorSources, other.MonitorSources)
	}
	if c.release(first); fmt.Sprint(c.sources(network)) != fmt.Sprint(plugs.MonitorSources) {
		t.Error("the checks' port went before its last user")
	}
	second.LoadBalancer.Pools[0].HealthMonitor = nil
	if c.plug(second); len(c.sources(network)) > 0 {
		t.Error("the checks' port outlasts its last user")
	}
	c.create(c.alice, "port", doc{"network_id": network, "device_owner": sourceOwner, "description": mark, "fixed_ips": []doc{{"subnet_id": v4}}})
	if c.release(second); len(c.sources(network)) != 1 {
		t.Error("a tenant's port was taken for ours")
	}
}

// testCrashes loses the answer to each write in turn. The work is then given up, or done again.
func testCrashes(t *testing.T, c *trial) {
	network, front := c.addNetwork(c.alice, "10.0.0.0/24")
	_, back := c.addNetwork(c.alice, "10.1.0.0/24")
	for provider, whole := range map[model.Provider][]string{
		model.ProviderAmphora: {vipPort, basePort, memberPort, "group", "IPv4 tcp/80 from="},
		model.ProviderOVN:     {"ovn-lb-vip- owner= tenant=true up=false bound=false pairs=0"},
	} {
		for lost, crashed := int32(1), true; crashed; lost++ {
			for _, giveUp := range []bool{true, false} {
				var needs tenant.Needs
				id := rand.Text()
				create := func() (err error) {
					if needs, err = c.reserve(tenant.VIPRequest{LoadBalancer: id, Provider: provider, Subnet: front}); err != nil {
						return err
					}
					needs = withMember(needs, "10.1.0.5", map[model.Provider]string{model.ProviderAmphora: back, model.ProviderOVN: front}[provider])
					needs.LoadBalancer.Listeners = []model.Listener{{Protocol: model.ProtocolTCP, ProtocolPort: 80}}
					_, err = c.Networks.Plug(t.Context(), needs)
					return err
				}
				interrupt := func(work func() error) bool {
					c.toNeutron.loseWrite.Store(c.toNeutron.writes.Load() + lost)
					defer c.toNeutron.loseWrite.Store(0)
					err := work()
					if !errors.Is(err, tenant.ErrUnavailable) {
						must(t, err)
					}
					return err != nil
				}
				if crashed = interrupt(create); !giveUp {
					must(t, create())
					c.has(needs, whole...)
					interrupt(func() error { return c.Networks.Release(t.Context(), id) })
				}
				if c.release(needs); len(c.sources(network)) > 0 {
					t.Fatalf("a port for checks is left after write %d", lost)
				}
			}
		}
	}
}
