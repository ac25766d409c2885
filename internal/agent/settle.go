package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/plumbline/plumbline/engine"

	"github.com/plumbline/plumbline/internal/wait"
)

// settleFor is the longest that a run without a wait goes on tending. It is
// enough for two ends to agree who initiates, and for one retry.
const settleFor = time.Second

// Settle tends the scopes of a run for as long as they ask for it, briefly.
func Settle(ctx context.Context, results []engine.Result) {
	ctx, cancel := context.WithTimeout(ctx, 5*settleFor)
	defer cancel()
	deadline := time.Now().Add(settleFor)
	unsettled := make([]bool, len(results))
	each(results, func(i int, r *engine.Result) {
		again := r.Tend(ctx)
		for again > 0 && again < time.Until(deadline) && wait.For(ctx, again) {
			again = r.Tend(ctx)
		}
		unsettled[i] = again > 0
	})
	// One that was still calling its peer may since have been called by it.
	each(results, func(i int, r *engine.Result) {
		if unsettled[i] {
			r.Tend(ctx)
		}
	})
}

// Await tends the scopes of a run until each enabled connection and load balancer
// works, and adds a problem for each that does not within the timeout.
func (a *Agent) Await(ctx context.Context, results []engine.Result, timeout time.Duration) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	each(results, func(_ int, r *engine.Result) {
		if r.Orphan {
			return
		}
		for began := time.Now(); ; {
			// Looking often at first, so that the wait adds little to a quick start.
			pause := min(max(time.Since(began)/8, 10*time.Millisecond), 250*time.Millisecond)
			r.Tend(ctx)
			pending := a.pending(ctx, r)
			if len(pending) == 0 {
				return
			} else if wait.For(limited, pause) {
				continue
			}
			for _, why := range pending {
				message := fmt.Sprintf("after %s, %s", timeout, why)
				r.Problems = append(r.Problems, engine.Problem{Type: engine.Waiting, Scope: r.Scope, Message: message})
			}
			return
		}
	})
}

// pending says what of a scope does not work yet.
func (a *Agent) pending(ctx context.Context, r *engine.Result) []string {
	for _, f := range families() {
		if f.pending != nil && f.has(r.Scope) {
			return f.pending(a, ctx, r.Scope, len(r.Problems) > 0)
		}
	}
	return nil
}

func each(results []engine.Result, fn func(int, *engine.Result)) {
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() { fn(i, &results[i]) })
	}
	all.Wait()
}
