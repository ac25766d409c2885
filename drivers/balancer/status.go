package balancer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/plumbline/plumbline/state/model"
)

// rollUp applies Octavia's rules to what a provider reports.
func rollUp(lb model.LoadBalancer, can model.Capabilities, r Report, provisioned bool) model.LoadBalancerStatus {
	status := model.LoadBalancerStatus{
		Name: lb.Name, Revision: lb.Revision, ProvisioningStatus: model.ProvisioningActive, AdminStateUp: lb.AdminStateUp, Provider: lb.Provider,
		VIPAddress: lb.VIP.Address.Addr().String(), Amphorae: r.Amphorae, Unknown: r.Unknown,
		Listeners: map[string]model.ListenerStatus{}, Pools: map[string]model.PoolStatus{},
	}
	for _, vip := range lb.VIP.Additional {
		status.AdditionalVIPs = append(status.AdditionalVIPs, vip.Addr().String())
	}
	missing := model.OperatingError // what is said of something that should be serving
	if !provisioned {
		status.ProvisioningStatus, missing = model.ProvisioningError, model.OperatingOffline
	}

	v := verdict{status: model.OperatingOnline}
	if v.weighAmphorae(r.Amphorae, len(lb.AmphoraeHere()) < len(lb.Amphorae), missing); r.Unknown {
		v.weigh(missing, r.Reason)
	}
	for _, pool := range lb.Pools {
		status.Pools[pool.ID] = poolStatus(pool, r, lb.AdminStateUp)
	}
	var total model.Statistics
	for _, l := range lb.Listeners {
		listener := model.ListenerStatus{Name: l.Name, OperatingStatus: model.OperatingOnline, Protocol: l.Protocol, ProtocolPort: l.ProtocolPort}
		report, served := r.Listeners[l.ID]
		switch inherited := status.Pools[l.DefaultPool].OperatingStatus; {
		case !l.AdminStateUp || !lb.AdminStateUp:
			listener.OperatingStatus = model.OperatingOffline
		case !served || report.Closed:
			listener.OperatingStatus = missing
			v.weigh(missing, cmp.Or(r.Reason, "listener "+l.ID+" is not being served"))
		case report.Full:
			listener.OperatingStatus = model.OperatingDegraded
			v.weigh(model.OperatingDegraded, "listener "+l.ID+" is at its connection limit")
		case !can.Amphorae && (inherited == model.OperatingError || inherited == model.OperatingDegraded):
			listener.OperatingStatus = inherited
		}
		if can.Amphorae {
			listener.Stats, total, status.Stats = &report.Stats, total.Plus(report.Stats), &total
		}
		status.Listeners[l.ID] = listener
	}
	for _, pool := range lb.Pools {
		v.weighPool(pool.ID, status.Pools[pool.ID])
	}

	status.OperatingStatus, status.Reason = v.status, cmp.Or(v.reason, r.Reason)
	if !lb.AdminStateUp {
		status.OperatingStatus, status.Reason = model.OperatingOffline, "admin_state_up is false"
	}
	return status
}

func poolStatus(pool model.Pool, r Report, enabled bool) model.PoolStatus {
	report, served := r.Pools[pool.ID]
	enabled = enabled && pool.AdminStateUp
	status := model.PoolStatus{Name: pool.Name, OperatingStatus: model.OperatingOnline, Members: map[string]model.MemberStatus{}}
	for _, m := range pool.Members {
		member, reported := report.Members[m.ID]
		switch {
		case !enabled || !m.AdminStateUp:
			member = MemberReport{Status: model.OperatingOffline}
		case reported:
		case pool.Monitored():
			member.Status = model.OperatingOffline
		default:
			member.Status = model.OperatingNoMonitor
		}
		if member.Status == model.OperatingError {
			status.OperatingStatus = model.OperatingDegraded
		}
		status.Members[m.ID] = model.MemberStatus{
			Name: m.Name, OperatingStatus: member.Status, Reason: member.Reason, Address: m.Address.String(), ProtocolPort: m.ProtocolPort,
		}
	}
	if !served || !enabled {
		status.OperatingStatus = model.OperatingOffline
	} else if report.Down {
		status.OperatingStatus = model.OperatingError
	}
	return status
}

// verdict is the worst status that it has weighed, and the first reason for that.
type verdict struct {
	status model.OperatingStatus
	reason string
}

func (v *verdict) weigh(status model.OperatingStatus, reason string) {
	worsening := []model.OperatingStatus{model.OperatingOnline, model.OperatingDegraded, model.OperatingOffline, model.OperatingError}
	if by := slices.Index(worsening, status) - slices.Index(worsening, v.status); by > 0 || by == 0 && v.reason == "" {
		v.status, v.reason = status, reason
	}
}

// weighAmphorae leaves a load balancer ONLINE that has lost only its standby, as Octavia does.
// A standby whose peer is elsewhere has heard that peer, or it would have the VIP itself.
func (v *verdict) weighAmphorae(amphorae map[string]model.AmphoraStatus, peerElsewhere bool, missing model.OperatingStatus) {
	active, reason := len(amphorae) == 0, ""
	for _, id := range slices.Sorted(maps.Keys(amphorae)) {
		a := amphorae[id]
		if active = active || a.Status == model.Active || peerElsewhere && a.Status == model.Standby; a.Status != model.Active && a.Status != model.Standby {
			reason = cmp.Or(reason, fmt.Sprintf("amphora %s is down: %s", id, a.Reason))
		}
	}
	if active {
		v.weigh(model.OperatingOnline, reason)
	} else {
		v.weigh(missing, cmp.Or(reason, "no amphora holds the VIP"))
	}
}

func (v *verdict) weighPool(id string, pool model.PoolStatus) {
	failed := 0
	for _, member := range pool.Members {
		if member.OperatingStatus == model.OperatingError {
			failed++
		}
	}
	switch pool.OperatingStatus {
	case model.OperatingError:
		v.weigh(model.OperatingError, "pool "+id+" has no member that can take traffic")
	case model.OperatingDegraded:
		v.weigh(model.OperatingDegraded, fmt.Sprintf("pool %s has %d of its %d members down", id, failed, len(pool.Members)))
	}
}
