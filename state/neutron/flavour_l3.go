package neutron

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

// goneFor is how long a lost namespace is remembered: longer than any hold on a removal.
const goneFor = time.Hour

// l3Flavour serves the routers of the L3 agent on this host. The server knows
// the host by that agent, and sends no VPN message when it moves a router.
type l3Flavour struct {
	host   string
	gone   map[string]time.Time // when each router lost a namespace here
	served []string             // the routers of the last answer that was believed
}

func newL3Flavour(host string) *l3Flavour {
	return &l3Flavour{host: host, gone: map[string]time.Time{}}
}

func (*l3Flavour) prepare(context.Context, bool) error { return nil }

func (*l3Flavour) follow(ctx context.Context, in *inbox, running *sync.WaitGroup) error {
	if err := os.MkdirAll(netns.Dir, 0o755); err != nil {
		return err
	}
	names, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch %s: %w", netns.Dir, err)
	}
	if err := names.Add(netns.Dir); err != nil {
		_ = names.Close()
		return fmt.Errorf("watch %s: %w", netns.Dir, err)
	}
	running.Go(func() {
		defer func() { _ = names.Close() }()
		for {
			select {
			case <-ctx.Done():
				return
			case <-names.Errors: //nolint:errcheck // Whichever it is, events may have been lost.
				in.post(func(m *mail) { m.refetch = true })
			case event := <-names.Events:
				if router := model.RouterOf(filepath.Base(event.Name)); router != "" && event.Has(fsnotify.Create|fsnotify.Remove) {
					in.post(func(m *mail) { m.namespaces = append(m.namespaces, namespaceEvent{router, event.Has(fsnotify.Create)}) })
				}
			}
		}
	})
	return nil
}

// namespaceEvent is the coming or going of one of a router's namespaces.
type namespaceEvent struct {
	router string
	made   bool
}

// look asks for no fetch where the last answer has foretold the event.
func (f *l3Flavour) look(_ context.Context, w *watch, m mail) (news bool) {
	maps.DeleteFunc(f.gone, func(_ string, since time.Time) bool { return time.Since(since) > goneFor })
	f.served = w.doubt.hosted
	hosted := w.cloud.byRouter()
	for _, event := range m.namespaces {
		if event.made {
			delete(f.gone, event.router)
		} else {
			f.gone[event.router] = time.Now()
		}
		news = news || event.made != (hosted[event.router] != nil)
	}
	return news
}

func (f *l3Flavour) agent() (string, error) { return f.host, nil }

// evidence contradicts while a router that had a VPN is still here. The server
// gives a disabled L3 agent an empty answer before that has removed its routers,
// which would forward in clear meanwhile.
func (f *l3Flavour) evidence() evidence {
	if slices.ContainsFunc(f.served, func(router string) bool { return f.gone[router].IsZero() }) {
		return contradicts
	}
	return agrees
}

func (*l3Flavour) remind()            {}
func (*l3Flavour) warnings() []string { return nil }
func (*l3Flavour) close()             {}

func (f *l3Flavour) departed() []string { return slices.Collect(maps.Keys(f.gone)) }

func (*l3Flavour) audit(context.Context, *audit, cloud) error { return nil }

func noL3Agent(host string) error {
	return fmt.Errorf("no L3 agent on the host %q: [DEFAULT] host must be that agent's", host)
}

// vpnInRouter is the gateway inside the router that has these services.
func vpnInRouter(router string, services []service, s Settings) (model.VPN, error) {
	vpn := model.VPN{Name: router, Backend: model.Backend(s.Backend), Namespace: model.RouterPrefix + router}
	for _, svc := range services {
		for _, text := range []string{svc.ExternalV4, svc.ExternalV6} {
			if addr, err := netip.ParseAddr(text); err == nil {
				vpn.RouterAddresses = append(vpn.RouterAddresses, addr)
			}
		}
	}
	slices.SortFunc(vpn.RouterAddresses, netip.Addr.Compare)
	if vpn.RouterAddresses = slices.Compact(vpn.RouterAddresses); !vpn.InRouter() {
		return vpn, errors.New("the router's VPN services have no external address")
	} else if violation := violationOf(vpn); violation != "" {
		return vpn, errors.New(violation)
	}
	addServices(&vpn, services, !s.StrictProposals)
	return vpn, nil
}
