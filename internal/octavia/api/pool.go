package api

import (
	"cmp"
	"slices"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/octavia/record"
)

var pools = resource[*record.Pool, poolView]{
	key: "pool", listKey: "pools",
	parents: []parentAttribute{{"listener_id", record.KindListener}, {"loadbalancer_id", record.KindLoadBalancer}},
	view:    viewPool, add: addPool,
	edit: func(_ place, pool *record.Pool, given attributes) error {
		err := given.fill(record.DefaultPool(), &pool.PoolSettings)
		completePool(pool)
		return err
	},
	mayGo: func(_ *call, at place, pool *record.Pool) error {
		for node := range record.Walk(at.lb) {
			if p, is := node.(*record.Policy); is && string(p.RedirectPoolID) == pool.ID {
				return conflict("Pool %s is in use by L7 policy %s", pool.ID, p.ID)
			}
		}
		return nil
	},
}

type poolView struct {
	common
	record.PoolSpec
	LoadBalancers []reference     `json:"loadbalancers"`
	Listeners     []reference     `json:"listeners"`
	Members       []reference     `json:"members"`
	MonitorID     record.Optional `json:"healthmonitor_id"`
}

func viewPool(at place, pool *record.Pool) poolView {
	users := slices.DeleteFunc(slices.Clone(at.lb.Listeners), func(l *record.Listener) bool { return !l.Uses(pool) })
	view := poolView{at.common(), pool.PoolSpec, references(at.lb), references(users...), references(pool.Members...), ""}
	if pool.Monitor != nil {
		view.MonitorID = record.Optional(pool.Monitor.ID)
	}
	return view
}

func viewWholePool(at place, pool *record.Pool) any {
	var monitor *monitorView
	if pool.Monitor != nil {
		monitor = new(viewMonitor(at.child(pool.Monitor), pool.Monitor))
	}
	return struct {
		poolView
		Members []memberView `json:"members"`
		Monitor *monitorView `json:"healthmonitor,omitempty"`
	}{viewPool(at, pool), lists.Map(pool.Members, func(m *record.Member) memberView { return viewMember(at.child(m), m) }), monitor}
}

// addPool makes the pool the default one of its parent, if that is a listener.
func addPool(b *builder, parent record.Node, given attributes) (*record.Pool, error) {
	pool := &record.Pool{Object: record.NewObject(), PoolSpec: record.DefaultPool()}
	var nested struct {
		Members []attributes `json:"members"`
		Monitor attributes   `json:"healthmonitor"`
	}
	if err := readNew(b, given, &pool.PoolSpec, &nested, "protocol", "lb_algorithm"); err != nil {
		return nil, err
	}
	completePool(pool)
	b.lb.Pools, b.pools[pool.Name] = append(b.lb.Pools, pool), append(b.pools[pool.Name], pool)
	if l, is := parent.(*record.Listener); is && l.DefaultPoolID != "" {
		return nil, conflict("This listener already has a default pool")
	} else if is {
		l.DefaultPoolID = record.Optional(pool.ID)
	}
	if nested.Monitor != nil {
		if _, err := addMonitor(b, pool, nested.Monitor); err != nil {
			return nil, within("healthmonitor", err)
		}
	}
	return pool, addEach(b, pool, "members", nested.Members, addMember)
}

func completePool(pool *record.Pool) {
	if pool.TLSEnabled {
		pool.TLSOptions = pool.Completed()
	}
}

var monitors = resource[*record.Monitor, monitorView]{
	key: "healthmonitor", listKey: "healthmonitors",
	parents: []parentAttribute{{"pool_id", record.KindPool}},
	view:    viewMonitor, add: addMonitor,
	edit: func(_ place, m *record.Monitor, given attributes) error {
		err := given.fill(record.DefaultMonitor(), &m.MonitorSettings)
		completeMonitor(m)
		return err
	},
}

type monitorView struct {
	common
	record.MonitorSpec
	Pools  []reference `json:"pools"`
	PoolID string      `json:"-" filter:"pool_id"`
}

func viewMonitor(at place, m *record.Monitor) monitorView {
	return monitorView{at.common(), m.MonitorSpec, references(at.parent), at.parent.Head().ID}
}

func addMonitor(b *builder, parent record.Node, given attributes) (*record.Monitor, error) {
	pool, m := parent.(*record.Pool), &record.Monitor{Object: record.NewObject(), MonitorSpec: record.DefaultMonitor()}
	if err := readNew(b, given, &m.MonitorSpec, &struct{}{}, "type", "delay", "timeout", "max_retries"); err != nil {
		return nil, err
	} else if pool.Monitor != nil {
		return nil, conflict("This pool already has a health monitor")
	}
	completeMonitor(m)
	pool.Monitor = m
	return m, nil
}

func completeMonitor(m *record.Monitor) {
	if m.Type.SpeaksHTTP() {
		m.HTTPMethod, m.URLPath, m.ExpectedCodes = cmp.Or(m.HTTPMethod, "GET"), cmp.Or(m.URLPath, "/"), cmp.Or(m.ExpectedCodes, "200")
	}
}
