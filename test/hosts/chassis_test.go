package hosts_test

import (
	"fmt"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

// On OVN, control leads to its databases and underlay carries Geneve. The lab is a fourth chassis, with the guests.
const (
	control  = "control"
	underlay = "underlay"

	northbound = "tcp:172.18.0.254:6641"
	southbound = "tcp:172.18.0.254:6642"
)

// tunnelEnd takes an interface and a number. Open vSwitch in user space sends Geneve only from a bridge of its own.
const tunnelEnd = `ovs-vsctl add-br br-phy -- set Bridge br-phy datapath_type=netdev other_config:hwaddr=02:00:00:00:17:%02[2]x -- add-port br-phy %[1]s \
	-- set Open_vSwitch . external_ids:ovn-encap-ip=172.17.0.%[2]d
ip link set %[1]s arp off # or the kernel would answer for br-phy, with the wrong MAC
ip link set br-phy up
ip address add 172.17.0.%[2]d/24 dev br-phy
`

func (c *cluster) startOVN() {
	lab.StartOVN(c)
	lab.Sh(c, `ip link add control address 02:00:00:00:18:fe up type bridge; ip address add 172.18.0.254/24 dev control
		ip link add underlay up type bridge; ip link add cable up master underlay type veth peer tunnels; ip link set tunnels up
		ovn-nbctl set-connection ptcp:6641; ovn-sbctl set-connection ptcp:6642
		ovn-nbctl ls-add lan -- lr-add lr0 -- lrp-add lr0 lr0-lan 02:00:00:00:01:01 10.1.0.1/16 \
			-- lsp-add lan lan-lr0 -- set Logical_Switch_Port lan-lr0 type=router addresses=router options:router-port=lr0-lan \
			-- lsp-add lan client -- lsp-set-addresses client "02:00:00:00:01:10 10.1.0.10" \
			-- lsp-add lan member -- lsp-set-addresses member "02:00:00:00:01:11 `+member+`"
		`+fmt.Sprintf(tunnelEnd, "tunnels", 254))
	c.Stdout("reconcile", "--instance", "guests", "-f", c.Write("guests.yaml", `version: 1
namespaces:
  client: {ports: {eth0: {ovn_port: client, mac: "02:00:00:00:01:10", mtu: 1400, addresses: 10.1.0.10/16}}}
  member: {ports: {eth0: {ovn_port: member, mac: "02:00:00:00:01:11", mtu: 1400, addresses: `+member+`/16}}}
`))
	c.Client = "client"
	c.StartMember("member", member+":8080", member)

	c.Write("subnets.yaml", `version: 1
ovn: {northbound: "`+northbound+`", southbound: "`+southbound+`"}
subnets:
  lan: {id: `+serve.LANSubnet+`, switch: lan, mtu: 1400, cidr: 10.1.0.0/16, allocation: 10.1.1.1-10.1.1.250}
`)
}

func (c *cluster) connectToOVN(m *lab.Machine, number int) {
	m.Plug(control, control)
	m.Sh(c, fmt.Sprintf("ip link set control address 02:00:00:00:18:%02x; ip address add 172.18.0.%[1]d/24 dev control", number))
}

func (c *cluster) startChassis(h *host) {
	h.Plug(underlay, underlay)
	h.Sh(c, `mkdir /run/openvswitch /run/ovn
		quietly='--detach --no-chdir --pidfile -vsyslog:off -vconsole:off'
		ovsdb-tool create /run/openvswitch/conf.db
		ovsdb-server $quietly /run/openvswitch/conf.db --remote=punix:/run/openvswitch/db.sock
		ovs-vsctl --no-wait init -- set Open_vSwitch . external_ids:system-id=`+h.Name+` external_ids:hostname=`+h.Name+` \
			external_ids:ovn-remote=`+southbound+` external_ids:ovn-bridge-datapath-type=netdev external_ids:ovn-encap-type=geneve
		ovs-vswitchd $quietly --disable-system
		ovs-vsctl add-br br-int -- set Bridge br-int datapath_type=netdev fail_mode=secure
		`+fmt.Sprintf(tunnelEnd, underlay, h.number)+`ovn-controller $quietly`)
}
