package ovnnet

// Switch is a logical switch.
type Switch struct {
	UUID          string            `ovsdb:"_uuid"`
	Name          string            `ovsdb:"name"`
	Ports         []string          `ovsdb:"ports"`
	LoadBalancers []string          `ovsdb:"load_balancer"`
	Groups        []string          `ovsdb:"load_balancer_group"`
	OtherConfig   map[string]string `ovsdb:"other_config"`
	ExternalIDs   map[string]string `ovsdb:"external_ids"`
}

func (Switch) Table() string { return "Logical_Switch" }

// Port is a port of a logical switch.
type Port struct {
	UUID             string            `ovsdb:"_uuid"`
	Name             string            `ovsdb:"name"`
	Type             string            `ovsdb:"type"`
	Enabled          *bool             `ovsdb:"enabled"`
	Addresses        []string          `ovsdb:"addresses"`
	DynamicAddresses *string           `ovsdb:"dynamic_addresses"`
	PortSecurity     []string          `ovsdb:"port_security"`
	DHCP             *string           `ovsdb:"dhcpv4_options"`
	Options          map[string]string `ovsdb:"options"`
	ExternalIDs      map[string]string `ovsdb:"external_ids"`
}

func (Port) Table() string { return "Logical_Switch_Port" }

// RouterPort is a port of a logical router.
type RouterPort struct {
	UUID     string   `ovsdb:"_uuid"`
	Name     string   `ovsdb:"name"`
	Networks []string `ovsdb:"networks"`
}

func (RouterPort) Table() string { return "Logical_Router_Port" }

// Router is read for the addresses that it answers for.
type Router struct {
	UUID          string   `ovsdb:"_uuid"`
	Ports         []string `ovsdb:"ports"`
	NAT           []string `ovsdb:"nat"`
	LoadBalancers []string `ovsdb:"load_balancer"`
	Groups        []string `ovsdb:"load_balancer_group"`
}

func (Router) Table() string { return "Logical_Router" }

// NAT is a router's rule.
type NAT struct {
	UUID     string `ovsdb:"_uuid"`
	External string `ovsdb:"external_ip"`
}

func (NAT) Table() string { return "NAT" }

// Group is some load balancers.
type Group struct {
	UUID          string   `ovsdb:"_uuid"`
	LoadBalancers []string `ovsdb:"load_balancer"`
}

func (Group) Table() string { return "Load_Balancer_Group" }

// LoadBalancer is read for its addresses.
type LoadBalancer struct {
	UUID string            `ovsdb:"_uuid"`
	VIPs map[string]string `ovsdb:"vips"`
}

func (LoadBalancer) Table() string { return "Load_Balancer" }
