// Package amphora serves each load balancer with one or two amphorae: network
// namespaces that hold a confined HAProxy and, for a pair or UDP, keepalived.
//
// The traps that it guards against:
//   - A refused configuration must not reach the files, or the next crash would
//     be the end of the service. See design.go.
//   - A reload forgets which members are down, and all counters. See proxy.go
//     and statistics.go.
//   - A pair's VIPs belong to keepalived, so they are held and never wanted.
//   - A replacement must not take the VIPs from the survivor of a pair, and the
//     replaced may go on claiming them. See pair.go and contest.go.
package amphora

import (
	"context"
	"time"

	"github.com/plumbline/plumbline/drivers/keepalived"
	"github.com/plumbline/plumbline/drivers/network"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// Provider is the amphora provider. It keeps nothing in memory.
type Provider struct{}

// Capabilities implements [balancer.Provider].
func (Provider) Capabilities() model.Capabilities { return model.ProviderAmphora.Capabilities() }

// Daemons lists those that the supervisor must know, by name.
func Daemons() map[string]process.Daemon {
	daemons := map[string]process.Daemon{}
	for _, at := range slots() {
		daemons[at.proxy()], daemons[at.vrrp()] = proxyDaemon{at}, keepalived.Daemon(at.vrrp())
		daemons[at.ipvs()] = keepalived.IPVSDaemon{Daemon: keepalived.Daemon(at.ipvs())}
	}
	return daemons
}

// slot is an amphora's place in its load balancer, and names its processes. A
// change of topology keeps the first.
type slot string

func slots() []slot { return []slot{"1", "2"} }

func slotOf(a model.Amphora) slot {
	if a.Role == model.RoleBackup {
		return "2"
	}
	return "1"
}

func (at slot) proxy() string { return "haproxy-" + string(at) }

func (at slot) vrrp() string { return "keepalived-" + string(at) }

// appliance is one amphora, with what it serves.
type appliance struct {
	model.Amphora
	lb    model.LoadBalancer
	scope engine.Scope
}

// appliances are those on this host.
func appliances(s engine.Scope, lb model.LoadBalancer) []appliance {
	var all []appliance
	for _, a := range lb.AmphoraeHere() {
		all = append(all, appliance{a, lb, s})
	}
	return all
}

func (a appliance) slot() slot { return slotOf(a.Amphora) }

// Compile implements [balancer.Provider].
func (Provider) Compile(ctx context.Context, host network.Host, lb model.LoadBalancer) (*engine.Desired, error) {
	s := host.Scope(model.LoadBalancerScope(lb.ID))
	if len(lb.AmphoraeHere()) == 0 {
		return nil, engine.Invalid.Errorf("none of its amphorae is on this host")
	}
	last, err := lastAccepted(s)
	if err != nil {
		return nil, err
	}
	d := &engine.Desired{}
	chosen, err := choose(ctx, d, s, lb, last)
	if err != nil {
		return nil, err
	}

	var processes []process.Process
	for _, a := range appliances(s, chosen.LoadBalancer) {
		started, err := a.compile(ctx, d, host, chosen)
		if err != nil {
			return nil, err
		}
		processes = append(processes, started...)
		if chosen.LoadBalancer.VIP.Contested || last.LoadBalancer.VIP.Contested {
			d.TendWith(a.insist)
		}
	}
	d.Add(file.DirectoryOf(s.Instance, s.Name))
	d.TendWith(func(ctx context.Context) time.Duration {
		for _, p := range processes {
			_ = process.TrimLog(s, p) // The next pass tries again.
		}
		return tendStatistics(ctx, s, chosen.LoadBalancer)
	})
	return d, nil
}

// CompileSpare returns an amphora that waits for a load balancer, which then takes over its namespace.
func CompileSpare(a model.Amphora) *engine.Desired {
	d := &engine.Desired{}
	d.Add(namespace.Namespace{Name: a.Netns()})
	return d
}

// compile adds one amphora, and returns its processes.
func (a appliance) compile(ctx context.Context, d *engine.Desired, host network.Host, chosen design) ([]process.Process, error) {
	d.Add(namespace.Namespace{Name: a.Netns(), From: model.SpareScope(a.ID)})
	var guards []engine.Dep
	for _, table := range a.firewall() {
		d.Add(table)
		guards = append(guards, engine.After(table.Key()))
	}
	settings := a.wire(ctx, d, host, guards)

	proxy := chosen.proxy(a.Netns(), a.slot())
	d.Add(proxy, settings...)
	processes, err := a.addIPVS(d, settings)
	if processes = append(processes, proxy); err != nil || !a.paired() {
		return processes, err
	}
	vrrp, err := a.vrrp()
	if err != nil {
		return nil, engine.Invalid.Errorf("%w", err)
	}
	for _, f := range vrrp.ReloadOn {
		d.Add(f)
	}
	d.Add(vrrp, append(network.AfterAddresses(a.Netns(), a.Port), engine.After(proxy.Key()))...)
	return append(processes, vrrp), nil
}
