// Package metadata is the source of the metadata service: it reads in OVN's
// Southbound database which networks have a guest on this host, and who that is.
//
// The traps that it guards against:
//   - A database that is away, or that has no chassis for this host, says nothing
//     of the guests. What was last read then stands.
//   - A chassis that has registered again holds no port for a moment.
//   - A localport is never bound, so its changes are none of any chassis's.
package metadata

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

const retryAfter = 2 * time.Second

type settings struct {
	metadata        *model.Metadata // nil: no service
	ovs, southbound ovsdb.Remote
}

func settingsOf(intent model.Intent) settings {
	return settings{
		metadata:   intent.Metadata,
		ovs:        ovsdb.Remote{Endpoints: intent.OVS, TLS: ovsdb.TLS(intent.OVSTLS)},
		southbound: ovsdb.Remote{Endpoints: intent.Cluster.Southbound, TLS: ovsdb.TLS(intent.Cluster.TLS)},
	}
}

// Load returns this host's part of an intent, by one reading. If OVN cannot be
// asked, the proxy's scope is unknown, which stands for those of all networks.
func Load(ctx context.Context, intent model.Intent) (_ model.Intent, warnings []string) {
	now := settingsOf(intent)
	if now.metadata == nil {
		return model.Intent{}, nil
	}
	var v view
	defer v.close()
	if err := v.refresh(ctx, now, nil); err != nil {
		return model.Intent{Unknown: map[string]string{model.MetadataProxyScope: err.Error()}}, nil
	}
	s := shareOf(*now.metadata, v.switches)
	return s.intent(now), s.warnings
}

// Source follows OVN by the last good settings of its upstream, whatever is
// wrong with that since: guests go on booting.
type Source struct {
	upstream     model.Source
	registration *Registration
	wake         chan struct{}

	mu      sync.Mutex
	basis   *model.Reading // nil until the upstream has been heard from
	reread  bool
	absence error // why Neutron may take the agent for dead
}

// NewSource returns a source that has contacted nothing yet. The upstream has
// [model.Intent.Metadata] and the endpoints. Without Neutron the registration is nil.
func NewSource(upstream model.Source, registration *Registration) *Source {
	return &Source{upstream: upstream, registration: registration, wake: make(chan struct{}, 1)}
}

func (s *Source) String() string { return s.upstream.String() }

// Watch delivers a reading for each change of the settings, or of a port that matters here.
func (s *Source) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return s.upstream.Watch(ctx, reload, s.take) })
	if s.registration != nil {
		parts.Go(func() error { return s.registration.keep(ctx, s.noteAbsence) })
	}
	parts.Go(func() error {
		var v view
		defer v.close()
		for again := (<-chan time.Time)(nil); ; {
			select {
			case <-ctx.Done():
				return nil
			case <-s.wake:
			case <-again:
			}
			r, heard := s.read(ctx, &v)
			if again = nil; heard && ctx.Err() == nil {
				deliver(r)
			}
			if v.unsettled {
				again = time.After(retryAfter)
			}
		}
	})
	return parts.Wait()
}

func (s *Source) take(r model.Reading) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Until a reading has been confirmed, the best so far stands in for one.
	r.Confirmed = r.Confirmed && r.Err == nil
	if s.basis == nil || r.Confirmed || !s.basis.Confirmed && (r.Err == nil || s.basis.Err != nil) {
		s.basis, s.reread = &r, true
		wait.Nudge(s.wake)
	}
}

func (s *Source) noteAbsence(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if fmt.Sprint(err) != fmt.Sprint(s.absence) {
		s.absence = err
		wait.Nudge(s.wake)
	}
}

func (s *Source) read(ctx context.Context, v *view) (r model.Reading, heard bool) {
	s.mu.Lock()
	basis, reread, absence := s.basis, s.reread, s.absence
	s.reread = false
	s.mu.Unlock()
	if basis == nil {
		return r, false
	}
	r = model.Reading{Err: basis.Err, Usable: basis.Usable, Confirmed: basis.Confirmed, Independent: true}
	now := settingsOf(basis.Intent)
	if now.metadata == nil || r.Err != nil && !r.Usable {
		v.close()
		return r, true
	}

	if reread && v.reader != nil {
		v.reader.Forget()
	}
	if err := v.refresh(ctx, now, func() { wait.Nudge(s.wake) }); err != nil {
		r.Err, r.Usable = errors.Join(r.Err, err), v.life != ""
	}
	if v.life != "" {
		share := shareOf(*now.metadata, v.switches)
		if r.Intent, r.Warnings = share.intent(now), share.warnings; r.Confirmed {
			r.Moved = share.off
		}
	}
	if absence != nil {
		r.Warnings = append(r.Warnings, "the server may take this agent for dead: "+absence.Error())
	}
	return r, true
}
