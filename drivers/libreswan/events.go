package libreswan

import (
	"context"
	"os"
	"slices"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/process"
)

// subscription implements [ike.Subscription]. pluto has no events: the kernel's
// tell of its SAs, and whatever else it does makes its log grow.
type subscription struct {
	scope    string
	listener ike.Listener
	pid      int
	log      string

	open    context.Context
	close   context.CancelFunc
	logSize int64
	up      []string
}

// Subscribe implements [ike.Backend].
func (Backend) Subscribe(ctx context.Context, s engine.Scope, p process.Process, listener ike.Listener) (ike.Subscription, error) {
	sub := &subscription{scope: s.Name, listener: listener, pid: p.Identity.PID, log: process.LogPath(s, p)}
	sub.open, sub.close = context.WithCancel(ctx)
	return sub, nil
}

func (sub *subscription) Relay() { <-sub.open.Done() }

func (sub *subscription) Close() { sub.close() }

func (sub *subscription) Saw(up []string) {
	for _, child := range sub.up {
		if !slices.Contains(up, child) {
			sub.listener.Tunnel(sub.scope, child, false)
		}
	}
	for _, child := range up {
		if !slices.Contains(sub.up, child) {
			sub.listener.Tunnel(sub.scope, child, true)
		}
	}
	sub.up = up
}

// Steady starts no program, which at each pulse would cost more than all else.
func (sub *subscription) Steady(context.Context, []string) bool {
	if info, err := os.Stat(sub.log); err == nil && info.Size() != sub.logSize {
		sub.logSize = info.Size()
		return false
	}
	proc, err := procfs.NewProc(sub.pid)
	if err != nil {
		return false
	}
	stat, err := proc.Stat()
	return err == nil && stat.State != "T"
}
