package ovnbalancer

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/drivers/balancer"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/state/model"
)

// standing is one row of ours, and what the Southbound database has of it.
type standing struct {
	ovnrow.LoadBalancer
	translated []translatedRow
	monitors   []monitorRow
}

func (p *Provider) Status(ctx context.Context, s engine.Scope, lb model.LoadBalancer) balancer.Report {
	report := balancer.Report{Listeners: map[string]balancer.ListenerReport{}, Pools: map[string]balancer.PoolReport{}}
	rows, err := p.read(ctx, s)
	if err != nil {
		report.Unknown, report.Reason = true, "OVN cannot be asked: "+err.Error()
		return report
	}
	for _, l := range lb.EnabledListeners() {
		at := slices.IndexFunc(rows, func(r standing) bool { return strings.EqualFold(protocolOf(r.Row.Protocol), string(l.Protocol)) })
		if at < 0 {
			report.Reason = cmp.Or(report.Reason, "OVN has no row for listener "+l.ID)
			continue
		} else if fault := rows[at].fault(servicesOf(lb, l)); fault != "" {
			report.Reason = cmp.Or(report.Reason, fault)
			continue
		}
		report.Listeners[l.ID] = balancer.ListenerReport{}
		for _, pool := range lb.PoolsOf(l) {
			report.Pools[pool.ID] = rows[at].pool(pool)
		}
	}
	if len(rows) > 0 && len(rows[0].Routers) == 0 {
		report.Reason = cmp.Or(report.Reason, "no router serves the switch "+lb.VIP.Switch+", so nothing answers ARP for the VIP")
	}
	return report
}

func (p *Provider) read(ctx context.Context, s engine.Scope) ([]standing, error) {
	anchor, err := ovnrow.AnchorOf(s)
	if rundir.Lost(err) {
		return nil, nil // No row has been made.
	} else if err != nil {
		return nil, err
	}
	north, errNorth := p.north.At(anchor.Northbound)
	south, errSouth := p.south.At(anchor.Southbound)
	if err := errors.Join(errNorth, errSouth); err != nil {
		return nil, err
	}
	own, err := ovnrow.LoadBalancersOf(ctx, north, s)
	if err != nil {
		return nil, err
	}
	rows := make([]standing, len(own))
	var ops []ovsdb.Op
	for i, b := range own {
		rows[i].LoadBalancer = b
		ops = append(ops, ovsdb.Select(&rows[i].translated, ovsdb.Named(b.Row.Name), ovsdb.Equal("protocol", b.Row.Protocol)))
		for member := range b.Row.IPPortMappings {
			ops = append(ops, ovsdb.Gather(&rows[i].monitors, ovsdb.Equal("ip", strings.Trim(member, "[]"))))
		}
	}
	return rows, south.Transact(ctx, ops...)
}

// fault says why some of a listener's services are not served, if any is not.
func (r standing) fault(services []service) string {
	for _, s := range services {
		passedOn := func(t translatedRow) bool { return t.VIPs[s.frontEnd] == r.Row.VIPs[s.frontEnd] }
		switch {
		case r.Row.VIPs[s.frontEnd] == "":
			return "OVN's row lacks " + s.frontEnd
		case len(r.Switches)+len(r.Routers) == 0:
			return "OVN's row is attached to no switch and no router"
		case len(r.Switches) > 0 && !slices.ContainsFunc(r.translated, passedOn): // OVN 23.03 does not copy a router's.
			return "ovn-northd has not passed " + s.frontEnd + " on"
		}
	}
	return ""
}

func (r standing) pool(pool model.Pool) balancer.PoolReport {
	report := balancer.PoolReport{Down: len(pool.Members) > 0, Members: map[string]balancer.MemberReport{}}
	for _, m := range pool.Members {
		if !m.AdminStateUp {
			continue
		}
		member := balancer.MemberReport{Status: model.OperatingNoMonitor}
		if pool.Monitored() {
			member = r.member(m.Endpoint())
		}
		report.Members[m.ID] = member
		report.Down = report.Down && member.Status != model.OperatingOnline && member.Status != model.OperatingNoMonitor
	}
	return report
}

func (r standing) member(endpoint netip.AddrPort) balancer.MemberReport {
	mapping := r.Row.IPPortMappings[bracketed(endpoint.Addr())]
	at := slices.IndexFunc(r.monitors, func(m monitorRow) bool {
		return m.IP == endpoint.Addr().String() && m.Port == int(endpoint.Port()) &&
			protocolOf(m.Protocol) == protocolOf(r.Row.Protocol) && strings.HasPrefix(mapping, m.LogicalPort+":")
	})
	switch {
	case mapping == "":
		return balancer.MemberReport{Status: model.OperatingError, Reason: "no logical port near the VIP has its address, so OVN cannot check it"}
	case at < 0 || r.monitors[at].Status == nil:
		return balancer.MemberReport{Status: model.OperatingOffline, Reason: "it has not been checked yet, which needs its port to be bound and to list its address"}
	case *r.monitors[at].Status != "online":
		return balancer.MemberReport{Status: model.OperatingError, Reason: "it fails OVN's checks"}
	}
	return balancer.MemberReport{Status: model.OperatingOnline}
}
