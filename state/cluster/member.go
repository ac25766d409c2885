package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/state/model"
)

// member is this host's part in a cluster, for a daemon or for one run.
type member struct {
	settings
	instance string
	db       *ovn.Cluster

	chassis string // empty until Open vSwitch has said it
	ledger  ovn.Ledger
	members []ovn.Member
	hosts   roster // nil until they have been read
}

// standing is what a cluster has decided, as far as it concerns one host.
type standing struct {
	duty    model.Duty
	routers map[string]string // the ledger's; nil if it is not known
	// prefixes has the distinct digests of the other hosts, and "" for one that is not known.
	prefixes []string
}

func (m *member) identify(ctx context.Context) (err error) {
	if m.chassis == "" {
		m.chassis, err = ovn.LocalChassisName(ctx, ovsdb.Remote{Endpoints: m.OVS, TLS: ovsdb.TLS(m.OVSTLS)})
	}
	return err
}

// entry is what the host has to say now. It takes the reports by router.
func (m *member) entry(w *wish, reports map[string]report) ovn.Member {
	e := ovn.Member{
		Chassis: m.chassis, Heartbeat: time.Now().UTC().Format(time.RFC3339Nano),
		Patience: m.DeadAfter.Seconds(), Gateways: map[string]string{},
	}
	if w != nil {
		e.Routers, e.Prefixes, e.Balancers = w.digest, w.prefixes, w.balancers
	}
	for router, chassis := range m.ledger.Routers {
		switch {
		case chassis != m.chassis:
		case w != nil && w.drops(router):
			e.Gateways[router] = undeclared
		case reports[router].VPN != "":
			r := reports[router]
			if m.misplaced(router, w) {
				r.Reason = cmp.Or(r.Reason, misplacement)
			}
			e.Gateways[router] = r.String()
		}
	}
	return e
}

// stop says that the host's gateways go on without a daemon.
func (m *member) stop(ctx context.Context, w *wish, reports map[string]report) error {
	e := m.entry(w, reports)
	e.Stopped, e.Patience = true, m.RestartGrace.Seconds()
	_, err := m.db.Publish(ctx, e)
	return err
}

// leave takes the host out of the cluster. Routers that it still has are free for the others at once.
func (m *member) leave(ctx context.Context) error {
	if err := m.db.Leave(ctx, m.chassis); err != nil {
		return err
	}
	err := m.amend(ctx, func(l ovn.Ledger) error {
		if delete(l.Dead, m.chassis); m.holdsAny() {
			l.Dead[m.chassis] = ""
		}
		return nil
	})
	if err != nil {
		return err
	}
	return rundir.Remove(notePath(m.instance))
}

func (m *member) holdsAny() bool {
	for _, chassis := range m.ledger.Routers {
		if chassis == m.chassis {
			return true
		}
	}
	return false
}

// amend reads, edits and swaps the ledger, until no other host comes between.
func (m *member) amend(ctx context.Context, edit func(ovn.Ledger) error) error {
	for {
		ledger, err := m.db.Ledger(ctx)
		if err != nil {
			return err
		}
		m.ledger, ledger = ledger, ledger.Clone()
		if err := edit(ledger); err != nil {
			return err
		}
		if err := m.swap(ctx, ledger); !errors.Is(err, ovsdb.ErrUnmet) {
			return err
		}
	}
}

func (m *member) swap(ctx context.Context, edited ovn.Ledger) error {
	ledger, err := m.db.Swap(ctx, edited)
	if err == nil {
		m.ledger = ledger
	}
	return err
}

func (m *member) standing(retired []string) standing {
	st := standing{duty: model.Duty{Chassis: m.chassis, Ledger: m.ledger.ID(), Retired: retired}, routers: m.ledger.Routers}
	if m.hosts == nil {
		st.prefixes = []string{""}
	} else {
		st.duty.Others = m.others(func(h *host) bool { return h.hasSay() && h.silence < h.patience })
	}
	for chassis, h := range m.hosts {
		if chassis != m.chassis && h.hasSay() {
			st.prefixes = append(st.prefixes, h.Prefixes)
		}
	}
	slices.Sort(st.prefixes)
	st.prefixes = slices.Compact(st.prefixes)
	return st
}

// others returns what those of the other hosts declare that count.
func (m *member) others(count func(*host) bool) model.Declarations {
	declared := model.Declarations{}
	for chassis, h := range m.hosts {
		if chassis != m.chassis && len(h.Balancers) > 0 && count(h) {
			declared[chassis] = h.Balancers
		}
	}
	return declared
}

// misplaced reports whether a router is on this host although the wish does not allow that.
func (m *member) misplaced(router string, w *wish) bool {
	self := m.hosts[m.chassis]
	return w != nil && self != nil && m.ledger.Routers[router] == m.chassis && !w.routers[router].Allows(self.Chassis, self.Hostname, self.Zones)
}

const misplacement = "its chassis and availability_zones do not allow its host, where it stays until another may take it"

// share returns the part of an intent that is this host's to carry out.
func (st standing) share(intent model.Intent, cluster model.Cluster, gateways []model.VPN) model.Intent {
	intent.Cluster, intent.Duty = cluster, st.duty
	intent.Duty.Disputed = len(st.prefixes) > 0 && !slices.Equal(st.prefixes, []string{prefixesOf(gateways)})
	intent.VPNs = slices.DeleteFunc(slices.Clone(intent.VPNs), func(vpn model.VPN) bool { return vpn.Router != "" })
	for _, g := range gateways {
		if st.here(g.Router) {
			intent.VPNs = append(intent.VPNs, g)
		}
	}
	slices.SortFunc(intent.VPNs, func(a, b model.VPN) int { return cmp.Compare(a.Name, b.Name) })
	// The intent may be newer than the wish that retired them.
	intent.Duty.Retired = slices.DeleteFunc(slices.Clone(st.duty.Retired), func(router string) bool {
		return slices.ContainsFunc(gateways, func(g model.VPN) bool { return g.Router == router })
	})
	return intent
}

func (st standing) here(router string) bool {
	return st.routers[router] != "" && st.routers[router] == st.duty.Chassis
}

func (st standing) elsewhere(router string) bool { return st.routers[router] != "" && !st.here(router) }
