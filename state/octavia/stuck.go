package octavia

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/store"
)

const (
	// A change that has met no obstacle counts as stuck only after this long.
	stuckAfter = trafficPatience + 5*time.Second
	// leaderSilence allows for the slowest renewals, and for clocks that differ.
	leaderSilence = 30 * time.Second
)

// Stuck is a load balancer that is not as its owner has asked.
type Stuck struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Project string `json:"project_id,omitempty"`
	// Status is the load balancer's, or ABANDONED for one whose creation was never acknowledged.
	Status record.Status `json:"provisioning_status"`
	// Since is when its last change was asked for.
	Since  time.Time `json:"since,omitzero"`
	Reason string    `json:"reason"`
	// Failed lists its objects that are in ERROR.
	Failed []Object `json:"failed,omitempty"`
}

// Object names one of a load balancer's.
type Object struct {
	Kind record.Kind `json:"kind"`
	ID   string      `json:"id"`
}

func inError(lb *record.LoadBalancer) (failed []Object) {
	for kind, object := range lb.Objects() {
		if object.ProvisioningStatus == record.Error {
			failed = append(failed, Object{kind, object.ID})
		}
	}
	return failed
}

// census is all that the store says of work that is done and not done.
type census struct {
	entries    []store.Entry
	claims     []store.Claim
	appliances []record.Amphora
	hosts      []record.Host
	lease      store.Lease
}

func takeCensus(ctx context.Context, s *store.Store) (c census, err error) {
	err = s.View(ctx, func(tx *store.Tx) (err error) {
		if c.entries, err = tx.Entries(); err != nil {
			return err
		} else if c.claims, err = tx.Claims().List(); err != nil {
			return err
		} else if c.appliances, err = tx.Amphorae(); err != nil {
			return err
		} else if c.hosts, err = tx.Hosts().List(); err != nil {
			return err
		}
		c.lease, err = tx.Lease()
		return err
	})
	c.appliances = slices.DeleteFunc(c.appliances, func(a record.Amphora) bool { return !a.IsAppliance() })
	return c, err
}

// ListStuck needs only the store, and lists the oldest first.
func ListStuck(ctx context.Context, s *store.Store) ([]Stuck, error) {
	c, err := takeCensus(ctx, s)
	return c.stuck(), err
}

func (c census) stuck() []Stuck {
	all, absence := []Stuck{}, c.absence()
	for _, e := range c.entries {
		reason := cmp.Or(e.Obstacle, e.Failure)
		if pending := e.ProvisioningStatus.Pending(); pending && (absence != "" || time.Since(e.Changed) > stuckAfter) {
			reason = cmp.Or(absence, e.Obstacle, "a host has not finished with it: see plumbline status there")
		} else if pending {
			reason = e.Obstacle
		}
		if reason != "" {
			all = append(all, Stuck{e.ID, e.Name, e.ProjectID, e.ProvisioningStatus, e.Changed, reason, inError(e.LoadBalancer)})
		}
	}
	for _, claim := range c.claims {
		if reason := cmp.Or(absence, claim.Obstacle); reason != "" && !claim.Released && (claim.Abandoned || time.Since(claim.Made) > claimLife) {
			all = append(all, Stuck{ID: claim.ID, Status: "ABANDONED", Since: claim.Made, Reason: "its addresses are not given back yet: " + reason})
		}
	}
	slices.SortStableFunc(all, func(a, b Stuck) int { return a.Since.Compare(b.Since) })
	return all
}

// absence is empty while a controller leads.
func (c census) absence() string {
	if c.lease.Holder == "" {
		return "no controller leads: one must run with its own agent, or with --listen-hosts"
	} else if time.Since(c.lease.Renewed) > leaderSilence {
		return fmt.Sprintf("the leader, %s, has been silent since %s", c.lease.Holder, c.lease.Renewed.Format(time.RFC3339))
	}
	return ""
}
