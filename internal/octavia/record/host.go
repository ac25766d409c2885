package record

import (
	"time"

	"github.com/plumbline/plumbline/state/model"
)

// DefaultZone is Nova's name for the one zone of a cloud that has no others.
const DefaultZone = "nova"

// Host is a machine whose agent may be given amphorae.
type Host struct {
	// Name is, in a cloud, what Neutron binds ports to.
	Name string `json:"name"`
	// Zone is the operator's word, never the host's.
	Zone string `json:"zone,omitempty"`
	// Drained means that it gets nothing new, and that what it has moves where it can.
	Drained bool `json:"drained"`
	// Drains counts the orders for that, so that the leader notices one which is repeated.
	Drains int `json:"drains,omitempty"`
	// Liveness is what a leader last made of it, and Since when that changed. One that has never called is dead.
	Liveness model.Liveness `json:"liveness"`
	Since    time.Time      `json:"since"`
}
