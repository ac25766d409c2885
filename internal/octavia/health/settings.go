package health

import (
	"net/netip"
	"time"

	"github.com/plumbline/plumbline/internal/secret"
)

// Settings is what octavia.conf says of the health manager.
type Settings struct {
	// Interval is the time between an amphora's beats, and Timeout how long it may miss them.
	Interval, Timeout time.Duration
	// CheckEvery is the time between judgements.
	CheckEvery time.Duration
	// Threshold, unless 0, is the number of failed amphorae at which none fails over.
	Threshold int
	// Key, unless empty, takes the place of the one in the store.
	Key     secret.Secret
	Encrypt bool

	// BindIP and BindPort, where they are set, take the place of those at which hosts call.
	BindIP   netip.Addr
	BindPort uint16
	// Targets, unless empty, is where hosts send beats, in place of the leader's address.
	Targets []netip.AddrPort
	// ReceiveBuffer is the socket's, in bytes.
	ReceiveBuffer int
}

// Defaults bring the load balancers of a lost host back within ten seconds.
func Defaults() Settings {
	return Settings{Interval: time.Second, Timeout: 5 * time.Second, CheckEvery: 250 * time.Millisecond, ReceiveBuffer: 4 << 20}
}
