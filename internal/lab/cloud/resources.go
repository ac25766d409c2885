package cloud

// Resource is a pointer to one of the API's objects. A zero attribute is not sent.
type Resource interface {
	endpoint() (collection, key string)
	object() *Object
}

// Object is what all resources have.
type Object struct {
	ID      string `json:"id,omitzero"`
	Name    string `json:"name,omitzero"`
	Project string `json:"project_id,omitzero"`
	Status  string `json:"status,omitzero"`
	Enabled *bool  `json:"admin_state_up,omitzero"`
}

// Named is the Object of a resource that is yet to be created.
func Named(name string) Object { return Object{Name: name} }

func (o *Object) object() *Object { return o }

// Network is a tenant's, unless it is external.
type Network struct {
	Object
	External bool   `json:"router:external,omitzero"`
	Type     string `json:"provider:network_type,omitzero"`
	Physical string `json:"provider:physical_network,omitzero"`
	MTU      int    `json:"mtu,omitzero"`
}

// Subnet has no DHCP unless it says so.
type Subnet struct {
	Object
	Network string `json:"network_id"`
	Version int    `json:"ip_version"`
	CIDR    string `json:"cidr"`
	Gateway string `json:"gateway_ip,omitzero"`
	Segment string `json:"segment_id,omitzero"`
	Pools   []Pool `json:"allocation_pools,omitzero"`
	DHCP    bool   `json:"enable_dhcp"`
}

// Pool is a range of a subnet's addresses.
type Pool struct {
	Start string `json:"start"`
	End   string `json:"end"`
}

// Port is a guest's, or one of a gateway's two.
type Port struct {
	Object
	Network  string    `json:"network_id,omitzero"`
	Host     string    `json:"binding:host_id,omitzero"`
	Owner    string    `json:"device_owner,omitzero"`
	Device   string    `json:"device_id,omitzero"`
	MAC      string    `json:"mac_address,omitzero"`
	Security *bool     `json:"port_security_enabled,omitzero"`
	FixedIPs []FixedIP `json:"fixed_ips,omitzero"`
}

// FixedIP is an address of a port.
type FixedIP struct {
	Subnet  string `json:"subnet_id,omitzero"`
	Address string `json:"ip_address,omitzero"`
}

// Router has a gateway on an external network.
type Router struct {
	Object
	HA          bool `json:"ha,omitzero"`
	Distributed bool `json:"distributed,omitzero"`
	Gateway     struct {
		Network string `json:"network_id"`
	} `json:"external_gateway_info"`
}

// Suite is the algorithms of either policy.
type Suite struct {
	Cipher   string   `json:"encryption_algorithm,omitzero"`
	Hash     string   `json:"auth_algorithm,omitzero"`
	Group    string   `json:"pfs,omitzero"`
	Lifetime Lifetime `json:"lifetime,omitzero"`
}

// Lifetime is in seconds.
type Lifetime struct {
	Value int `json:"value"`
}

// IKEPolicy gets Neutron's defaults for what it leaves out.
type IKEPolicy struct {
	Object
	Suite
	Version string `json:"ike_version,omitzero"`
	Mode    string `json:"phase1_negotiation_mode,omitzero"`
}

// IPsecPolicy gets Neutron's defaults for what it leaves out.
type IPsecPolicy struct {
	Object
	Suite
	Protocol string `json:"transform_protocol,omitzero"`
	Mode     string `json:"encapsulation_mode,omitzero"`
}

// VPNService is in endpoint-group mode unless it has a subnet.
type VPNService struct {
	Object
	Router  string `json:"router_id,omitzero"`
	Subnet  string `json:"subnet_id,omitzero"`
	Address string `json:"external_v4_ip,omitzero"`
}

type endpointGroup struct {
	Object
	Type      string   `json:"type"`
	Endpoints []string `json:"endpoints"`
}

// Connection is an IPsec site connection.
type Connection struct {
	Object
	Service     string   `json:"vpnservice_id,omitzero"`
	IKEPolicy   string   `json:"ikepolicy_id,omitzero"`
	IPsecPolicy string   `json:"ipsecpolicy_id,omitzero"`
	PeerAddress string   `json:"peer_address,omitzero"`
	PeerID      string   `json:"peer_id,omitzero"`
	LocalID     string   `json:"local_id,omitzero"`
	Key         string   `json:"psk,omitzero"`
	PeerCIDRs   []string `json:"peer_cidrs,omitzero"`
	LocalGroup  string   `json:"local_ep_group_id,omitzero"`
	PeerGroup   string   `json:"peer_ep_group_id,omitzero"`
	MTU         int      `json:"mtu,omitzero"`
	Initiator   string   `json:"initiator,omitzero"`
	DPD         DPD      `json:"dpd,omitzero"`
}

// DPD is dead peer detection, in seconds.
type DPD struct {
	Action   string `json:"action"`
	Interval int    `json:"interval"`
	Timeout  int    `json:"timeout"`
}

func (*Network) endpoint() (string, string)       { return "networks", "network" }
func (*Subnet) endpoint() (string, string)        { return "subnets", "subnet" }
func (*Port) endpoint() (string, string)          { return "ports", "port" }
func (*Router) endpoint() (string, string)        { return "routers", "router" }
func (*IKEPolicy) endpoint() (string, string)     { return "vpn/ikepolicies", "ikepolicy" }
func (*IPsecPolicy) endpoint() (string, string)   { return "vpn/ipsecpolicies", "ipsecpolicy" }
func (*VPNService) endpoint() (string, string)    { return "vpn/vpnservices", "vpnservice" }
func (*endpointGroup) endpoint() (string, string) { return "vpn/endpoint-groups", "endpoint_group" }
func (*Connection) endpoint() (string, string) {
	return "vpn/ipsec-site-connections", "ipsec_site_connection"
}
