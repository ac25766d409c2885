package engine

import (
	"runtime"
	"time"
)

const (
	// A pass that takes longer than this is waiting rather than working.
	stallAfter = time.Second
	// How many stalled passes there may be for each working one.
	stalledPerWorker = 8
)

// pool bounds the passes that run at once. One that stalls, on a frozen daemon
// or a silent name server, gives its place to the next.
type pool struct{ working, running chan struct{} }

func newPool() pool {
	workers := min(max(4*runtime.GOMAXPROCS(0), 8), 64)
	return pool{make(chan struct{}, workers), make(chan struct{}, workers*stalledPerWorker)}
}

// enter waits for a place, and returns the function that gives it up.
func (p pool) enter() (leave func()) {
	p.running <- struct{}{}
	p.working <- struct{}{}
	stalled := time.AfterFunc(stallAfter, func() { <-p.working })
	return func() {
		if stalled.Stop() {
			<-p.working
		}
		<-p.running
	}
}
