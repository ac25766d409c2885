package amphora

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/drivers/balancer"
	"github.com/plumbline/plumbline/drivers/keepalived"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// statusPatience outlasts a reload, during which the master does not answer.
const statusPatience = 5 * time.Second

// Status implements [balancer.Provider]. Listeners and pools are as the amphora
// that has the VIPs sees them, or a standby whose peer is on another host.
// Statistics are over all slots, also one that is empty now.
func (Provider) Status(ctx context.Context, s engine.Scope, lb model.LoadBalancer) balancer.Report {
	if last, _ := lastAccepted(s); last.Files != nil { // It is what runs, even if a later one was refused.
		lb = last.LoadBalancer
	}
	report := balancer.Report{Listeners: map[string]balancer.ListenerReport{}, Amphorae: map[string]model.AmphoraStatus{}}
	here, sum := appliances(s, lb), counts{}
	var serving bool
	var fault string
	for _, a := range here {
		status, live := a.status(ctx)
		if status.Status == model.Active && serving {
			status.Status, status.Reason = model.Down, "it has the VIP too: the two do not hear each other's VRRP"
		}
		l, _ := a.slot().readLedger(s, a.ID) // What is live is better than nothing.
		status.Stats = l.total(live)
		sum.add(status.Stats)
		switch report.Amphorae[a.ID] = status; {
		case status.Status == model.Down:
			fault = cmp.Or(fault, fmt.Sprintf("amphora %s is down: %s", a.ID, status.Reason))
		case status.Status == model.Active || a.peer().Elsewhere:
			serving = true
			report.Listeners, report.Pools, report.Reason = served(lb, live)
		}
	}
	if !serving {
		report.Reason = cmp.Or(fault, "neither amphora has taken the VIP yet")
	}

	for _, at := range slots() {
		if !slices.ContainsFunc(here, func(a appliance) bool { return a.slot() == at }) {
			l, _ := at.readLedger(s, "")
			sum.add(l.total(nil))
		}
	}
	for id, stats := range sum { // To fall to zero and come back would count as new traffic.
		listener, open := report.Listeners[id]
		listener.Closed, listener.Stats = !open, stats
		report.Listeners[id] = listener
	}
	return report
}

// served joins what HAProxy's current worker and IPVS serve.
func served(lb model.LoadBalancer, workers []worker) (listeners map[string]balancer.ListenerReport, pools map[string]balancer.PoolReport, reason string) {
	listeners, pools = map[string]balancer.ListenerReport{}, map[string]balancer.PoolReport{}
	for _, w := range workers {
		if !w.old {
			maps.Copy(listeners, w.Listeners)
			maps.Copy(pools, w.Pools)
		}
	}
	for _, l := range keepalived.UDPListeners(lb) {
		if _, ok := listeners[l.ID]; !ok {
			reason = "keepalived is not running, or has not programmed IPVS"
		}
	}
	return listeners, pools, reason
}

// status also returns the amphora's workers, of which an active one has at least one.
func (a appliance) status(ctx context.Context) (model.AmphoraStatus, []worker) {
	status := model.AmphoraStatus{Role: a.Role, Status: model.Down, Namespace: a.Netns()}
	workers, err := a.awaitWorkers(ctx)
	if err != nil {
		status.Reason = err.Error()
		return status, nil
	}
	status.PID = process.IdentityOf(a.scope, a.slot().proxy()).PID

	switch missing, err := a.missingVIPs(); {
	case err != nil:
		status.Reason = err.Error()
	case a.paired() && !process.Alive(a.scope, a.slot().vrrp()):
		status.Reason = "keepalived is not running"
	case len(missing) == 0:
		status.Status = model.Active
	case a.paired():
		status.Status = model.Standby
	default:
		status.Reason = "it lacks the VIP " + missing[0]
	}
	return status, workers
}

func (a appliance) awaitWorkers(ctx context.Context) ([]worker, error) {
	ctx, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	for {
		workers, err := a.slot().workers(ctx, a.scope)
		switch {
		case err == nil:
			return workers, nil
		case !process.Alive(a.scope, a.slot().proxy()):
			return nil, errors.New("HAProxy is not running")
		case !wait.For(ctx, 10*time.Millisecond):
			return nil, fmt.Errorf("HAProxy does not answer: %w", err)
		}
	}
}

// missingVIPs fails unless the port is there and up.
func (a appliance) missingVIPs() (missing []string, err error) {
	err = netns.Netlink(a.Netns(), func(h *netlink.Handle) error {
		port, err := h.LinkByName(a.Port.Name)
		if _, absent := errors.AsType[netlink.LinkNotFoundError](err); absent {
			return fmt.Errorf("it has no port %s", a.Port.Name)
		} else if err != nil {
			return err
		} else if port.Attrs().RawFlags&unix.IFF_LOWER_UP == 0 {
			return fmt.Errorf("its port %s is down", a.Port.Name)
		}
		addresses, err := netns.Dump(func() ([]netlink.Addr, error) { return h.AddrList(port, netlink.FAMILY_ALL) })
		for _, vip := range a.lb.VIP.Addresses() {
			if !slices.ContainsFunc(addresses, func(have netlink.Addr) bool { return have.IP.Equal(net.IP(vip.Addr().AsSlice())) }) {
				missing = append(missing, vip.Addr().String())
			}
		}
		return err
	})
	return missing, err
}
