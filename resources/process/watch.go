package process

import (
	"context"
	"sync"
)

// Watcher tells of processes that end, and reaps those that are our children.
// Each costs a pidfd in the runtime's poller, and no thread or timer.
type Watcher struct {
	ctx  context.Context
	wake func(scope string)

	mu      sync.Mutex
	watched map[Identity]bool
	all     sync.WaitGroup
}

// NewWatcher returns a watcher that works until ctx ends.
func NewWatcher(ctx context.Context, wake func(scope string)) *Watcher {
	return &Watcher{ctx: ctx, wake: wake, watched: map[Identity]bool{}}
}

// Follow wakes the scope when an observed process ends, even if it already has.
func (w *Watcher) Follow(scope string, p Process) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if p.State != Running || w.watched[p.Identity] {
		return
	}
	id := p.Identity
	h, err := id.open()
	if err != nil {
		return // The next pass tries again.
	}
	w.watched[id] = true
	w.all.Go(func() {
		if h != nil {
			_ = h.wait(w.ctx)
			_ = h.Close()
		}
		w.mu.Lock()
		delete(w.watched, id)
		w.mu.Unlock()
		w.wake(scope)
	})
}

// Wait returns once the watcher's context has ended and it holds nothing.
func (w *Watcher) Wait() { w.all.Wait() }
