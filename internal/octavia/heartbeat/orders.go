package heartbeat

import (
	"maps"
	"net/netip"
	"slices"
	"time"
)

// Orders tell a host which beats to send, and how. The zero value asks for none.
type Orders struct {
	Key      Key           `json:"key"`
	Interval time.Duration `json:"interval"`
	// To is where each beat goes. If it is empty, that is the controller which gave
	// the orders: at Port, or else at the number of the port at which it did.
	To   []netip.AddrPort `json:"to,omitempty"`
	Port uint16           `json:"port,omitempty"`
	// Subjects is by the load balancer's ID.
	Subjects map[string]Subject `json:"subjects,omitempty"`
}

// Subject is a load balancer that a host is to speak of.
type Subject struct {
	// Amphorae has the IDs of those on the host.
	Amphorae []string `json:"amphorae"`
	// Revision is one that the controller knows to be in place. Beats repeat it, and
	// so the controller can tell a status that was read before then.
	Revision int64 `json:"revision,omitempty"`
}

// Equal reports whether a host that has the one need not be given the other.
func (o Orders) Equal(other Orders) bool {
	return o.Key.Epoch == other.Key.Epoch && o.Interval == other.Interval && o.Port == other.Port && slices.Equal(o.To, other.To) &&
		maps.EqualFunc(o.Subjects, other.Subjects, func(a, b Subject) bool { return a.Revision == b.Revision && slices.Equal(a.Amphorae, b.Amphorae) })
}
