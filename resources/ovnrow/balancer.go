package ovnrow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

const (
	balancerKind     = "ovn-load-balancer"
	attachmentColumn = "load_balancer"
)

// LoadBalancerRow is all of a row of Load_Balancer.
type LoadBalancerRow struct {
	UUID            string            `ovsdb:"_uuid"`
	ExternalIDs     map[string]string `ovsdb:"external_ids"`
	Name            string            `ovsdb:"name"`
	Protocol        *string           `ovsdb:"protocol"`
	VIPs            map[string]string `ovsdb:"vips"`
	SelectionFields []string          `ovsdb:"selection_fields"`
	Options         map[string]string `ovsdb:"options"`
	IPPortMappings  map[string]string `ovsdb:"ip_port_mappings"`
	HealthChecks    []string          `ovsdb:"health_check"` // the handler's
}

func (LoadBalancerRow) Table() string { return "Load_Balancer" }

// HealthCheck has OVN check the back ends of one VIP and port.
type HealthCheck struct {
	UUID        string            `ovsdb:"_uuid"`
	ExternalIDs map[string]string `ovsdb:"external_ids"`
	VIP         string            `ovsdb:"vip"`
	Options     map[string]string `ovsdb:"options"`
}

func (HealthCheck) Table() string { return "Load_Balancer_Health_Check" }

// Datapath is a switch or a router. Names need not be unique, so it has both.
type Datapath struct {
	UUID string `ovsdb:"_uuid"`
	Name string `ovsdb:"name"`
}

func (d Datapath) String() string { return cmp.Or(d.Name, d.UUID) }

type (
	switchPath Datapath
	routerPath Datapath
)

func (switchPath) Table() string { return switchRef{}.Table() }

func (routerPath) Table() string { return routerRef{}.Table() }

// LoadBalancer is a row with its health checks and all that it is attached to.
// They change in one transaction.
type LoadBalancer struct {
	Row               LoadBalancerRow
	HealthChecks      []HealthCheck
	Switches, Routers []Datapath

	surplus bool // a second observed row of ours with one name and protocol
}

// Key implements [engine.Resource].
func (b LoadBalancer) Key() engine.Key {
	name := b.Row.Name
	if b.Row.Protocol != nil {
		name += " " + *b.Row.Protocol
	}
	if b.surplus {
		name += " (" + b.Row.UUID + ")"
	}
	return engine.Key{Kind: balancerKind, Name: name}
}

// Needs implements [engine.Resource].
func (LoadBalancer) Needs() []engine.Dep { return nil }

// LoadBalancersOf reads those of a scope.
func LoadBalancersOf(ctx context.Context, db *ovsdb.Client, s engine.Scope) ([]LoadBalancer, error) {
	var rows []LoadBalancerRow
	if err := db.Transact(ctx, ovsdb.Select(&rows, markOf(s))); err != nil || len(rows) == 0 {
		return nil, err
	}
	slices.SortFunc(rows, func(a, b LoadBalancerRow) int { return cmp.Compare(a.UUID, b.UUID) })
	all := make([]LoadBalancer, len(rows))
	switches, routers := make([][]switchPath, len(rows)), make([][]routerPath, len(rows))
	var ops []ovsdb.Op
	for i, row := range rows {
		all[i].Row = row
		ops = append(ops, ovsdb.Select(&switches[i], attachedTo(row.UUID)), ovsdb.Select(&routers[i], attachedTo(row.UUID)))
		ops = append(ops, ovsdb.SelectEach(&all[i].HealthChecks, row.HealthChecks)...)
	}
	err := db.Transact(ctx, ops...)
	for i := range all {
		all[i].Switches = lists.Map(switches[i], func(p switchPath) Datapath { return Datapath(p) })
		all[i].Routers = lists.Map(routers[i], func(p routerPath) Datapath { return Datapath(p) })
		all[i].surplus = slices.ContainsFunc(all[:i], func(other LoadBalancer) bool { return other.Key() == all[i].Key() })
	}
	return all, err
}

func attachedTo(uuid string) ovsdb.Condition { return ovsdb.Includes(attachmentColumn, []string{uuid}) }

type balancerHandler struct{}

func (balancerHandler) Observe(ctx context.Context, s engine.Scope, want []LoadBalancer) ([]engine.Found[LoadBalancer], error) {
	access, granted := accessOf(s)
	if !granted || !access.shared {
		return nil, nil
	}
	own, err := LoadBalancersOf(ctx, access.db, s)
	if err != nil {
		return nil, err
	}
	found := lists.Map(own, func(b LoadBalancer) engine.Found[LoadBalancer] { return engine.Found[LoadBalancer]{Value: b} })
	for _, w := range want {
		var twins []LoadBalancerRow
		if err := access.db.Transact(ctx, ovsdb.Select(&twins, ovsdb.Named(w.Row.Name))); err != nil {
			return nil, err
		} else if slices.ContainsFunc(twins, func(row LoadBalancerRow) bool { return mark.InExternalIDs(row.ExternalIDs) != mark.Of(s) }) {
			found = append(found, engine.Found[LoadBalancer]{Value: w, Foreign: engine.NotOurs})
		}
	}
	return found, nil
}

func (balancerHandler) Diff(have, want LoadBalancer) []engine.Change {
	checks := func(b LoadBalancer) []string {
		return lists.Map(b.HealthChecks, func(c HealthCheck) string {
			return fmt.Sprint(c.VIP, " ", shown(c.Options), " ", shown(unmarked(c.ExternalIDs)))
		})
	}
	var changes engine.Changes
	compare := func(field string, have, want any) { changes.Compare(field, shown(have), shown(want), engine.InPlace) }
	compareKeys := func(field string, have, want map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(merged(have, want))) {
			compare(field+":"+key, entry(have, key), entry(want, key))
		}
	}
	compareKeys("vips", have.Row.VIPs, want.Row.VIPs)
	compare("selection_fields", have.Row.SelectionFields, want.Row.SelectionFields)
	compareKeys("options", have.Row.Options, want.Row.Options)
	compare("health_check", checks(have), checks(want))
	compareKeys("ip_port_mappings", have.Row.IPPortMappings, want.Row.IPPortMappings)
	compare("switches", lists.Map(have.Switches, Datapath.String), lists.Map(want.Switches, Datapath.String))
	compare("routers", lists.Map(have.Routers, Datapath.String), lists.Map(want.Routers, Datapath.String))
	compareKeys(idsColumn, unmarked(have.Row.ExternalIDs), unmarked(want.Row.ExternalIDs))
	return changes
}

// entry tells an empty value from none.
func entry(m map[string]string, key string) string {
	if value, exists := m[key]; exists {
		return cmp.Or(value, `""`)
	}
	return ""
}

func (balancerHandler) Apply(ctx context.Context, s engine.Scope, have *LoadBalancer, want LoadBalancer) error {
	var ops []ovsdb.Op
	row, ref, owner := want.Row, "row", mark.Of(s).ExternalIDs()
	row.ExternalIDs, row.HealthChecks = merged(row.ExternalIDs, owner), nil
	for i, check := range want.HealthChecks {
		check.ExternalIDs, row.HealthChecks = merged(check.ExternalIDs, owner), append(row.HealthChecks, fmt.Sprint("check", i))
		ops = append(ops, ovsdb.Insert(row.HealthChecks[i], check))
	}
	if have == nil {
		ops = append(ops, ovsdb.Forbid[LoadBalancerRow](ovsdb.Named(row.Name), ovsdb.Equal("protocol", row.Protocol)), ovsdb.Insert(ref, row))
	} else {
		ref = have.Row.UUID
		this := ovsdb.UUID(ref)
		ops = append(ops, ovsdb.Require[LoadBalancerRow](this, markOf(s)), ovsdb.Set[LoadBalancerRow](idsColumn, row.ExternalIDs, this),
			ovsdb.Remove[switchPath](attachmentColumn, []string{ref}, attachedTo(ref)), ovsdb.Remove[routerPath](attachmentColumn, []string{ref}, attachedTo(ref)))
		for _, c := range columnsOf(row) {
			ops = append(ops, ovsdb.Set[LoadBalancerRow](c.name, c.value, this))
		}
	}
	for _, path := range want.Switches {
		ops = append(ops, ovsdb.Add[switchPath](attachmentColumn, []string{ref}, ovsdb.UUID(path.UUID)))
	}
	for _, path := range want.Routers {
		ops = append(ops, ovsdb.Add[routerPath](attachmentColumn, []string{ref}, ovsdb.UUID(path.UUID)))
	}
	return write(ctx, s, ops...)
}

// Delete leaves the attachments to the database, whose references are weak.
func (balancerHandler) Delete(ctx context.Context, s engine.Scope, have LoadBalancer) error {
	return write(ctx, s, ovsdb.Delete[LoadBalancerRow](ovsdb.UUID(have.Row.UUID), markOf(s)))
}
