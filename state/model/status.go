package model

// State is Neutron's word for how a VPN or a connection is doing.
type State string

// The states.
const (
	Active State = "ACTIVE" // a VPN's daemon answers; a connection has a child SA
	Down   State = "DOWN"
	Error  State = "ERROR" // it could not be set up as declared
	// Standby is ours alone: this host does not have the router's address, and so has nothing to report.
	Standby State = "STANDBY"
)

// VPNStatus is how a gateway is doing now.
type VPNStatus struct {
	Label       string                      `json:"name,omitempty"`
	Status      State                       `json:"status"`
	Reason      string                      `json:"reason,omitempty"`
	Instance    string                      `json:"instance"`
	Namespace   string                      `json:"namespace"`
	Backend     string                      `json:"backend"`
	ESP         string                      `json:"esp,omitempty"` // "kernel" or "userspace"
	PID         int                         `json:"pid,omitempty"` // of the IKE daemon
	Connections map[string]ConnectionStatus `json:"connections"`
}

// ConnectionStatus is how a connection is doing now.
type ConnectionStatus struct {
	Label  string `json:"name,omitempty"`
	Status State  `json:"status"`
	// Cause and Reason say, for programs and for people, why it is not ACTIVE
	// or lacks an SA for some of its pairs.
	Cause        Cause     `json:"cause,omitempty"`
	Reason       string    `json:"reason,omitempty"`
	Peer         string    `json:"peer_address,omitempty"`
	BytesIn      uint64    `json:"bytes_in"` // of the present child SAs
	BytesOut     uint64    `json:"bytes_out"`
	IKE          *IKESA    `json:"ike_sa,omitempty"`
	Children     []ChildSA `json:"child_sas,omitempty"`
	MissingPairs []string  `json:"missing_pairs,omitempty"`
}

// Well reports whether the connection is doing all that was asked of it.
func (c ConnectionStatus) Well() bool {
	return c.Cause == "" || c.Cause == CauseDisabled || c.Cause == CauseStandby
}

// IKESA is an established IKE SA.
type IKESA struct {
	Version      int    `json:"version"`
	Algorithms   string `json:"algorithms"`
	InitiatorSPI string `json:"initiator_spi,omitempty"` // Libreswan does not show these
	ResponderSPI string `json:"responder_spi,omitempty"`
	RekeyIn      int    `json:"rekey_in_seconds"`
}

// ChildSA is an installed pair of ESP or AH SAs.
type ChildSA struct {
	LocalCIDRs []string `json:"local_cidrs"`
	PeerCIDRs  []string `json:"peer_cidrs"`
	Protocol   string   `json:"protocol"`
	Algorithms string   `json:"algorithms"`
	SPIIn      string   `json:"spi_in"`
	SPIOut     string   `json:"spi_out"`
	BytesIn    uint64   `json:"bytes_in"`
	BytesOut   uint64   `json:"bytes_out"`
	RekeyIn    int      `json:"rekey_in_seconds"`
}

// Cause is why a connection does not work, as a word that stays the same from
// one release to the next.
type Cause string

// The causes.
const (
	CauseDisabled        Cause = "disabled"
	CauseStandby         Cause = "standby"
	CauseNotLoaded       Cause = "not_loaded"
	CauseRefused         Cause = "unsupported"
	CauseUnresolved      Cause = "name_not_resolved"
	CauseDaemonDown      Cause = "daemon_down"
	CauseNegotiating     Cause = "negotiating"
	CauseAwaitingPeer    Cause = "awaiting_peer"
	CauseNoAnswer        Cause = "no_answer"
	CauseClosed          Cause = "closed_by_peer"
	CauseKeyRefused      Cause = "key_refused"
	CauseIDMismatch      Cause = "id_mismatch"
	CauseNoProposal      Cause = "no_common_proposal"
	CausePrefixesRefused Cause = "prefixes_refused"
	CauseNotInstalled    Cause = "not_installed"
)

// Finding is something that an audit found inconsistent, outside the resources of this host.
type Finding struct{ Scope, Message string }
