// Package cloud runs a real Neutron in a lab: Debian 13's, with ML2/OVN and
// VPNaaS, its MariaDB and its RabbitMQ, and no Keystone.
// [NewL3] starts one with ML2/OVS and L3 agents instead, and [NewWithKeystone] one for load balancers.
// "packaging/fetch-debian13 neutron" fetches it.
//
// The controller and each [Host] are machines: network, mount, PID and UTS
// namespaces with a /run and a /var/lib of their own. The lab's own namespace
// holds what joins them, and the namespaces of guests and of the outside [Peer].
//
//	mgmt      198.51.100.0/24             the API, the broker and the databases
//	underlay  203.0.113.0/24              Geneve, or VLANs under ML2/OVS
//	wan       192.0.2.0/24, 2001:db8::/64 the external network, "public"
//
// A cloud takes a while to start, and a host hardly any time. So subtests share
// a cloud, one after another, and each brings its own hosts. What a test adds or
// changes is undone when it ends.
package cloud
