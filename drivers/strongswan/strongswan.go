// Package strongswan runs one charon for each gateway and drives it over VICI.
//
// The traps that it guards against:
//   - charon's paths under /run are compiled in, and its AppArmor profile
//     allows no others: each one gets a /run of its own.
//   - A killed charon leaves its pid file, its routing rule and, under the
//     kernel's ESP, SAs that go on carrying traffic.
//   - load-conn leaves the old SAs alone, and neither a key nor a proposal can
//     be read back: a stamp records what was loaded, and we end the SAs.
//   - Two ends that initiate at once can each keep the SA that the other drops.
//   - IKEv1 takes one pair of prefixes for each SA, and one algorithm of each
//     type for each proposal.
package strongswan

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

// Driver serves every strongSwan gateway of an instance.
type Driver struct {
	kernel func() (gateway.Kernel, error)

	mu      sync.Mutex
	tenders map[string]*tender // by scope
}

// New returns a driver. It probes the kernel when it first has to.
func New() *Driver {
	return &Driver{kernel: remembered(gateway.ProbeKernel), tenders: map[string]*tender{}}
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

// Daemons returns what the supervisor must know of charon.
func (*Driver) Daemons() map[string]process.Daemon {
	return map[string]process.Daemon{charonName: charon{}}
}

// Kind returns the kind of loaded connections.
func (*Driver) Kind() engine.Kind { return engine.Register(connectionKind, connections{}).Exclusive() }

// Compile turns a VPN into its resources.
func (dr *Driver) Compile(ctx context.Context, host network.Host, vpn model.VPN) (*engine.Desired, error) {
	kernel, err := dr.kernel()
	if err != nil {
		return nil, err
	}
	dataplane := gateway.Dataplane{Daemon: process.Key(vpn.Netns(), charonName)}
	if !kernel.ESP {
		dataplane.TUN, dataplane.TUNMTU = tunName, tunMTU
	}
	g, err := gateway.New(host, vpn, dataplane)
	if err != nil {
		return nil, err
	}

	d := &engine.Desired{}
	ready := g.Compile(ctx, d)
	for _, refused := range vpn.Refused {
		d.Hold(declaredKey(vpn.Netns(), refused.Name), engine.Invalid.Errorf("%s", refused.Reason))
	}
	addCharon(d, vpn, kernel)
	loaded := compiler{g, kernel}.addConnections(ctx, d, ready)

	t := dr.tenderOf(g.Scope)
	d.TendWith(func(ctx context.Context) time.Duration { return t.tend(ctx, loaded) })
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
func EndSAs(ctx context.Context, s engine.Scope, name string) error {
	stamps, err := readStamps(s)
	if err != nil {
		return err
	}
	return withSession(ctx, s, func(v session) error {
		for _, st := range stamps {
			conn := st.Connection
			ours := slices.DeleteFunc(slices.Clone(conn.Children), func(ch child) bool { return ch.Connection != name })
			if len(ours) > 0 && len(ours) == len(conn.Children) {
				return v.terminate(selector{IKE: conn.Name})
			}
			for _, ch := range ours {
				if err := v.terminate(selector{IKE: conn.Name, Child: ch.Name}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
