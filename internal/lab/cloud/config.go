package cloud

import "fmt"

// Configuration files, at the same path on every machine that has them.
const (
	neutronConf = "/run/lab/neutron.conf"
	serverConf  = "/run/lab/server.conf"
	agentConf   = "/run/lab/vpn_agent.ini"
)

// Queues is how the cloud uses RabbitMQ.
type Queues string

// Classic is oslo.messaging's default. Quorum adds stream fanout and the queue
// manager, as deployment tools do.
const (
	Classic Queues = "classic"
	Quorum  Queues = "quorum"
)

// neutronSettings are shared by the server and the agents. Their database
// account can only read.
func neutronSettings(queues Queues) string {
	prefetch := map[Queues]int{Classic: 0, Quorum: 1}[queues]
	return fmt.Sprintf(`[DEFAULT]
transport_url = rabbit://guest:guest@%[1]s:5672/
state_path = /var/lib/neutron
interface_driver = openvswitch
[database]
connection = mysql+pymysql://reader:reader@%[1]s/neutron
[oslo_messaging_rabbit]
rabbit_quorum_queue = %[2]t
rabbit_transient_quorum_queue = %[2]t
rabbit_stream_fanout = %[2]t
use_queue_manager = %[2]t
rabbit_qos_prefetch_count = %[3]d
[oslo_concurrency]
lock_path = $state_path/lock
[agent]
root_helper = sudo neutron-rootwrap /etc/neutron/rootwrap.conf
root_helper_daemon = sudo neutron-rootwrap-daemon /etc/neutron/rootwrap.conf
[ovs]
ovsdb_connection = unix:/run/openvswitch/db.sock
[ovn]
ovn_nb_connection = tcp:%[1]s:6641
ovn_sb_connection = tcp:%[1]s:6642
`, Controller, queues == Quorum, prefetch)
}

// WritableDatabase is the setting that gives an agent the server's own account.
const WritableDatabase = "[database]\nconnection = mysql+pymysql://neutron:neutron@" + Controller + "/neutron\n"

const serverSettings = WritableDatabase + `[DEFAULT]
auth_strategy = noauth
core_plugin = ml2
service_plugins = ovn-router,ovn-vpnaas
rpc_workers = 1
rpc_state_report_workers = 0
notify_nova_on_port_status_changes = false
notify_nova_on_port_data_changes = false
[oslo_messaging_rabbit]
rabbit_retry_backoff = 0
[quotas]
quota_driver = neutron.db.quota.driver_null.DbQuotaDriverNull
[service_providers]
service_provider = VPN:strongswan:neutron_vpnaas.services.vpn.service_drivers.ovn_ipsec.IPsecOvnVPNDriver:default
[ml2]
mechanism_drivers = ovn
type_drivers = flat,geneve
tenant_network_types = geneve
extension_drivers = port_security
[ml2_type_geneve]
vni_ranges = 1:2000
max_header_size = 38
`

const agentSettings = `[vpnagent]
vpn_device_driver = neutron_vpnaas.services.vpn.device_drivers.ovn_ipsec.OvnStrongSwanDriver
`

const brokerSettings = `loopback_users = none
deprecated_features.permit.transient_nonexcl_queues = true
`
