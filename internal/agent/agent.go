// Package agent puts the engine, the kinds and the drivers together for one
// instance, for a single run or as a daemon.
package agent

import (
	"maps"
	"slices"

	"github.com/plumbline/plumbline/drivers/amphora"
	"github.com/plumbline/plumbline/drivers/balancer"
	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/drivers/libreswan"
	"github.com/plumbline/plumbline/drivers/metadata"
	"github.com/plumbline/plumbline/drivers/metadataport"
	"github.com/plumbline/plumbline/drivers/ovnbalancer"
	"github.com/plumbline/plumbline/drivers/strongswan"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/address"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/iptables"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/nftables"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/resources/ovsport"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/resources/route"
	"github.com/plumbline/plumbline/resources/rule"
	"github.com/plumbline/plumbline/resources/sysctl"
	"github.com/plumbline/plumbline/state/model"
)

// DefaultInstance owns what a file declares, unless another is named.
const DefaultInstance = "default"

// Agent acts for one instance on this host.
type Agent struct {
	// Adopts lets it take over the stock agents' work. Set it before any use.
	Adopts bool
	// Networks is needed for an intent that has any. Set it before any use.
	Networks Networks

	instance   string
	services   []model.Service
	engine     *engine.Engine
	switches   *ovsport.Switches
	northbound *ovnrow.Northbound
	supervisor *process.Supervisor
	ike        *ike.Driver
	balancers  *balancer.Driver
	onOVN      *ovnbalancer.Provider
}

// New returns an agent for some services, or with none named for all. It leaves
// the scopes of the others alone, and has touched nothing yet.
func New(instance string, services ...model.Service) *Agent {
	a := &Agent{instance: instance, switches: ovsport.NewSwitches(), ike: ike.New(strongswan.Backend{}, libreswan.Backend{})}
	a.northbound = ovnrow.NewNorthbound(instance)
	daemons := a.ike.Daemons()
	maps.Copy(daemons, amphora.Daemons())
	maps.Copy(daemons, metadata.Daemons())
	a.supervisor = process.NewSupervisor(daemons)
	a.services = slices.DeleteFunc(model.Services(), func(s model.Service) bool { return len(services) > 0 && !slices.Contains(services, s) })
	a.onOVN = ovnbalancer.New()
	a.balancers = balancer.New(amphora.Provider{}, a.onOVN)
	a.engine = engine.New(instance, a.kinds()...)
	a.engine.Ignores = a.ignores
	return a
}

func (a *Agent) ignores(scope string) bool {
	return !slices.Contains(a.services, model.ServiceOf(scope))
}

// Close ends the agent's connections. What it has set up stays.
func (a *Agent) Close() {
	a.switches.Close()
	a.northbound.Close()
	a.onOVN.Close()
}

// kinds is in the order of building, and so the reverse of tearing down: the
// firewall outlasts every link, and the namespace everything.
func (a *Agent) kinds() []engine.Kind {
	return append(slices.Concat([]engine.Kind{a.onOVN.Kind()}, ovnrow.Kinds(), metadataport.Kinds()),
		namespace.Kind(), namespace.LeaseKind(), file.DirectoryKind(),
		iptables.Kind(), nftables.Kind(), sysctl.Kind(),
		link.Kind(), link.PortKind(), a.switches.Kind(), address.Kind(),
		file.Kind(), a.supervisor.Kind(),
		route.Kind(), rule.Kind(), a.ike.Kind(),
		metadata.LeftoverKind(a.switches), metadata.ListenerKind(),
	)
}

func (a *Agent) scope(name string) engine.Scope {
	return engine.Scope{Instance: a.instance, Name: name}
}
