package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// Purpose is what a [Visit] is for.
type Purpose int

// The purposes.
const (
	// Converge takes the host's share of an intent.
	Converge Purpose = iota
	// Leave takes the host out of the cluster, and leaves the rows to the others.
	Leave
	// Dissolve also removes every row.
	Dissolve
)

// Visit is a host's part in a cluster for one run. It cannot watch heartbeats,
// so it gives up no host; and to the others it is a daemon that has stopped.
type Visit struct {
	Instance string
	Purpose  Purpose
	DryRun   bool
	// Concerns limits the scopes whose routers are placed. It may be nil.
	Concerns func(scope string) bool

	member   *member // nil outside a cluster
	wish     *wish
	parting  bool // the intent names no cluster
	left     bool
	gateways []model.VPN
	mu       sync.Mutex // guards reports
	reports  map[string]report
	failure  error
	unplaced []model.Finding
}

// Share schedules, and returns this host's part of the intent. Where the
// databases cannot be asked, the scopes that depend on them are unknown.
func (v *Visit) Share(ctx context.Context, intent model.Intent) (model.Intent, error) {
	now := settingsOf(intent)
	if v.parting = now.none() || v.Purpose != Converge; now.none() {
		now = noted(v.Instance).Settings
	}
	balancers := intent.Declared()
	if v.Purpose != Converge {
		intent = model.Intent{}
	}
	if now.none() && v.Purpose == Dissolve {
		return intent, fmt.Errorf("instance %s is part of no cluster on this host: name the databases with -f FILE", v.Instance)
	} else if now.none() {
		return intent, nil
	}
	db, err := now.connect(v.Instance, 0, nil)
	if err != nil {
		return intent, err
	}
	v.member = &member{settings: now, instance: v.Instance, db: db}
	v.wish, v.gateways, v.reports = wishOf(intent), intent.RouterGateways(), map[string]report{}

	var st standing
	switch v.Purpose {
	case Dissolve:
		if st, err = v.retireAll(ctx); err != nil {
			return intent, err
		}
		for _, m := range v.member.members {
			maps.Copy(balancers, m.Balancers)
		}
		st.duty.Others, st.duty.Cleared = model.Declarations{}, slices.Sorted(maps.Keys(balancers))
	case Leave:
		st.duty = model.Duty{Leaving: true, Others: v.remaining(ctx)}
	case Converge:
		st, v.failure = v.schedule(ctx)
	}
	intent = st.share(intent, now.Cluster, v.gateways)
	if v.failure != nil {
		intent.Unknown = map[string]string{}
		for _, g := range v.gateways {
			intent.Unknown[model.VPNScope(g.Name)] = "its place is not known: " + v.failure.Error()
		}
	}
	return intent, nil
}

func (v *Visit) schedule(ctx context.Context) (st standing, err error) {
	m := v.member
	if err = m.identify(ctx); err != nil {
		return st, err
	}
	self := m.entry(v.wish, nil)
	if err = m.db.Describe(ctx, &self); err != nil {
		return st, err
	}
	if m.members, err = m.db.Members(ctx); err != nil {
		return st, err
	}
	// A verdict on this host must be void before it takes routers, or they would move at once.
	if !v.DryRun {
		if err = errors.Join(v.note(), m.stop(ctx, v.wish, nil)); err != nil {
			return st, err
		}
	}
	m.members = append(m.members, self)

	var s *scheduler
	var retired []string
	decide := func(ledger ovn.Ledger) error {
		s = &scheduler{ledger: ledger, hosts: rosterOf(ledger, m.members, m.DeadAfter).byClocks(time.Now()), wish: v.wish}
		retired = v.decide(s)
		return nil
	}
	if !v.DryRun {
		err = m.amend(ctx, decide)
	} else if m.ledger, err = m.db.Ledger(ctx); err == nil {
		err = decide(m.ledger)
	}
	if err != nil {
		return st, err
	}
	m.hosts = s.hosts
	v.findUnplaced(s)
	return m.standing(retired), nil
}

// remaining returns what the other hosts declare, with a daemon or without, or nil if they cannot be asked.
func (v *Visit) remaining(ctx context.Context) model.Declarations {
	m := v.member
	members, err := m.db.Members(ctx)
	if err != nil || m.identify(ctx) != nil {
		return nil
	}
	m.hosts = rosterOf(ovn.Ledger{}, members, m.DeadAfter)
	return m.others(func(*host) bool { return true })
}

func (v *Visit) note() error {
	n := note{v.member.settings, noted(v.Instance).Gateways}
	for _, g := range v.gateways {
		n.Gateways[g.Name] = g.Router
	}
	return n.write(v.Instance)
}

func (v *Visit) decide(s *scheduler) (retired []string) {
	s.pardon()
	if v.Concerns == nil {
		s.schedule(true)
		return s.retire(s.hosts[v.member.chassis])
	}
	s.wish = &wish{routers: maps.Clone(v.wish.routers), digest: v.wish.digest}
	for _, g := range v.gateways {
		if !v.Concerns(model.VPNScope(g.Name)) && !v.Concerns(model.RouterScope(g.Router)) {
			delete(s.wish.routers, g.Router)
		}
	}
	s.schedule(true)
	return nil
}

func (v *Visit) findUnplaced(s *scheduler) {
	for _, router := range slices.Sorted(maps.Keys(s.ledger.Routers)) {
		h, message := s.hosts[s.ledger.Routers[router]], ""
		switch {
		case s.wish.has(router) && (h == nil || h.dead):
			message = routerStatus(router, h).Reason
		case v.member.misplaced(router, s.wish):
			message = misplacement
		case !v.wish.has(router) && h == s.hosts[v.member.chassis] && !s.hosts.agree(v.wish):
			message = "its rows stay until every live host has the same routers in its file"
		default:
			continue
		}
		v.unplaced = append(v.unplaced, model.Finding{Scope: model.RouterScope(router), Message: message})
	}
}

// retireAll refuses while another host's daemon would make the rows again.
func (v *Visit) retireAll(ctx context.Context) (st standing, err error) {
	m := v.member
	if m.ledger, err = m.db.Ledger(ctx); err != nil {
		return st, err
	}
	if m.members, err = m.db.Members(ctx); err != nil {
		return st, err
	}
	if err := v.awaitSilence(ctx); err != nil {
		return st, err
	}
	return m.standing(slices.Sorted(maps.Keys(m.ledger.Routers))), nil
}

// awaitSilence watches the hosts that may be running for as long as a verdict takes.
func (v *Visit) awaitSilence(ctx context.Context) error {
	m, patience := v.member, time.Duration(0)
	before := rosterOf(m.ledger, m.members, m.DeadAfter)
	for _, h := range before {
		if h.hasSay() {
			patience = max(patience, h.patience)
		}
	}
	for began := time.Now(); time.Since(began) < patience; {
		wait.For(ctx, m.interval()) // If ctx has ended, the read says so.
		members, err := m.db.Members(ctx)
		if err != nil {
			return err
		}
		for _, now := range members {
			if h := before[now.Chassis]; !now.Stopped && (h == nil || h.Heartbeat != now.Heartbeat) {
				return fmt.Errorf("the daemon on %s is running, and would make the rows again: stop it first", now.Chassis)
			}
		}
	}
	return nil
}

// Report takes a gateway's status, for [Visit.Flush] to publish.
func (v *Visit) Report(vpn string, status model.VPNStatus) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if i := slices.IndexFunc(v.gateways, func(g model.VPN) bool { return g.Name == vpn }); i >= 0 {
		v.reports[v.gateways[i].Router] = reportOf(vpn, status)
	}
}

// Awaited lists the routers that the run could not do as the intent says.
func (v *Visit) Awaited() []model.Finding { return v.unplaced }

// Part takes the host out of the cluster if the run has left it no part there.
// Its error is any that the intent's unknown scopes do not tell already.
func (v *Visit) Part(ctx context.Context) (err error) {
	m := v.member
	switch {
	case m == nil || !v.parting && len(v.gateways) > 0:
		return nil
	case v.failure != nil || v.DryRun || !v.parting:
		return v.failure
	case v.Purpose == Converge:
		if m.ledger, err = m.db.Ledger(ctx); err != nil || m.holdsAny() {
			return err
		}
	default: // The host is clear, and stays so whether or not the others can be told.
		defer func() { err = errors.Join(err, rundir.Remove(notePath(v.Instance))) }()
	}
	v.left = true
	if v.Purpose == Dissolve { // With no router, none has taken the drains along.
		if err := m.amend(ctx, func(l ovn.Ledger) error { clear(l.Drained); return nil }); err != nil {
			return err
		}
	}
	if err := m.identify(ctx); err != nil {
		return err
	}
	return m.leave(ctx)
}

// Flush publishes the reports.
func (v *Visit) Flush(ctx context.Context) error {
	if v.member == nil || v.left || v.DryRun || v.failure != nil {
		return nil
	}
	return v.member.stop(ctx, v.wish, v.reports)
}

// Close ends the connections.
func (v *Visit) Close() {
	if v.member != nil {
		v.member.db.Close()
	}
}
