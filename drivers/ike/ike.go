// Package ike serves VPNs with whichever IKE daemon each one names. It has all
// that does not depend on the daemon: which connections are loaded, their drift,
// the tending of tunnels, and status. A [Backend] supplies the rest.
//
// The traps that it guards against:
//   - Neither a key nor a proposal can be read back from a daemon: a stamp
//     records what was loaded.
//   - A killed daemon leaves SAs in the kernel that go on carrying traffic.
//   - Two ends that initiate at once can each keep the SA that the other drops.
package ike

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/drivers/network"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// Driver serves every VPN of an instance.
type Driver struct {
	backends []Backend
	kernel   func() (gateway.Kernel, error)

	mu      sync.Mutex
	tenders map[string]*tender // by scope
}

// New returns a driver, whose first back end serves a VPN that names none. It
// probes the kernel when it first has to.
func New(backends ...Backend) *Driver {
	return &Driver{backends: backends, kernel: remembered(gateway.ProbeKernel), tenders: map[string]*tender{}}
}

// remembered keeps the first answer of read, but no failure.
func remembered[T any](read func() (T, error)) func() (T, error) {
	var mu sync.Mutex
	var answer *T
	return func() (T, error) {
		mu.Lock()
		defer mu.Unlock()
		if answer != nil {
			return *answer, nil
		}
		value, err := read()
		if err == nil {
			answer = &value
		}
		return value, err
	}
}

// backend returns nil if there is none of that name.
func (dr *Driver) backend(name model.Backend) Backend {
	for _, b := range dr.backends {
		if name == "" || name == b.Name() {
			return b
		}
	}
	return nil
}

// backendOf returns the back end whose process has that name, or else the first.
func (dr *Driver) backendOf(daemon string) Backend {
	return dr.backends[max(slices.IndexFunc(dr.backends, func(b Backend) bool { return b.Process().Name == daemon }), 0)]
}

// runningAmong finds the IKE daemon among what a scope was seen to own.
func (dr *Driver) runningAmong(processes []process.Process) (Backend, process.Process) {
	for _, p := range processes {
		if b := dr.backendOf(p.Daemon); b.Process().Name == p.Daemon && p.State == process.Running {
			return b, p
		}
	}
	return nil, process.Process{}
}

// Daemons returns what the supervisor must know of the IKE daemons.
func (dr *Driver) Daemons() map[string]process.Daemon {
	daemons := map[string]process.Daemon{}
	for _, b := range dr.backends {
		daemons[b.Process().Daemon] = b
	}
	return daemons
}

// Kind returns the kind of [Connection].
func (dr *Driver) Kind() engine.Kind {
	return engine.Register(connectionKind, connections{dr}).Exclusive()
}

// Compile turns a VPN into its resources.
func (dr *Driver) Compile(ctx context.Context, host network.Host, vpn model.VPN) (*engine.Desired, error) {
	b := dr.backend(vpn.Backend)
	if b == nil {
		return nil, engine.Invalid.Errorf("there is no back end named %s", vpn.Backend)
	}
	vpn, role, err := gateway.Locate(vpn)
	if err != nil {
		return nil, err
	}
	kernel, err := dr.kernel()
	if err != nil {
		return nil, err
	}
	dataplane := b.Dataplane(kernel)
	dataplane.Daemon = process.Key(vpn.Netns(), b.Process().Name)
	g, err := gateway.New(ctx, host, vpn, role, dataplane)
	if err != nil {
		return nil, err
	}

	d := &engine.Desired{}
	ready := g.Compile(ctx, d)
	if role.Standby != "" {
		dr.Forget(g.Scope.Name) // No back-off delays a takeover.
		return d, nil
	}
	for _, refused := range vpn.Refused {
		d.Hold(declaredKey(vpn.Netns(), refused.Name), engine.Invalid.Errorf("%s", refused.Reason))
	}
	site := Site{g, kernel}
	b.AddDaemon(d, site)
	loaded := compiler{site, b}.addConnections(ctx, d, ready)

	if len(loaded) > 0 { // The stock agent runs no daemon for nothing.
		d.Audit(dataplane.Daemon)
	}

	t := dr.tenderOf(g.Scope)
	d.TendWith(func(ctx context.Context) time.Duration { return t.tend(ctx, b, loaded) })
	return d, nil
}

func (dr *Driver) tenderOf(s engine.Scope) *tender {
	dr.mu.Lock()
	defer dr.mu.Unlock()
	if dr.tenders[s.Name] == nil {
		dr.tenders[s.Name] = &tender{scope: s}
	}
	return dr.tenders[s.Name]
}

// Forget drops what is remembered of a gateway's recent past, and with it any
// back-off of its tunnels.
func (dr *Driver) Forget(scope string) {
	dr.mu.Lock()
	defer dr.mu.Unlock()
	delete(dr.tenders, scope)
}

// EndSAs ends the SAs of a declared connection, and of no other. Tending then
// brings it up again, or the peer does.
func (dr *Driver) EndSAs(ctx context.Context, s engine.Scope, name string) error {
	stamps, err := readStamps(s)
	for _, st := range stamps {
		conn := st.Connection
		spared := slices.DeleteFunc(slices.Clone(conn.Children), func(ch Child) bool { return ch.Connection == name })
		if len(spared) < len(conn.Children) {
			session := dr.backendOf(conn.Daemon).Session(ctx, s)
			err := EndChildren(session, conn, spared)
			session.Close()
			return err
		}
	}
	return err
}
