// Package hostapi is what a host of load balancers and a controller say to each
// other, in process or over HTTPS. There is one call, and the host makes it: it
// reports what it has, and gets all that it is to have.
package hostapi

import (
	"context"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/state/model"
)

// Hold is how long a controller may keep a host waiting for news. So a host that
// is well calls about this often, and notices soon if its controller hangs.
const Hold = time.Second

// Controller answers hosts. Neither side changes a value that it has passed or got.
type Controller interface {
	// Sync takes the report of a host, whose name is proven. It returns the host's
	// assignment as soon as that has another version than the report. Otherwise it
	// returns nil: at once, or after [Hold] if the report says to wait. A controller
	// that does not lead, or stops leading meanwhile, fails with a [Standby].
	Sync(ctx context.Context, host string, report Report) (*Assignment, error)
}

// Standby is the error of a controller that does not lead.
type Standby struct {
	// Leader is the address at which the one that does answers hosts, if that is known.
	Leader string
}

func (s Standby) Error() string {
	if s.Leader == "" {
		return "it is a standby"
	}
	return "it is a standby, and the leader is at " + s.Leader
}

// Assignment is all that one host is to have. Load balancers are named by ID, each
// in one list at most. One that the host has and no list names is left as it is.
type Assignment struct {
	// Version is not empty, and differs whenever the rest does, whichever controller made it.
	Version string `json:"version"`
	// LoadBalancers is sorted by ID.
	LoadBalancers []model.LoadBalancer `json:"loadbalancers,omitempty"`
	// Remove names those that are to go from the host, with any rows that it wrote in OVN.
	Remove []string `json:"remove,omitempty"`
	// Leave names those of the OVN provider whose rows another host writes now.
	Leave []string `json:"leave,omitempty"`
	// Clear names those whose rows are to go, whoever wrote them. Each is reported until they have.
	Clear []string `json:"clear,omitempty"`
	// Unknown says why, for each that the controller cannot describe now. The host keeps to what it was last told.
	Unknown map[string]string `json:"unknown,omitempty"`
	// Spares has the IDs of the amphorae that wait for a load balancer. Any other spare goes.
	Spares []string `json:"spares,omitempty"`
	// Watched names those of LoadBalancers whose [Progress.Status] is wanted.
	Watched []string `json:"watched,omitempty"`
	// Heartbeat says which beats to send, and how.
	Heartbeat heartbeat.Orders `json:"heartbeat"`
}

// Report is what a host has made of an assignment.
type Report struct {
	// Version is that of the assignment, and empty if the host has none.
	Version string `json:"version"`
	// Run is the [heartbeat.Sender.RunID] of the host's agent.
	Run string `json:"run"`
	// Machine tells apart two that go by one name, as clones do. It changes at each boot.
	Machine string `json:"machine"`
	// Wait asks for a long poll.
	Wait bool `json:"wait,omitempty"`
	// Stopping means that the agent is ending in good order, and that what it runs goes on.
	Stopping bool `json:"stopping,omitempty"`
	// LoadBalancers has, by ID, each one that the host is given or has anything of.
	LoadBalancers map[string]Progress `json:"loadbalancers,omitempty"`
	// Spares is the same for spares. Their revision is 1 once they have had a pass.
	Spares map[string]Progress `json:"spares,omitempty"`
	// Unsurveyed, if not empty, is why the host may have more than it lists.
	Unsurveyed string `json:"unsurveyed,omitempty"`
}

// Progress is how the host is doing with a load balancer.
type Progress struct {
	// Progress is zero until a pass has acted on just what the assignment says of it.
	model.Progress
	// Status is there for a watched one, from soon after that pass. It is asked often
	// at first, unless nothing better can come, and then every second.
	Status *model.LoadBalancerStatus `json:"status,omitempty"`
}
