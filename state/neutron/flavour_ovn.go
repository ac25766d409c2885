package neutron

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/wait"
)

// committedWithin is how long the transaction that makes a gateway's ports may take.
const committedWithin = 15 * time.Second

// ovnFlavour is an agent in OVN, which also says where the server wants each VPN port.
type ovnFlavour struct {
	presence
	ports []ovn.VPNPort
	stale bool
}

func (f *ovnFlavour) open(hints *ovn.Hints) (err error) {
	if f.southbound == nil {
		f.southbound, err = ovn.NewSouthbound(ovsdb.Remote{Endpoints: f.settings.Southbound, TLS: ovsdb.TLS(f.settings.SouthboundTLS)}, hints)
	}
	return err
}

func (f *ovnFlavour) close() {
	if f.southbound != nil {
		f.southbound.Close()
	}
}

func (f *ovnFlavour) prepare(ctx context.Context, onlyLook bool) error {
	err := f.open(nil)
	if err == nil {
		err = f.establish(ctx, onlyLook)
	}
	if err == nil {
		f.ports, err = f.southbound.VPNPorts(ctx)
	}
	f.stale = err != nil
	return err
}

func (f *ovnFlavour) follow(ctx context.Context, in *inbox, running *sync.WaitGroup) error {
	if err := f.open(&ovn.Hints{
		Presence: func() { wait.Nudge(f.hints) },
		VPNPort:  func(string) { in.post(func(m *mail) { m.ports = true }) },
	}); err != nil {
		return err
	}
	if err := f.establish(ctx, false); errors.Is(err, errWrongHost) {
		return err
	}
	// While the agent looked dead, the server sent it nothing.
	running.Go(func() { f.keep(ctx, func() { in.post(func(m *mail) { m.refetch, m.ports = true, true }) }) })
	return nil
}

// look reports whether OVN has moved a port to or from here, or lost one. Who
// holds a port does not count: that changes through our own work.
func (f *ovnFlavour) look(ctx context.Context, w *watch, m mail) (changed bool) {
	if f.stale = f.stale || m.ports; !f.stale {
		return false
	}
	ports, err := f.southbound.VPNPorts(ctx)
	if err != nil {
		return false // Presence reports the outage, and its end.
	}
	here := func(ports []ovn.VPNPort) map[string]string {
		routerOf := map[string]string{}
		for _, p := range ports {
			if f.wantedHere(p) {
				routerOf[p.LogicalPort] = p.Router
			}
		}
		return routerOf
	}
	was, is := here(f.ports), here(ports)
	for id, router := range is {
		if links, known := w.cloud.links[router]; known && id != links.Gateway.ID && id != links.Transit.ID {
			w.staleLinks[router] = true
		}
	}
	// The server puts a new port into OVN before it commits it. A fetch then would
	// only get in its way, and a new service has no connection yet.
	maps.DeleteFunc(is, func(id, _ string) bool {
		isNew := !slices.ContainsFunc(f.ports, func(p ovn.VPNPort) bool { return p.LogicalPort == id })
		if soon := time.Now().Add(committedWithin); isNew && soon.Before(w.due) {
			w.due = soon
		}
		return isNew
	})
	f.ports, f.stale = ports, false
	return !maps.Equal(was, is)
}

func (f *ovnFlavour) wantedHere(p ovn.VPNPort) bool {
	chassis, _ := f.state()
	return p.Requested == chassis.Hostname || p.Requested == chassis.Name
}

func (f *ovnFlavour) evidence() evidence {
	switch _, absent := f.state(); {
	case absent != nil || f.stale:
		return silent
	case slices.ContainsFunc(f.ports, f.wantedHere):
		return contradicts
	}
	return agrees
}

func (f *ovnFlavour) departed() (routers []string) {
	for _, p := range f.ports {
		if p.Gateway && p.Requested != "" && !f.wantedHere(p) {
			routers = append(routers, p.Router)
		}
	}
	return routers
}

func (f *ovnFlavour) warnings() []string {
	if _, absent := f.state(); absent != nil {
		return []string{"the server may take this agent for dead: " + absent.Error()}
	}
	return nil
}
