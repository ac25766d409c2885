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
	"errors"
	"log/slog"
	"time"

	"github.com/plumbline/plumbline/internal/oslo/messaging"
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
	flavour  flavour
	inbox    *inbox
	close    func()

	// Fetches and reports take turns, so that no old answer overwrites a newer one.
	cloud    cloud
	observed map[string]model.VPNStatus // by router
	admitted map[string]bool            // the connections that the last intent runs
	unusable map[string]bool            // the routers that were read, but give no gateway
}

// Open returns a source that has connected to nothing yet.
func Open(settings Settings, o Options) (*Source, error) {
	if settings.Rival != "" && !o.DryRun {
		return nil, errors.New(settings.Rival)
	}
	s := &Source{
		settings: settings, options: o, inbox: newInbox(), observed: map[string]model.VPNStatus{},
		flavour: &ovnFlavour{presence: presence{settings: settings, hints: make(chan struct{}, 1)}, stale: true},
	}
	if settings.L3 {
		s.flavour = newL3Flavour(settings.Host)
	}
	if o.Database {
		db, err := openDatabase(settings)
		if err != nil {
			return nil, err
		}
		db.hostOnly = !o.DryRun
		s.server, s.close = db, func() { _ = db.Close() }
		return s, nil
	}
	client, err := messaging.New(settings.Messaging, o.Log)
	if err != nil {
		return nil, err
	}
	s.server, s.close = rpcServer{client: client, host: settings.Host, exchange: settings.Messaging.Exchange, linkless: settings.L3}, client.Close
	return s, nil
}

// Close ends the source's connections.
func (s *Source) Close() {
	s.close()
	s.flavour.close()
}

func (s *Source) String() string {
	if s.options.Database {
		return "Neutron's database as host " + s.settings.Host
	}
	return "Neutron's RPC as host " + s.settings.Host
}

// Load reads the intent once. It doubts an empty answer as a daemon does, which
// can take a minute. A dry run cannot, since it may not remind the server.
func (s *Source) Load(ctx context.Context) (model.Intent, error) {
	var d doubt
	for retry := (backoff{}); ; s.flavour.remind() {
		if err := s.flavour.prepare(ctx, s.options.DryRun); err != nil {
			return model.Intent{}, err
		} else if err := s.fetch(ctx, nil); err != nil {
			return model.Intent{}, err
		}
		if d.weigh(s.cloud.routers(), s.evidence(), time.Now()); !d.standing || s.options.DryRun {
			return s.intent(), nil
		} else if !wait.For(ctx, retry.next()) {
			return model.Intent{}, ctx.Err()
		}
	}
}

func (s *Source) evidence() evidence {
	if s.options.Database {
		return agrees // Its answer does not depend on what a process remembers.
	}
	return s.flavour.evidence()
}

// intent translates the cloud, and notes the verdicts for the next intent and for status.
func (s *Source) intent() model.Intent {
	for _, svc := range s.cloud.services {
		for i, conn := range svc.Connections {
			svc.Connections[i].admitted = s.admitted[conn.ID]
		}
	}
	intent := intentOf(s.cloud, s.settings)
	s.admitted, s.unusable = map[string]bool{}, map[string]bool{}
	for _, vpn := range intent.VPNs {
		for _, conn := range vpn.Connections {
			s.admitted[conn.Name] = conn.AdminStateUp
		}
	}
	for _, router := range s.cloud.routers() {
		s.unusable[router] = intent.Unknown[model.VPNScope(router)] != "" && s.cloud.unknown[router] == nil
	}
	return intent
}

// fetch replaces the cloud. A router whose links cannot be read again keeps the old ones.
func (s *Source) fetch(ctx context.Context, known map[string]routerLinks) error {
	agent, err := s.flavour.agent()
	if err != nil {
		return err
	} else if db, reads := s.server.(*database); reads {
		db.agentID = agent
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
