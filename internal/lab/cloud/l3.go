package cloud

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

const (
	l3Conf     = "/run/lab/l3_agent.ini"
	switchConf = "/run/lab/openvswitch_agent.ini"
)

// Under ML2/OVS a tenant's network is a VLAN on the underlay.
var l3ServerSettings = strings.Replace(serverSettings, "ovn_ipsec.IPsecOvnVPNDriver", "ipsec.IPsecVPNDriver", 1) + `[DEFAULT]
service_plugins = router,vpnaas
[ml2]
mechanism_drivers = openvswitch
type_drivers = flat,vlan
tenant_network_types = vlan
[ml2_type_vlan]
network_vlan_ranges = tenants:100:999
`

const l3AgentSettings = `[vpnagent]
vpn_device_driver = neutron_vpnaas.services.vpn.device_drivers.strongswan_ipsec.StrongSwanDriver
[DEFAULT]
agent_mode = dvr_snat
`

const switchAgentSettings = `[ovs]
datapath_type = netdev
bridge_mappings = public:br-ex,tenants:br-phy
[agent]
enable_distributed_routing = true
[securitygroup]
firewall_driver = noop
`

// NewL3 is [New] with ML2/OVS, whose routers are the work of L3 agents.
func NewL3(t testing.TB) *Cloud {
	t.Helper()
	return startCloud(t, Classic, l3ServerSettings)
}

// L3Host is a network node of such a cloud. It can host routers of every sort.
type L3Host struct {
	*Host
	t     testing.TB
	agent *Process
	id    string // the L3 agent's
}

// AddL3Host starts a host with Neutron's Open vSwitch and L3 agents, and no VPN agent.
func (c *Cloud) AddL3Host(t testing.TB) *L3Host {
	t.Helper()
	h := &L3Host{Host: c.bootHost(t, ""), t: t}
	h.Configure(t, "")
	h.write(t, switchConf, switchAgentSettings)
	h.prepareStockCharon(t)
	const program = "neutron-openvswitch-agent"
	switchAgent := h.start(t, program, packaged(program, "--config-file", neutronConf, "--config-file", switchConf)...)
	switchAgent.await(t, func() error { return switchAgent.said("Agent initialized successfully") })
	h.StartL3Agent(t)
	Await(t, "the server to list the L3 agent", func() error {
		var list struct{ Agents []Agent }
		if err := c.Call(http.MethodGet, "agents?binary=neutron-l3-agent&host="+h.Name, nil, &list); err != nil || len(list.Agents) == 0 {
			return errors.Join(err, errors.New("it lists none"))
		}
		h.id = list.Agents[0].ID
		return nil
	})
	return h
}

// Configure sets what Plumbline reads besides the usual, when it next starts.
func (h *L3Host) Configure(t testing.TB, settings string) {
	t.Helper()
	h.write(t, agentConf, l3AgentSettings+settings)
}

// StartL3Agent starts the L3 agent with these extensions. It lasts as long as the host.
func (h *L3Host) StartL3Agent(t testing.TB, extensions ...string) {
	t.Helper()
	h.write(t, l3Conf, l3AgentSettings+"[agent]\nextensions = "+strings.Join(extensions, ",")+"\n")
	const program = "neutron-l3-agent"
	h.agent = h.start(h.t, program, packaged(program, "--config-file", neutronConf, "--config-file", l3Conf)...)
	h.agent.await(t, func() error { return h.agent.said("L3 agent started") })
}

// StopL3Agent leaves the routers running.
func (h *L3Host) StopL3Agent(t testing.TB) {
	t.Helper()
	h.agent.Stop(t)
}

// L3Log is all that the L3 agent has logged since its last start.
func (h *L3Host) L3Log() string { return h.agent.Log() }

// Updated is the condition that the L3 agent has set a router up since its last start.
func (h *L3Host) Updated(router string) func() error {
	return func() error { return h.agent.said("Finished a router update for " + router) }
}

// Take has the router scheduled to this host, and to none of the others.
func (h *L3Host) Take(t testing.TB, router string) {
	t.Helper()
	var list struct{ Agents []Agent }
	must(t, h.cloud.Call(http.MethodGet, "routers/"+router+"/l3-agents", nil, &list))
	for _, agent := range slices.DeleteFunc(list.Agents, func(a Agent) bool { return a.ID == h.id }) {
		must(t, h.cloud.Call(http.MethodDelete, fmt.Sprintf("agents/%s/l3-routers/%s", agent.ID, router), nil, nil))
	}
	must(t, h.cloud.Call(http.MethodPost, "agents/"+h.id+"/l3-routers", map[string]string{"router_id": router}, nil))
}

type floatingIP struct {
	Object
	Network string `json:"floating_network_id"`
	Port    string `json:"port_id"`
	Address string `json:"floating_ip_address,omitzero"`
}

func (*floatingIP) endpoint() (string, string) { return "floatingips", "floatingip" }

// AddFloatingIP gives one to the only guest of a tenant, and returns its address once it is in place.
func (c *Cloud) AddFloatingIP(t testing.TB, tenant *Tenant) string {
	t.Helper()
	var list struct{ Ports []Port }
	must(t, c.Call(http.MethodGet, "ports?device_owner="+guestOwner+"&network_id="+tenant.Network.ID, nil, &list))
	if len(list.Ports) != 1 {
		t.Fatalf("the tenant has %d guests", len(list.Ports))
	}
	ip := &floatingIP{Network: c.Public.ID, Port: list.Ports[0].ID}
	c.Create(t, ip)
	Await(t, "the floating IP", c.HasStatus("ACTIVE", ip))
	return ip.Address
}
