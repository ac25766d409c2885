package model

import (
	"net"
	"net/netip"
	"slices"
	"time"
)

// MetadataPrefix begins the name of each network's metadata namespace.
const MetadataPrefix = "ovnmeta-"

// MetadataHost is this host's part in the metadata service.
type MetadataHost struct {
	OVS       string
	OVSTLS    TLS
	Nova      Nova
	RateLimit *RateLimit
	Proxy     MetadataProxy
	// Networks have metadata switched on, and a guest here.
	Networks []MetadataNetwork
}

// MetadataProxy is how the proxy runs.
type MetadataProxy struct {
	// User and Group are names or numbers. Empty means nobody, and the user's own group.
	User, Group string
	Backlog     int
	Timeouts    MetadataTimeouts
}

// MetadataTimeouts are HAProxy's of the same names.
type MetadataTimeouts struct{ Connect, Client, Server, Request, KeepAlive time.Duration }

// DefaultMetadataProxy has Neutron's defaults.
func DefaultMetadataProxy() MetadataProxy {
	return MetadataProxy{Backlog: 4096, Timeouts: MetadataTimeouts{
		Connect: 30 * time.Second, Client: 32 * time.Second, Server: 32 * time.Second, Request: 30 * time.Second, KeepAlive: 30 * time.Second,
	}}
}

// MetadataNetwork is a network as the metadata service on this host needs it.
type MetadataNetwork struct {
	ID string
	// Port and MAC are the metadata port's.
	Port string
	MAC  net.HardwareAddr
	MTU  int // 0: unknown
	// Addresses are those of that port's IPv4 addresses whose subnets have a guest here.
	Addresses []netip.Prefix
	IPv6      bool // a guest here has such an address
	// Guests are the ports that are bound here, and those that are bound
	// elsewhere and share an address with one of them.
	Guests []Guest
}

// Netns names the network's namespace.
func (n MetadataNetwork) Netns() string { return MetadataPrefix + n.ID }

// Guest is a port as OVN has it, which is all that tells who is asking.
type Guest struct {
	Port              string
	Instance, Project string
	MAC               net.HardwareAddr
	Addresses         []netip.Addr
	// AnyMAC says that the port has the address "unknown", so that OVN answers no ARP for it.
	AnyMAC bool
}

// Sources lists the addresses that the guest may ask from: the link-local one that
// is made from its MAC, and its port's but for routed IPv6 ones.
func (g Guest) Sources() (all []netip.Addr) {
	if m := g.MAC; len(m) == 6 {
		all = append(all, netip.AddrFrom16([16]byte{0xfe, 0x80, 8: m[0] ^ 2, m[1], m[2], 0xff, 0xfe, m[3], m[4], m[5]}))
	}
	for _, address := range g.Addresses {
		if (address.Is4() || address.IsLinkLocalUnicast()) && !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	return all
}

// MetadataStatus is how the metadata service of an instance is doing on this host.
type MetadataStatus struct {
	Status   State  `json:"status"` // of the proxy
	Reason   string `json:"reason,omitempty"`
	Instance string `json:"instance"`
	PID      int    `json:"pid,omitempty"`
	// NovaError is why the last request that was passed on failed, if it did.
	NovaError string `json:"nova_error,omitempty"`
	// Responses counts, by status code, those since the proxy started.
	Responses map[int]uint64                   `json:"responses"`
	Networks  map[string]MetadataNetworkStatus `json:"networks"`
}

// MetadataNetworkStatus is how one network is being served.
type MetadataNetworkStatus struct {
	Status    State    `json:"status"`
	Reason    string   `json:"reason,omitempty"`
	Namespace string   `json:"namespace"`
	Listeners []string `json:"listeners"`
	Guests    int      `json:"guests"`
}

// Well reports whether the proxy and every network work.
func (s MetadataStatus) Well() bool {
	for _, network := range s.Networks {
		if network.Status != Active {
			return false
		}
	}
	return s.Status == Active
}
