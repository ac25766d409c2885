package cloud

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// StockAgent is the name of the program that Plumbline replaces.
const StockAgent = "neutron-ovn-vpn-agent"

// Files are the arguments that name a host's configuration.
var Files = []string{"--config-file", neutronConf, "--config-file", agentConf}

// Host is a hypervisor and gateway node, with Open vSwitch in user space. Its
// chassis is NAME-chassis.
type Host struct {
	*machine
	cloud *Cloud

	macs sync.Map // of its guests, by logical port
}

const switchSetup = `
ovs-vsctl --retry --timeout=60 --no-wait init -- set open . external_ids:{system-id=$HOSTNAME-chassis,hostname=$HOSTNAME,ovn-remote=tcp:%[1]s:6642} \
	external_ids:ovn-{encap-type=geneve,encap-ip=203.0.113.%[2]d,bridge-datapath-type=netdev,bridge-mappings=public:br-ex,cms-options=enable-chassis-as-gw}
ovs-vsctl --timeout=60 add-br br-ex -- set bridge br-ex datapath_type=netdev -- add-port br-ex wan \
	-- add-br br-phy -- set bridge br-phy datapath_type=netdev -- add-port br-phy underlay
ip address add 198.51.100.%[2]d/24 dev mgmt
ip address add 203.0.113.%[2]d/24 dev br-phy
ip link set br-phy up
ip link set underlay arp off # or the kernel would answer for br-phy, with the wrong MAC
`

// AddHost starts a host that has no agent yet. With no name it gets a fresh one.
func (c *Cloud) AddHost(t testing.TB, name string) *Host {
	t.Helper()
	h := c.bootHost(t, name)
	t.Cleanup(func() { c.Sh(t, "ovn-sbctl --if-exists chassis-del "+h.Name+"-chassis") })
	h.start(t, "ovn-controller", packaged("ovn-controller", "--pidfile", "-vconsole:warn")...)
	c.Sh(t, "ovn-sbctl --timeout=120 wait-until Chassis_Private "+h.Name+"-chassis")
	return h
}

// bootHost starts a host as far as its switch.
func (c *Cloud) bootHost(t testing.TB, name string) *Host {
	t.Helper()
	c.hosts++
	if name == "" {
		name = fmt.Sprint("host", c.hosts)
	}
	h := &Host{machine: bootMachine(t, name), cloud: c}
	for _, bridge := range []string{"mgmt", "underlay", WAN} {
		h.Plug(bridge, bridge)
	}
	h.write(t, neutronConf, neutronSettings(c.queues))
	h.Configure(t, "")

	h.Sh(t, "ovsdb-tool create /tmp/switch.db /usr/share/openvswitch/vswitch.ovsschema")
	database := h.start(t, "ovsdb-server", packaged("ovsdb-server", "/tmp/switch.db", "--remote=punix:/run/openvswitch/db.sock", "-vconsole:warn")...)
	database.await(t, h.succeeds("test -S /run/openvswitch/db.sock"))
	h.start(t, "ovs-vswitchd", packaged("ovs-vswitchd", "--disable-system", "--pidfile", "-vconsole:warn")...)
	h.Sh(t, fmt.Sprintf(switchSetup, Controller, 1+c.hosts))
	return h
}

// Configure sets what the agents that start from now on read besides the usual.
func (h *Host) Configure(t testing.TB, settings string) {
	t.Helper()
	h.write(t, agentConf, agentSettings+settings)
}

// StartStock starts Neutron's own agent.
func (h *Host) StartStock(t testing.TB) *Process {
	t.Helper()
	h.prepareStockCharon(t)
	return h.start(t, StockAgent, packaged(append([]string{StockAgent}, Files...)...)...)
}

func (h *Host) prepareStockCharon(t testing.TB) {
	t.Helper()
	// Its charons load Debian's default plugins, less those that would claim ports and sockets for nothing.
	h.Sh(t, "cd /etc/strongswan.d/charon; rm -f {addrblock,certexpire,dhcp,eap-*,error-notify,farp,forecast,ha,led,lookip,tnc-*,unity,xauth-*}.conf")
	if !lab.KernelESP() {
		h.Sh(t, "sed -i 's/load = no/load = 2/' /etc/strongswan.d/charon/kernel-libipsec.conf")
	}
}

// StartPlumbline starts "plumbline run" on the host's configuration.
func (h *Host) StartPlumbline(t testing.TB, args ...string) *Process {
	t.Helper()
	return h.start(t, "plumbline", append(append([]string{lab.Binary(t), "run"}, Files...), args...)...)
}

// StartPlumblineAsStock starts Plumbline by the stock agent's command line.
func (h *Host) StartPlumblineAsStock(t testing.TB) *Process {
	t.Helper()
	link := filepath.Join(t.TempDir(), StockAgent)
	must(t, os.Symlink(lab.Binary(t), link))
	return h.start(t, "plumbline", append([]string{link}, Files...)...)
}
