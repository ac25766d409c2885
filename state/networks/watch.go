package networks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// pollNeutron is how soon a tag is noticed. Neutron tells nobody of one.
	pollNeutron = 3 * time.Second
	// pollOVN is for changes whose events were lost.
	pollOVN = time.Minute
	// restFactor keeps listing to a fifth of the time, however large the cloud.
	restFactor = 4
	maxRest    = time.Minute
)

// OnChange names who is told the scope of a network that is not as it was last seen. Call it before Watch.
func (s *Source) OnChange(changed func(scope string)) { s.changed = changed }

// Watch delivers a reading whenever it differs from the last.
func (s *Source) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	parts, ctx := errgroup.WithContext(ctx)
	poll := pollNeutron
	if s.upstream != nil {
		fileReload := reload
		parts.Go(func() error { return s.upstream.Watch(ctx, fileReload, s.take) })
		poll, reload = pollOVN, nil
	}
	parts.Go(func() error {
		for last := (model.Reading{}); ctx.Err() == nil; {
			began := time.Now()
			r, changed := s.reading(ctx)
			if ctx.Err() != nil {
				break
			} else if !same(r, last) {
				deliver(r)
			}
			for _, id := range changed {
				s.changed(model.NetworkScope(id))
			}
			next := time.After(poll)
			if last = r; r.Err != nil {
				next = time.After(pollNeutron)
			} else {
				wait.For(ctx, min(restFactor*time.Since(began), maxRest))
			}
			select {
			case <-ctx.Done():
			case <-s.wake:
			case <-reload:
			case <-next:
			}
		}
		return nil
	})
	return parts.Wait()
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

func same(a, b model.Reading) bool {
	sameFault := fmt.Sprint(a.Err) == fmt.Sprint(b.Err)
	a.Err, b.Err = nil, nil
	return sameFault && reflect.DeepEqual(a, b)
}

// reading lists the networks, and also returns the ids of those that have changed.
func (s *Source) reading(ctx context.Context) (r model.Reading, changed []string) {
	s.mu.Lock()
	asked, file := s.settings, s.file
	s.mu.Unlock()
	if asked == nil {
		return model.Reading{Err: file.Err}, nil
	}
	all, partial, err := s.list(ctx, *asked)
	if err != nil {
		return model.Reading{Err: errors.Join(file.Err, err)}, nil
	}
	r = model.Reading{Err: errors.Join(file.Err, partial), Usable: true, Confirmed: true}
	r.Intent.Networks, r.Warnings = asked.policies(all)
	if s.cloud != nil {
		r.Warnings = append(s.cloud.warnings(), r.Warnings...)
	} else if err := s.keepNote(asked, len(r.Intent.Networks) == 0); err != nil {
		r.Warnings = append(r.Warnings, err.Error())
	}
	return r, s.remember(all)
}
