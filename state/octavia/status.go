package octavia

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia/record"
	"github.com/plumbline/plumbline/state/octavia/store"
)

// Each load balancer's data plane is asked this often, or as many in all allow.
const observeEvery, observePace = time.Second, 25 * time.Millisecond

// memberPace spares the store, which rewrites a whole tree for any news of it.
const memberPace = 2 * time.Millisecond

func membersOf(lb *record.LoadBalancer) (count int) {
	for _, pool := range lb.Pools {
		count += len(pool.Members)
	}
	return count
}

// observe keeps the status of a load balancer that no change is under way for.
func (k *keeper) observe(ctx context.Context) (time.Duration, error) {
	obstacle := describe(k.prepare(ctx))
	obstacle = cmp.Or(obstacle, describe(k.prepared.unread))
	var status *model.LoadBalancerStatus
	// Until the host has undone a failed change, what it says is about that.
	if seen := k.sighting(); seen.of != nil && seen.of.lb != nil && seen.Revision == seen.of.lb.Revision {
		obstacle, status = cmp.Or(obstacle, seen.Problem), new(k.host.Status(ctx, k.id))
	}
	pause := max(k.paced(observeEvery, observePace), memberPace*time.Duration(membersOf(k.entry.LoadBalancer)))
	return pause, k.note(ctx, obstacle, status)
}

// note stores an obstacle, and a status unless it is nil. It writes only what is news.
func (k *keeper) note(ctx context.Context, obstacle string, status *model.LoadBalancerStatus) error {
	edit := func(e *store.Entry) {
		if e.Obstacle = obstacle; status != nil {
			applyStatus(e, *status)
		}
	}
	if obstacle != "" && obstacle != k.entry.Obstacle && ctx.Err() == nil {
		k.log.Warn("the load balancer is not as it is stored", "reason", obstacle)
	}
	before := digestOf(k.entry)
	if edit(&k.entry); reflect.DeepEqual(before, digestOf(k.entry)) {
		return nil
	}
	return k.amend(ctx, edit)
}

// digestOf lists all that note can change.
func digestOf(e store.Entry) []any {
	digest := []any{e.Obstacle}
	for _, object := range e.Objects() {
		digest = append(digest, object.OperatingStatus)
	}
	for _, l := range e.Listeners {
		digest = append(digest, l.Stats, e.Counted[l.ID])
	}
	return digest
}

// takesTraffic does not ask whether the members are well.
func takesTraffic(status model.LoadBalancerStatus) bool {
	holder := len(status.Amphorae) == 0 || !status.AdminStateUp
	for _, amphora := range status.Amphorae {
		holder = holder || amphora.Status == model.Active
	}
	for _, l := range status.Listeners {
		if l.OperatingStatus == model.OperatingError && !hasFailedPool(status) {
			return false
		}
	}
	return holder
}

func hasFailedPool(status model.LoadBalancerStatus) bool {
	for _, pool := range status.Pools {
		if pool.OperatingStatus == model.OperatingError {
			return true
		}
	}
	return false
}

// applyStatus takes what the host does not speak of to be OFFLINE, unless it could not ask.
func applyStatus(e *store.Entry, status model.LoadBalancerStatus) {
	if status.Unknown {
		return
	}
	counted := map[string]model.Statistics{}
	for node, parent := range record.Walk(e.LoadBalancer) {
		var now model.OperatingStatus
		switch n := node.(type) {
		case *record.LoadBalancer:
			now = status.OperatingStatus
		case *record.Listener:
			now = status.Listeners[n.ID].OperatingStatus
			counted[n.ID] = count(&n.Stats, e.Counted[n.ID], status.Listeners[n.ID])
		case *record.Pool:
			now = status.Pools[n.ID].OperatingStatus
		case *record.Member:
			now = status.Pools[parent.Head().ID].Members[n.ID].OperatingStatus
		case *record.Monitor:
			now = onlineIf(n.AdminStateUp && !n.Withheld && status.AdminStateUp)
		case *record.Policy:
			now = onlineIf(n.AdminStateUp && !n.Withheld && status.AdminStateUp)
		case *record.Rule:
			now = onlineIf(n.AdminStateUp && !n.Withheld && status.AdminStateUp)
		}
		node.Head().OperatingStatus = cmp.Or(now, model.OperatingOffline)
	}
	e.Counted = counted
}

func onlineIf(applied bool) model.OperatingStatus {
	if applied {
		return model.OperatingOnline
	}
	return model.OperatingOffline
}

// count adds to a listener's totals what the host has counted since last, and
// returns the host's counters. Those begin again at a reboot; the totals never fall.
func count(total *model.Statistics, last model.Statistics, l model.ListenerStatus) model.Statistics {
	if l.Stats == nil || !l.OperatingStatus.Serves() { // Its counters are then not known.
		total.ActiveConnections = 0
		return last
	}
	now := *l.Stats
	total.ActiveConnections = now.ActiveConnections
	total.TotalConnections += now.TotalConnections - min(last.TotalConnections, now.TotalConnections)
	total.BytesIn += now.BytesIn - min(last.BytesIn, now.BytesIn)
	total.BytesOut += now.BytesOut - min(last.BytesOut, now.BytesOut)
	total.RequestErrors += now.RequestErrors - min(last.RequestErrors, now.RequestErrors)
	return now
}
