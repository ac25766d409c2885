package amphora

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"time"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/drivers/haproxy"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
)

const (
	stateFile     = "servers.state"
	reloadTimeout = time.Minute
	// maxOldWorkers bounds the memory that reloads can cost. A worker stays for as
	// long as one of its connections does; beyond this many, the oldest is ended.
	maxOldWorkers = 64
)

// proxyDaemon is the [process.Daemon] of one slot's HAProxy.
type proxyDaemon struct{ slot }

func (at slot) client(s engine.Scope) haproxy.Client {
	return haproxy.Client{RunDir: process.RunDir, Dial: func(ctx context.Context, path string) (net.Conn, error) {
		return process.Dial(ctx, s, at.proxy(), path)
	}}
}

// Ping asks the master, without which there is no reload, and the worker.
func (p proxyDaemon) Ping(ctx context.Context, s engine.Scope) error {
	if _, err := p.client(s).Processes(ctx); err != nil {
		return err
	}
	return p.client(s).Ping(ctx)
}

// Obstacle implements [process.Daemon].
func (proxyDaemon) Obstacle(string) (string, error) { return "", nil }

// Sweep has nothing to do: HAProxy's sockets and workers end with it.
func (proxyDaemon) Sweep(engine.Scope, string) error { return nil }

// Defect implements [process.Daemon].
func (proxyDaemon) Defect(engine.Scope, string) (process.State, error) { return "", nil }

// Reload starts a worker with the new files, which takes over the listening
// sockets and the members' health. The old one finishes its connections.
func (p proxyDaemon) Reload(ctx context.Context, s engine.Scope) error {
	ctx, cancel := context.WithTimeout(ctx, reloadTimeout)
	defer cancel()
	client := p.client(s)

	if err := client.AwaitTables(ctx); err != nil {
		return err
	}
	// An idle worker would end at once, and take its last counts along.
	lifeline, err := client.Detain(ctx)
	if err != nil {
		return err
	}
	defer lifeline.Close()
	before, err := client.Processes(ctx)
	if err != nil {
		return err
	}
	if err := p.saveHealth(ctx, s); err != nil {
		return err
	}
	_, _ = p.record(ctx, s, nil) // A loss of counts must not hold up a change.
	if err := process.Signal(s, p.proxy(), process.Self, unix.SIGUSR2); err != nil {
		return err
	}
	after, err := p.awaitReload(ctx, s, before)
	if err != nil {
		return fmt.Errorf("HAProxy did not reload: %w", err)
	}

	_, _ = p.record(ctx, s, nil)
	for _, pid := range after.OldWorkers[min(len(after.OldWorkers), maxOldWorkers):] {
		err = errors.Join(err, process.Signal(s, p.proxy(), pid, unix.SIGTERM))
	}
	return err
}

func (p proxyDaemon) saveHealth(ctx context.Context, s engine.Scope) error {
	state, err := p.client(s).ServerState(ctx)
	if err != nil {
		return err
	}
	view, err := process.OpenView(s, p.proxy())
	if err != nil {
		return err
	}
	defer view.Close()
	return view.Write(file.File{Name: stateFile, Content: state})
}

// alertPattern leaves out the alert about descriptors, which stops nothing.
var alertPattern = regexp.MustCompile(`(?m)^\[ALERT\] +\(\d+\) : (?:config : )?(\w.*?)\.?$`)

// complaint is the first of the last reload.
func (p proxyDaemon) complaint(s engine.Scope) string {
	log, _ := process.ReadLog(s, process.Process{Name: p.proxy()}) // Only the message is at stake.
	if alert := alertPattern.FindSubmatch(log[max(bytes.LastIndex(log, []byte("Reloading HAProxy")), 0):]); alert != nil {
		return string(alert[1])
	}
	return "its log does not say why"
}

// awaitReload returns once the new worker answers. The master is silent meanwhile.
func (p proxyDaemon) awaitReload(ctx context.Context, s engine.Scope, before haproxy.Processes) (haproxy.Processes, error) {
	for pause := 2 * time.Millisecond; wait.For(ctx, pause); pause = min(pause*5/4, 100*time.Millisecond) {
		now, err := p.client(s).Processes(ctx)
		switch {
		case errors.Is(err, process.ErrNotRunning):
			return now, process.ErrNotRunning
		case err != nil || now.Reloads == before.Reloads:
		case now.Failed > 0:
			return now, fmt.Errorf("%s; the old worker goes on", p.complaint(s))
		case now.Worker != 0 && now.Worker != before.Worker:
			if _, err := p.client(s).WorkerStats(ctx, now.Worker); err == nil {
				return now, nil
			}
		}
	}
	return before, ctx.Err()
}
