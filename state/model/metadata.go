package model

import (
	"net/netip"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/secret"
)

// Neutron's defaults for the metadata service.
const (
	DefaultNovaURL    = "http://127.0.0.1:8775"
	DefaultRateWindow = 10 * time.Second
	DefaultRateLimit  = 10
)

// Metadata is how guests get their instance metadata.
type Metadata struct {
	// Enabled is the default, for networks whose switch is unset.
	Enabled bool
	// Networks has what a file says of single networks, by logical switch name or network id.
	Networks  map[string]MetadataSetting
	Nova      Nova
	RateLimit *RateLimit // nil: none
	Sync      SyncMode
	Proxy     MetadataProxy // zero: the defaults
}

// MetadataSetting is what a file says of one network.
type MetadataSetting struct {
	Switch Switch
	// Addresses are for a metadata port of ours. A subnet that holds none of them gives a free one.
	Addresses []netip.Addr
}

// Of returns what is said of a network, given its id or its logical switch's name.
func (m Metadata) Of(network string) MetadataSetting {
	id := NetworkID(network)
	if setting, named := m.Networks[id]; named {
		return setting
	}
	return m.Networks[NeutronSwitchName(id)]
}

// Serves reports whether a network is to have metadata, given the switch as
// found outside the file: in Neutron, or published in OVN.
func (m Metadata) Serves(network string, found Switch) bool {
	return metadataEnabled(m.Enabled, m.Of(network).Switch, found)
}

const neutronSwitchPrefix = "neutron-"

// NetworkID is the id of the network that a logical switch stands for.
func NetworkID(switchName string) string { return strings.TrimPrefix(switchName, neutronSwitchPrefix) }

// NeutronSwitchName is what Neutron calls a network's logical switch.
func NeutronSwitchName(networkID string) string { return neutronSwitchPrefix + networkID }

// Nova is the metadata API that requests are passed to.
type Nova struct {
	URL          string // scheme, host and port
	SharedSecret secret.Secret
	// TLS is for https. Without a CA the system's are trusted; the certificate and its key come together.
	TLS TLS
	// Insecure accepts any certificate of the server's.
	Insecure bool
}

// RateLimit bounds the requests of each address on each network. Both windows apply.
type RateLimit struct {
	IPv4, IPv6  bool // the families that are limited
	Base, Burst RateWindow
}

// RateWindow allows so many requests in so much time.
type RateWindow struct {
	Duration time.Duration
	Requests int
}

// SyncMode is how far metadata ports are put right.
type SyncMode string

// The modes, as in Neutron's neutron_sync_mode.
const (
	SyncOff    SyncMode = "off"    // ports are left alone
	SyncLog    SyncMode = "log"    // a port that nobody asked us to remove is only reported
	SyncRepair SyncMode = "repair" // it is removed
)
