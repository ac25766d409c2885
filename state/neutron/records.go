package neutron

import (
	"context"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

// server is Neutron, reached by RPC or through its database. Both give the
// records as the RPC server words them, so that one translation serves both.
type server interface {
	// fetch returns all that this host should run, or fails. Links in known
	// are fresh, and need not be read again.
	fetch(ctx context.Context, known map[string]routerLinks) (cloud, error)
	updateStatus(ctx context.Context, reports []serviceReport) error
}

// cloud is one reading of the server.
type cloud struct {
	services []service
	links    map[string]routerLinks // by router
	unknown  map[string]error       // the routers whose links could not be read

	placements []placement // of the whole cloud, by router id; only the database knows them
}

// placement is where the server has put a router that has a VPN service.
type placement struct {
	RouterID  string
	AgentID   string   // empty if no agent has it
	PortHosts []string // for those of its gateway and transit ports that exist; "" for an unbound one
}

// service is a VPN service that has a connection. A null reads as empty.
type service struct {
	ID           string       `json:"id"`
	Name         string       `json:"name"`
	RouterID     string       `json:"router_id"`
	AdminStateUp bool         `json:"admin_state_up"`
	Status       string       `json:"status"`
	ExternalV4   string       `json:"external_v4_ip"`
	ExternalV6   string       `json:"external_v6_ip"`
	Connections  []connection `json:"ipsec_site_connections"`
}

type connection struct {
	ID           string        `json:"id"`
	Name         string        `json:"name"`
	Status       string        `json:"status"`
	AdminStateUp bool          `json:"admin_state_up"`
	ExternalIP   string        `json:"external_ip"` // of the peer's family
	PeerAddress  string        `json:"peer_address"`
	PeerID       string        `json:"peer_id"` // both ids with the server's @
	LocalID      string        `json:"local_id"`
	PSK          secret.Secret `json:"psk"`
	LocalCIDRs   []string      `json:"local_cidrs"`
	PeerCIDRs    []string      `json:"peer_cidrs"`
	MTU          int           `json:"mtu"`
	Initiator    string        `json:"initiator"`
	DPDAction    string        `json:"dpd_action"`
	DPDInterval  int           `json:"dpd_interval"`
	DPDTimeout   int           `json:"dpd_timeout"`
	IKEPolicy    ikePolicy     `json:"ikepolicy"`
	IPsecPolicy  ipsecPolicy   `json:"ipsecpolicy"`

	admitted bool // to the source's last intent
}

// suite is what the two policies have in common.
type suite struct {
	Cipher   model.Cipher `json:"encryption_algorithm"`
	Hash     model.Hash   `json:"auth_algorithm"`
	Group    model.Group  `json:"pfs"`
	Lifetime int          `json:"lifetime_value"`
	Units    string       `json:"lifetime_units"`
}

type ikePolicy struct {
	suite
	Version string `json:"ike_version"`
	Mode    string `json:"phase1_negotiation_mode"`
}

type ipsecPolicy struct {
	suite
	Protocol string `json:"transform_protocol"`
	Mode     string `json:"encapsulation_mode"`
}

// routerLinks is how a router's gateway is plugged in.
type routerLinks struct {
	Gateway         port   `json:"gw_port"`
	Transit         port   `json:"transit_port"`
	RouterAddress   string `json:"transit_gateway_ip"`
	ExternalNetwork struct {
		MTU int `json:"mtu"`
	} `json:"external_network"`

	subnets map[string]subnet // the gateway port's, by id
}

type port struct {
	ID       string    `json:"id"`
	MAC      string    `json:"mac_address"`
	FixedIPs []fixedIP `json:"fixed_ips"`
}

type fixedIP struct {
	SubnetID string `json:"subnet_id"`
	Address  string `json:"ip_address"`
}

type subnet struct {
	CIDR    string `json:"cidr"`
	Gateway string `json:"gateway_ip"`
}

// serviceReport is one element of update_status.
type serviceReport struct {
	ID string `json:"id"`
	report
	Connections map[string]report `json:"ipsec_site_connections"` // never nil
}

type report struct {
	Status model.State `json:"status"`
	// EndsPending lets the status replace a PENDING one.
	EndsPending bool `json:"updated_pending_status"`
}
