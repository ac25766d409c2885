package api

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// turns lets each project do one thing at a time.
type turns struct{ projects sync.Map }

// take waits for the project's turn, unless ctx ends first.
func (t *turns) take(ctx context.Context, project string, work func()) error {
	stored, _ := t.projects.LoadOrStore(project, semaphore.NewWeighted(1))
	turn := stored.(*semaphore.Weighted)
	if err := turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer turn.Release(1)
	work()
	return nil
}
