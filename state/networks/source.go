// Package networks is the source of the metadata controller: every network, its
// switch, and what it has of a metadata port.
//
// It lists all networks at once, which is cheap, and so tells which have changed.
// Whoever is about to write reads that one network again, so that a listing that
// has aged, or a controller that is cut off from Neutron, undoes nobody's work.
package networks

import (
	"context"
	"errors"
	"sync"

	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// Source serves either one [Source.Watch], or [Source.Load] and what follows on that.
type Source struct {
	instance string
	upstream model.Source // nil in a cloud, and for a single run
	cloud    *Cloud       // nil on plain OVN
	wake     chan struct{}

	mu       sync.Mutex
	file     model.Reading // the upstream's latest
	settings *settings     // nil until there are any
	db       *ovnnet.DB
	remote   ovsdb.Remote             // of db
	listed   map[string]model.Network // as of the last listing
	recent   map[string]model.Network // the same, or as read since
	changed  func(scope string)
}

func newSource(instance string) *Source {
	return &Source{instance: instance, wake: make(chan struct{}, 1), recent: map[string]model.Network{}}
}

func (s *Source) String() string {
	switch {
	case s.cloud == nil:
		return s.upstream.String()
	case s.cloud.Table != nil:
		return "the networks in Neutron's database"
	}
	return "the networks at " + s.cloud.API.String()
}

// Close ends the source's connections.
func (s *Source) Close() {
	_, _ = s.connect(ovsdb.Remote{})
	if s.cloud != nil && s.cloud.API != nil {
		s.cloud.API.Close()
	}
}

// connect returns the client of a remote, and closes that of an earlier one.
func (s *Source) connect(remote ovsdb.Remote) (_ *ovnnet.DB, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if remote == s.remote {
		return s.db, nil
	} else if s.db != nil {
		s.db.Close()
	}
	s.db, s.remote = nil, ovsdb.Remote{}
	if remote.Endpoints == "" {
		return nil, nil
	}
	var changed func()
	if s.upstream != nil {
		changed = func() { wait.Nudge(s.wake) }
	}
	if s.db, err = ovnnet.Open(remote, s.instance, changed); err == nil {
		s.remote = remote
	}
	return s.db, err
}

// Northbound returns the client of the last listing.
func (s *Source) Northbound() (*ovnnet.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil, errors.New("the Northbound database is no longer named")
	}
	return s.db, nil
}

// Neutron returns nil if there is no way to its API.
func (s *Source) Neutron() *openstack.Networking {
	if s.cloud == nil {
		return nil
	}
	return s.cloud.API
}

// Settle returns once the Southbound database has what was written.
func (s *Source) Settle(ctx context.Context) error {
	db, err := s.Northbound()
	if err != nil {
		return err
	}
	return db.Settle(ctx)
}
