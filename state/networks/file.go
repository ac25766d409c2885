package networks

import (
	"context"
	"fmt"

	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// FollowFile returns a source for [Source.Watch] on plain OVN.
func FollowFile(upstream model.Source, instance string) *Source {
	s := newSource(instance)
	s.upstream = upstream
	return s
}

// OnFile returns a source for a single run on plain OVN.
func OnFile(intent model.Intent, instance string) *Source {
	s := newSource(instance)
	s.settings = s.settingsOf(intent)
	return s
}

// Retire returns a source for a single run that removes all that the instance has
// made for metadata in OVN. The intent may name the databases.
func Retire(intent model.Intent, instance string) *Source {
	s := OnFile(intent, instance)
	if s.settings.metadata = nil; intent.Cluster.Northbound != "" {
		s.settings.remote = remoteOf(intent)
	}
	return s
}

// Leave returns a source for a single run that leaves the metadata ports to the other hosts.
func Leave(instance string) *Source {
	s := newSource(instance)
	s.settings = &settings{}
	return s
}

func remoteOf(intent model.Intent) ovsdb.Remote {
	return ovsdb.Remote{Endpoints: intent.Cluster.Northbound, TLS: ovsdb.TLS(intent.Cluster.TLS)}
}

// settingsOf retires the networks only on a host that has kept them, and so has
// the note. One that never had the section leaves the others' work alone.
func (s *Source) settingsOf(intent model.Intent) *settings {
	if intent.Metadata != nil {
		return &settings{remote: remoteOf(intent), metadata: intent.Metadata}
	}
	var noted ovsdb.Remote
	if rundir.ReadJSON(notePath(s.instance), &noted) != nil {
		return &settings{}
	}
	return &settings{remote: noted}
}

// take waits for a reading to be confirmed: in a file that was cut short, a
// network's entry may be missing.
func (s *Source) take(r model.Reading) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file = r; r.Confirmed && (r.Err == nil || r.Usable && r.Intent.Metadata != nil) {
		s.settings = s.settingsOf(r.Intent)
	}
	wait.Nudge(s.wake)
}

func notePath(instance string) string { return rundir.Instance(instance, "networks") }

// keepNote has the note name the database for as long as there may be something of ours in it.
func (s *Source) keepNote(asked *settings, vacant bool) (err error) {
	var noted ovsdb.Remote
	switch {
	case asked.remote.Endpoints == "":
	case asked.metadata == nil && vacant:
		s.mu.Lock()
		if s.settings == asked {
			s.settings = &settings{}
		}
		s.mu.Unlock()
		wait.Nudge(s.wake)
		err = rundir.Remove(notePath(s.instance))
	case rundir.ReadJSON(notePath(s.instance), &noted) != nil || noted != asked.remote:
		err = rundir.WriteJSON(s.instance, notePath(s.instance), asked.remote)
	}
	if err != nil {
		return fmt.Errorf("the note of where the metadata ports are cannot be kept: %w", err)
	}
	return nil
}

// Settle returns once the Southbound database has what was written.
func (s *Source) Settle(ctx context.Context) error {
	db, err := s.Northbound()
	if err != nil {
		return err
	}
	return db.Settle(ctx)
}

// End follows the writes of a single run on a file.
func (s *Source) End(ctx context.Context) error {
	switch {
	case s.settings.remote.Endpoints == "":
		return rundir.Remove(notePath(s.instance))
	case s.settings.metadata != nil:
		return s.keepNote(s.settings, false)
	}
	left, _ := s.Load(ctx)
	return s.keepNote(s.settings, len(left.Networks)+len(left.Unknown) == 0)
}
