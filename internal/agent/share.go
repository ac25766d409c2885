package agent

import (
	"context"
	"os"
	"sync"

	"github.com/plumbline/plumbline/state/model"
)

// Share lets n sources take their settings from one, which is watched only once
// and from when all of them watch what is returned.
func Share(source model.Source, n int) model.Source { return &shared{Source: source, awaited: n} }

type shared struct {
	model.Source
	awaited int

	mu       sync.Mutex
	watchers []func(model.Reading)
}

func (s *shared) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	s.mu.Lock()
	s.watchers = append(s.watchers, deliver)
	last := len(s.watchers) == s.awaited
	s.mu.Unlock()
	if !last {
		<-ctx.Done()
		return nil
	}
	return s.Source.Watch(ctx, reload, func(r model.Reading) {
		for _, deliver := range s.watchers {
			deliver(r)
		}
	})
}
