package networks

import (
	"context"
	"fmt"

	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/internal/wait"
)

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
