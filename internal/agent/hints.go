package agent

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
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

// uses is what a scope stands on, whose events wake it.
type uses struct {
	namespaces []string
	interfaces []string // of the host: a bridge, a bridge's port or a macvlan's parent
	ovs        bool     // it may have a port on Open vSwitch
	northbound bool     // it has rows there that [ovnrow.Northbound] watches
	scope      string   // another, whose every change calls for a pass
}

// plugged is the uses of namespaces with these ports.
func (b brief) plugged(namespaces []string, ports ...model.Port) uses {
	u := uses{namespaces: namespaces}
	for _, port := range ports {
		u.interfaces = append(u.interfaces, port.Bridge+port.Macvlan)
		u.ovs = u.ovs || port.OVNPort != "" || port.Bridge != "" && !b.host.Bridges[port.Bridge]
	}
	return u
}

// users is the reverse of the acting intent's uses: it lists scopes.
type users struct {
	declared                          declarations
	ofNamespace, ofInterface, ofScope map[string][]string
	ofOVS, ofNorthbound               []string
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
		All:    func() { h.wakeAll(h.users.Load().ofNorthbound) },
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

func (h *hints) index(declared declarations) {
	u := &users{declared: declared, ofNamespace: map[string][]string{}, ofInterface: map[string][]string{}, ofScope: map[string][]string{}}
	for scope, d := range declared {
		for _, name := range d.uses.namespaces {
			u.ofNamespace[name] = append(u.ofNamespace[name], scope)
		}
		for _, name := range d.uses.interfaces {
			u.ofInterface[name] = append(u.ofInterface[name], scope)
		}
		if other := d.uses.scope; other != "" {
			u.ofScope[other] = append(u.ofScope[other], scope)
		}
		if d.uses.ovs {
			u.ofOVS = append(u.ofOVS, scope)
		}
		if d.uses.northbound {
			u.ofNorthbound = append(u.ofNorthbound, scope)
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
	for _, name := range h.users.Load().declared[r.Scope].uses.namespaces {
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
	if len(r.Steps) > 0 {
		h.wakeAll(h.users.Load().ofScope[r.Scope])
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
		h.wakeAll(h.users.Load().ofOVS)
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
