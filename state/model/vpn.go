package model

import (
	"net/netip"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/secret"
)

// HostNamespace is the namespace of a VPN whose gateway is the machine itself.
const HostNamespace = "host"

// Backend is a make of IKE daemon.
type Backend string

// The back ends.
const (
	StrongSwan Backend = "strongswan"
	Libreswan  Backend = "libreswan"
)

// GatewayPrefix begins the name of a gateway's own namespace.
const GatewayPrefix = "qvpn-"

// These begin the names of the L3 agent's namespaces. Only a distributed router has the second.
const (
	RouterPrefix = "qrouter-"
	snatPrefix   = "snat-"
)

// RouterOf returns the router that one of the L3 agent's namespaces is named for, if it is one.
func RouterOf(netns string) string {
	for _, prefix := range []string{RouterPrefix, snatPrefix} {
		if router, is := strings.CutPrefix(netns, prefix); is {
			return router
		}
	}
	return ""
}

// VPN is one gateway and its site-to-site connections.
type VPN struct {
	Name    string
	Label   string  // what people call it, where the name is an id
	Backend Backend // empty: [StrongSwan]
	// Namespace is empty for a gateway in a namespace of its own. Otherwise it
	// is [HostNamespace] or names an existing one, and there are no ports.
	Namespace string
	// RouterAddresses is set for a gateway inside the L3 agent's router whose id is
	// Name. It runs only where one of them is, in one of [VPN.Namespaces].
	RouterAddresses []netip.Addr
	// Router is the logical router that the VPN serves, from one of the Hosts.
	Router string
	Hosts  Eligibility

	External   Port
	Internal   []Port
	Routes     []Route
	Masquerade bool
	// TunnelsOnly forwards nothing in clear to or from the external port.
	TunnelsOnly bool
	Connections []Connection
	Refused     []Refusal
	// Barred pairs have no connection that can be built. They are guarded as a disabled one's are.
	Barred []Pair
}

// Refusal is a connection that its source holds but that cannot be built, where
// the source has no way to reject it. It leaves the VPN's others alone.
type Refusal struct {
	Name, Label string
	Peer        string
	Reason      string
}

// Netns is the name of the gateway's namespace, which is empty for the host's.
func (v VPN) Netns() string {
	switch v.Namespace {
	case "":
		return GatewayPrefix + v.Name
	case HostNamespace:
		return ""
	}
	return v.Namespace
}

// InRouter reports whether the gateway lives in a router of the L3 agent.
func (v VPN) InRouter() bool { return len(v.RouterAddresses) > 0 }

// Namespaces lists where the gateway may have to be, the likelier first.
func (v VPN) Namespaces() []string {
	if v.InRouter() {
		return []string{snatPrefix + v.Name, RouterPrefix + v.Name}
	}
	return []string{v.Netns()}
}

// Connection is Neutron's IPsec site connection.
type Connection struct {
	Name         string
	Label        string // what people call it, where the name is an id
	Peer         Peer
	PeerID       string // never empty
	LocalID      string // empty: our address
	PSK          secret.Secret
	LocalCIDRs   []netip.Prefix // each has a peer prefix of its family, and the reverse
	PeerCIDRs    []netip.Prefix
	IKE          IKEPolicy
	IPsec        IPsecPolicy
	DPD          DPD
	ResponseOnly bool // always so for any peer
	MTU          int  // of inner packets; 0: what the path allows
	AdminStateUp bool
	ChildPerPair bool
	Lenient      bool // the daemon's default algorithms will do too, after the policies'
}

// Peer is where the other gateway is: at an address, at a DNS name, or, with
// neither, anywhere.
type Peer struct {
	Addr netip.Addr
	Name string
}

func (p Peer) String() string {
	switch {
	case p.Addr.IsValid():
		return p.Addr.String()
	case p.Name != "":
		return p.Name
	}
	return "any"
}

// Pair is a local and a peer prefix of one family.
type Pair struct{ Local, Peer netip.Prefix }

// Pairs lists all that the connection carries.
func (c Connection) Pairs() []Pair {
	var pairs []Pair
	for _, local := range c.LocalCIDRs {
		for _, peer := range c.PeerCIDRs {
			if local.Addr().Is4() == peer.Addr().Is4() {
				pairs = append(pairs, Pair{local, peer})
			}
		}
	}
	return pairs
}

// SamePeer reports whether IKE cannot tell two connections apart. They then
// share one IKE SA, and must agree on all that belongs to it.
func (c Connection) SamePeer(other Connection) bool {
	return c.Peer == other.Peer && c.PeerID == other.PeerID && c.LocalID == other.LocalID &&
		c.IKE.Version == other.IKE.Version
}

// DPD is dead peer detection.
type DPD struct {
	Action   DPDAction
	Interval time.Duration
	Timeout  time.Duration
}

// DPDAction is what happens to a connection whose peer is found dead.
type DPDAction string

// Neutron's DPD actions.
const (
	DPDHold          DPDAction = "hold"
	DPDClear         DPDAction = "clear"
	DPDRestart       DPDAction = "restart"
	DPDRestartByPeer DPDAction = "restart-by-peer"
	DPDDisabled      DPDAction = "disabled"
)

// DefaultDPD is Neutron's default.
func DefaultDPD() DPD {
	return DPD{Action: DPDHold, Interval: 30 * time.Second, Timeout: 120 * time.Second}
}
