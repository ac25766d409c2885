// Package wait pauses goroutines, and wakes them.
package wait

import (
	"context"
	"time"
)

// For reports whether d passed before ctx ended.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Nudge wakes whoever receives from c, and never blocks. With a buffer of one,
// no nudge is lost and a burst of them counts once.
func Nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
