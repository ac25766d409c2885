// Package neutron reads the VPNs of this host from Neutron, by RPC or from its
// database, and tells it how they are doing.
//
// The traps that it guards against:
//   - The server answers with an empty list, and no error, for a host that it
//     does not know: one that is misnamed, or that it has not noticed yet.
//   - Each fetch by RPC gives the caller every router that has no agent. So a
//     dry run reads the database, and a router that is taken away is let go
//     without a fetch, which would take it back before the operator moves it.
//   - Casts get lost, or wait in the queue long after they were true.
//   - The server checks hardly any combination of what tenants give it, and a
//     connection that is never reported stays pending and cannot be edited.
package neutron

import (
	"context"
	"log/slog"
	"slices"

	"github.com/plumbline/plumbline/internal/oslo/messaging"
	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// Options choose how a [Source] deals with Neutron.
type Options struct {
	// Database reads Neutron's database rather than calling its server.
	Database bool
	// WriteStatus allows status to be written to the database. By RPC it always is sent.
	WriteStatus bool
	// DryRun neither registers the agent nor reports status.
	DryRun bool
	Log    *slog.Logger
}

// Source is Neutron, as the agent of one host sees it. Use it either for one
// [Source.Watch], or for [Source.Load] and what follows on that.
type Source struct {
	settings Settings
	options  Options
	server   server
	presence *presence
	inbox    *inbox
	close    func()

	// Fetches and reports take turns, so that no old answer overwrites a newer one.
	cloud    cloud
	ports    []ovn.VPNPort
	observed map[string]model.VPNStatus // by router
}

// Open returns a source that has connected to nothing yet.
func Open(settings Settings, o Options) (*Source, error) {
	s := &Source{
		settings: settings, options: o, inbox: newInbox(), observed: map[string]model.VPNStatus{},
		presence: &presence{settings: settings, hints: make(chan struct{}, 1)},
	}
	if o.Database {
		db, err := openDatabase(settings)
		if err != nil {
			return nil, err
		}
		s.server, s.close = db, func() { _ = db.Close() }
		return s, nil
	}
	client, err := messaging.New(settings.Messaging, o.Log)
	if err != nil {
		return nil, err
	}
	s.server, s.close = rpcServer{client, settings.Host}, client.Close
	return s, nil
}

// Close ends the source's connections.
func (s *Source) Close() {
	s.close()
	if s.presence.southbound != nil {
		s.presence.southbound.Close()
	}
}

func (s *Source) String() string {
	if s.options.Database {
		return "Neutron's database as host " + s.settings.Host
	}
	return "Neutron's RPC as host " + s.settings.Host
}

func (s *Source) openSouthbound(hints *ovn.Hints) (err error) {
	if s.presence.southbound == nil {
		s.presence.southbound, err = ovn.NewSouthbound(ovsdb.Remote{Endpoints: s.settings.Southbound, TLS: ovsdb.TLS(s.settings.SouthboundTLS)}, hints)
	}
	return err
}

// Load reads the intent once.
func (s *Source) Load(ctx context.Context) (model.Intent, error) {
	err := s.openSouthbound(nil)
	if err == nil {
		err = s.presence.establish(ctx, s.options.DryRun)
	}
	if err == nil {
		s.ports, err = s.presence.southbound.VPNPorts(ctx)
	}
	if err == nil {
		err = s.fetch(ctx, nil)
	}
	// The server may not have heard yet of the agent that has just registered.
	doubtful := !s.options.Database && !s.options.DryRun && len(s.cloud.services) == 0 && slices.ContainsFunc(s.ports, s.wantedHere)
	if err == nil && doubtful && wait.For(ctx, noticedWithin) {
		err = s.fetch(ctx, nil)
	}
	return intentOf(s.cloud, s.settings), err
}

// fetch replaces the cloud. A router whose links cannot be read again keeps the old ones.
func (s *Source) fetch(ctx context.Context, known map[string]routerLinks) error {
	if db, reads := s.server.(*database); reads {
		chassis, _ := s.presence.state()
		db.agentID = chassis.AgentID(ovn.VPN.Role)
	}
	next, err := s.server.fetch(ctx, known)
	if err != nil {
		return err
	}
	for router := range next.unknown {
		if links, had := s.cloud.links[router]; had {
			next.links[router] = links
			delete(next.unknown, router)
		}
	}
	s.cloud = next
	return nil
}

func (s *Source) wantedHere(p ovn.VPNPort) bool {
	chassis, _ := s.presence.state()
	return p.Requested == chassis.Hostname || p.Requested == chassis.Name
}

// ReportsStatus says whether [Source.Report] leads anywhere.
func (s *Source) ReportsStatus() bool {
	return !s.options.DryRun && (!s.options.Database || s.options.WriteStatus)
}

// Report takes the status of a gateway that has acted on the latest intent. It does not block.
func (s *Source) Report(vpn string, status model.VPNStatus) { s.inbox.report(vpn, status) }

// Flush sends what has been reported since [Source.Load].
func (s *Source) Flush(ctx context.Context) error {
	s.observed = s.inbox.take(ctx).statuses
	return s.sendStatus(ctx)
}
