package cluster

import (
	"context"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

// statusTimeout keeps a command prompt while a database is silent.
const statusTimeout = 3 * time.Second

// Status asks the databases how an instance's cluster is doing. It is nil if this
// host is part of none. It needs no file and no daemon, and writes nothing.
func Status(ctx context.Context, instance string) (*model.ClusterStatus, error) {
	now := noted(instance).Settings
	if now.none() {
		return nil, nil
	}
	db, err := now.connect(instance, statusTimeout, nil)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	ledger, err := db.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	members, err := db.Members(ctx)
	if err != nil {
		return nil, err
	}

	hosts := rosterOf(ledger, members, now.DeadAfter).byClocks(time.Now())
	status := &model.ClusterStatus{Hosts: map[string]model.HostStatus{}, Routers: map[string]model.RouterStatus{}}
	for chassis, h := range hosts {
		heartbeat, _ := time.Parse(time.RFC3339Nano, h.Heartbeat) // zero if there is none
		status.Hosts[chassis] = model.HostStatus{
			Liveness: h.liveness(), Hostname: h.Hostname, Zones: h.Zones, Drained: h.drained,
			Routers: h.routers, Heartbeat: heartbeat, Intent: h.Routers + h.Prefixes,
		}
	}
	for router, chassis := range ledger.Routers {
		status.Routers[router] = routerStatus(router, hosts[chassis])
	}
	return status, nil
}
