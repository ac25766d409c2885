package agent

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/netwatch"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/ovnrow"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// hints turns every kind of event into the waking of the scopes that it may concern.
type hints struct {
	*daemon
	network   *netwatch.Watcher
	processes *process.Watcher
	daemons   *ike.Watcher
	floods    floods
	stop      func()

	users atomic.Pointer[users]
}

// users says which scopes use what, by the acting intent.
type users struct {
	ofNamespace  map[string][]string
	ofInterface  map[string][]string // a bridge, a bridge's port or a macvlan's parent
	ofSwitch     []string            // those that may have a port on Open vSwitch
	ofOVN        []string            // those that have rows in the Northbound database
	ofProxy      []string            // those that have sockets in the metadata proxy
	namespacesOf map[string][]string
}

func startHints(ctx context.Context, d *daemon) (*hints, error) {
	h := &hints{daemon: d}
	h.users.Store(&users{})
	var err error
	if h.network, err = netwatch.New(h); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	h.processes, h.daemons = process.NewWatcher(ctx, h.Wake), d.ike.NewWatcher(ctx, h)
	d.switches.Watch(h.switchChanged)
	if d.Networks != nil {
		d.Networks.OnChange(h.Wake)
	}
	d.onOVN.Watch(h.Wake)
	d.northbound.Watch(ovnrow.Hints{
		Scope:  h.Wake,
		Router: func(name string) { h.Wake(model.RouterScope(name)) },
		All:    func() { h.wakeAll(h.users.Load().ofOVN) },
	})

	var running sync.WaitGroup
	running.Go(func() { h.network.Run(ctx) })
	running.Go(h.daemons.Run)
	running.Go(func() { h.floods.run(ctx, h.Wake) })
	h.stop = func() {
		cancel()
		running.Wait()
		h.processes.Wait()
	}
	return h, nil
}

func (h *hints) index(intent model.Intent) {
	u := &users{ofNamespace: map[string][]string{}, ofInterface: map[string][]string{}, namespacesOf: map[string][]string{}}
	declared := map[string]bool{"": true}
	for _, bridge := range intent.Bridges {
		declared[bridge.Name] = true
		for _, name := range append([]string{bridge.Name}, bridge.Ports...) {
			u.ofInterface[name] = append(u.ofInterface[name], model.HostScope)
		}
	}
	add := func(scope string, namespaces []string, ports ...model.Port) {
		u.namespacesOf[scope] = namespaces
		for _, netns := range namespaces {
			u.ofNamespace[netns] = append(u.ofNamespace[netns], scope)
		}
		for _, port := range ports {
			parent := port.Bridge + port.Macvlan
			u.ofInterface[parent] = append(u.ofInterface[parent], scope)
		}
		if slices.ContainsFunc(ports, func(port model.Port) bool { return port.OVNPort != "" || !declared[port.Bridge] }) {
			u.ofSwitch = append(u.ofSwitch, scope)
		}
	}
	for _, ns := range intent.Namespaces {
		add(model.NamespaceScope(ns.Name), []string{ns.Name}, ns.Ports...)
	}
	for _, vpn := range intent.VPNs {
		add(model.VPNScope(vpn.Name), vpn.Namespaces(), append([]model.Port{vpn.External}, vpn.Internal...)...)
		if vpn.Router != "" {
			u.ofOVN = append(u.ofOVN, model.RouterScope(vpn.Router))
		}
	}
	for _, lb := range intent.LoadBalancers {
		var ports []model.Port
		for _, amphora := range lb.Amphorae {
			ports = append(ports, amphora.Ports()...)
		}
		add(scopeOfBalancer(lb), lists.Map(lb.Amphorae, model.Amphora.Netns), ports...)
	}
	if intent.MetadataHost != nil {
		for _, network := range intent.MetadataHost.Networks {
			add(model.MetadataScope(network.ID), []string{network.Netns()}, model.Port{OVNPort: network.Port})
			u.ofProxy = append(u.ofProxy, model.MetadataScope(network.ID))
		}
	}
	for name := range h.users.Swap(u).ofNamespace {
		if u.ofNamespace[name] == nil {
			h.network.Forget(name)
		}
	}
}

// follow listens to what a pass has found or made. Where it was not listening
// before, the scope gets one more pass for what it may have missed.
func (h *hints) follow(r engine.Result) {
	for _, name := range h.users.Load().namespacesOf[r.Scope] {
		if unheard, err := h.network.Follow(name); err != nil {
			h.log.Warn("only a resync will notice drift", "scope", r.Scope, "error", err)
		} else if unheard {
			h.NamespaceChanged(name)
		}
	}
	for _, owned := range r.Owned {
		if p, ok := owned.(process.Process); ok {
			h.processes.Follow(r.Scope, p)
		}
	}
	if r.Scope == model.MetadataProxyScope && len(r.Steps) > 0 { // A new one has no sockets.
		h.wakeAll(h.users.Load().ofProxy)
	}
	h.daemons.Follow(h.scope(r.Scope), r.Owned)
	h.floods.follow(h.scope(r.Scope), r.Owned)
}

func (h *hints) Wake(scope string) {
	if h.options.loseHint == nil || !h.options.loseHint() {
		h.loop.Wake(scope)
	}
}

func (h *hints) wakeAll(scopes []string) {
	for _, scope := range scopes {
		h.Wake(scope)
	}
}

func (h *hints) NamespaceChanged(name string) { h.wakeAll(h.users.Load().ofNamespace[name]) }

func (h *hints) HostLinkChanged(name, alias string) {
	u := h.users.Load()
	h.wakeAll(u.ofInterface[name])
	if instance, scope := link.OwnerOf(alias); instance == h.instance {
		h.Wake(scope)
	} else {
		h.wakeAll(u.ofNamespace[""]) // It may be the TUN device of the host's VPN.
	}
}

func (h *hints) Lost() {
	h.log.Debug("events were lost, so every scope gets a pass")
	h.loop.Resync()
}

func (h *hints) switchChanged(scope string) {
	if scope == "" {
		h.wakeAll(h.users.Load().ofSwitch)
	}
	h.Wake(scope)
}

func (h *hints) Tunnel(scope, child string, up bool) {
	if up {
		h.log.Info("tunnel up", "scope", scope, "child", child)
	} else {
		h.log.Info("tunnel down", "scope", scope, "child", child)
	}
}
