package process

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
)

const (
	termTimeout = 3 * time.Second
	killTimeout = 10 * time.Second
	moment      = 50 * time.Millisecond
)

// stopFamily ends a process and its descendants, also those born meanwhile.
func stopFamily(ctx context.Context, s engine.Scope, p Process, politely bool) error {
	politely = politely && p.State != frozen && p.State != silent
	if p.Daemon != "" && p.State != unrecorded { // Our daemons fork nothing, or are confined.
		return stop(ctx, []Identity{p.Identity}, politely)
	}
	for ; ctx.Err() == nil; politely = false {
		members, err := family(s, p)
		if err == nil {
			err = stop(ctx, append(members, p.Identity), politely) // It may have left the namespace.
		}
		if err != nil || len(members) == 0 {
			return err
		}
	}
	return ctx.Err()
}

// stop ends processes, if politely then with a chance to tidy up first.
func stop(ctx context.Context, victims []Identity, politely bool) error {
	if politely && signalAndWait(ctx, victims, unix.SIGTERM, termTimeout) == nil {
		return nil
	}
	return signalAndWait(ctx, victims, unix.SIGKILL, killTimeout)
}

func signalAndWait(ctx context.Context, victims []Identity, signal unix.Signal, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	signalled := map[Identity]*handle{}
	defer func() {
		for _, h := range signalled {
			_ = h.Close()
		}
	}()
	for _, id := range victims {
		if signalled[id] != nil {
			continue
		}
		h, err := id.open()
		if h != nil {
			signalled[id], err = h, h.signal(signal)
		}
		if err != nil {
			return err
		}
	}
	for id, h := range signalled {
		if h.wait(ctx) != nil {
			return fmt.Errorf("process %d outlives %s", id.PID, unix.SignalName(signal))
		}
	}
	return nil
}

// stateOnceStarted is the state when the process has ended, or has had a moment
// of the processor: a busy host may take long to give it that.
func (id Identity) stateOnceStarted(ctx context.Context) (State, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		_ = signalAndWait(ctx, []Identity{id}, 0, moment) // Signal 0 sends nothing.
		now, stat, err := identify(id.PID)
		starting := err == nil && now == id && (stat.State == "R" || stat.State == "D") && stat.CPUTime() < moment.Seconds()
		if !starting || ctx.Err() != nil {
			return id.state()
		}
	}
}
