package api

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// turns lets each project do only so many things at a time.
type turns struct {
	atOnce   int64
	projects sync.Map
}

// take waits for the project's turn, unless ctx ends first.
func (t *turns) take(ctx context.Context, project string, work func()) error {
	stored, _ := t.projects.LoadOrStore(project, semaphore.NewWeighted(t.atOnce))
	turn := stored.(*semaphore.Weighted)
	if err := turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer turn.Release(1)
	work()
	return nil
}
