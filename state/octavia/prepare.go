package octavia

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/state/model"
)

// Each load balancer's ports and secrets are checked this often, or as many in all allow.
const prepareEvery, preparePace = time.Minute, time.Second

// plan is a load balancer as its hosts are to serve it. It never changes.
type plan struct {
	model.LoadBalancer
	staff []string // the IDs of its amphorae, or of its writer
}

func (p *plan) has(amphora string) bool { return slices.Contains(p.staff, amphora) }

// notePorts keeps in the amphorae's records what the API shows of their ports. The plan may be nil.
func (p *plan) notePorts(r *records) {
	if p == nil {
		return
	}
	for _, plugged := range p.Amphorae {
		if a := r.holding(plugged.Role); a != nil && a.ID == plugged.ID {
			if a.Port, a.Address = plugged.Port.OVNPort, (netip.Addr{}); len(plugged.Port.Addresses) > 0 {
				a.Address = plugged.Port.Addresses[0].Addr()
			}
		}
	}
}

// stage changes whenever the plan may have to.
type stage struct {
	revision int64
	pending  bool
	amphorae int
}

func (r *records) stage() stage {
	return stage{r.Revision, r.ProvisioningStatus.Pending(), len(r.amphorae)}
}

// preparation is the outcome of the last attempt to turn the records into a plan.
type preparation struct {
	stage   stage
	err     error
	unread  error // why a secret is as it was read earlier
	backoff time.Duration
	due     time.Time
}

func (k *keeper) isPrepared() bool {
	return !k.outdated.Load() && k.prepared.stage == k.stage() && time.Now().Before(k.prepared.due)
}

// check prepares a load balancer that no change is under way for. It waits only
// briefly for its turn, since the keeper could not begin a failover meanwhile.
func (k *keeper) check(ctx context.Context) (done bool) {
	if k.isPrepared() {
		return true
	}
	queued, cancel := context.WithTimeout(ctx, retryEvery)
	defer cancel()
	if k.checks.Acquire(queued, 1) != nil {
		return false
	}
	defer k.checks.Release(1)
	_ = k.prepare(ctx) // It is kept in k.prepared.
	return true
}

// prepare has the hosts serve the records as they are now. If that fails, whatever serves goes on.
func (k *keeper) prepare(ctx context.Context) error {
	if k.isPrepared() {
		return k.prepared.err
	}
	k.outdated.Store(false)
	var p *plan
	unread, err := k.readSecrets(ctx)
	if err == nil {
		p, err = k.translate(ctx)
	}
	next := preparation{stage: k.stage(), err: err, unread: unread, due: time.Now().Add(k.paced(prepareEvery, preparePace))}
	if err != nil || unread != nil {
		next.backoff = min(max(2*k.prepared.backoff, retryEvery), prepareEvery/4)
		next.due = time.Now().Add(next.backoff)
	}
	if k.prepared = next; err == nil && !reflect.DeepEqual(k.plan, p) {
		k.plan = p
	}
	k.instruct("")
	return err
}

// translate plugs the tree into its networks, which also fences the amphorae that it has no longer.
func (k *keeper) translate(ctx context.Context) (p *plan, err error) {
	p = &plan{}
	if p.LoadBalancer, err = k.Model(k.secrets); err != nil {
		return nil, err
	}
	p.Revision = k.Revision
	for _, role := range k.Roles() {
		a := k.holding(role)
		if a == nil {
			return nil, fmt.Errorf("it has no %s amphora", role)
		} else if p.staff = append(p.staff, a.ID); a.IsAppliance() {
			p.Amphorae = append(p.Amphorae, model.Amphora{ID: a.ID, Role: role, Host: a.Host, Since: a.Since})
		}
	}
	needs := tenant.Needs{LoadBalancer: p.LoadBalancer, Project: k.ProjectID, VIP: k.VIP, MemberSubnets: k.MemberSubnets()}
	for _, a := range slices.DeleteFunc(k.retired(), func(a record.Amphora) bool { return !a.IsAppliance() }) {
		needs.Lingering = append(needs.Lingering, a.ID)
	}
	var plugs tenant.Plugs
	if err := k.errand(ctx, k.toNetworks, func(ctx context.Context) (err error) {
		plugs, err = k.Networks.Plug(ctx, needs)
		return err
	}); err != nil {
		return nil, err
	}
	p.VIP, p.Amphorae, p.MonitorSources = plugs.VIP, plugs.Amphorae, plugs.MonitorSources
	for _, v := range p.Validate() {
		err = errors.Join(err, fmt.Errorf("%s: %s", strings.Join(v.Path, "."), v.Cause))
	}
	return p, err
}
