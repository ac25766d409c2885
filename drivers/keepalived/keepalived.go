// Package keepalived runs keepalived, confined, and writes its configuration.
//
// The traps that it guards against: keepalived goes on after most errors in its
// configuration, so only checked values are rendered; it takes a script for
// successful if it may not call setgroups, and so needs CAP_SETGID to run one;
// and nopreempt is ignored unless the instance starts as a backup.
package keepalived

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
)

// Program is the name of the executable, and of its Debian package.
const Program = "keepalived"

const (
	memoryLimit = 256 << 20
	// childPIDFile appears once the child that does the work is there.
	childPIDFile = process.RunDir + "/child.pid"
	// buildOptions is part of Debian 13's package, whose keepalived does not start without.
	buildOptions = "/etc/keepalived/keepalived.config-opts"
)

// confined returns a keepalived that reads the first of its files. The flags choose
// its one child: without /proc, two would share one offset in the configuration.
func confined(netns, name string, flags []string, files ...file.File) process.Process {
	confinement := &process.Confinement{Memory: memoryLimit, Capabilities: []uintptr{unix.CAP_SETGID, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW}}
	if _, err := os.Stat(buildOptions); err == nil {
		confinement.Shared = []string{buildOptions}
	}
	return process.Process{
		Netns: netns, Name: name, Daemon: name, ReloadOn: files, Confined: confinement,
		Command: append([]string{
			Program, "--dont-fork", "--log-console", "--no-syslog",
			"--use-file", process.FilesDir + "/" + files[0].Name, "--pid", process.RunDir + "/parent.pid",
		}, flags...),
	}
}

// Daemon is the [process.Daemon] of the keepalived whose process has that name.
// Register it under the same name.
type Daemon string

// Ping implements [process.Daemon]. keepalived has no socket to ask at.
func (d Daemon) Ping(_ context.Context, s engine.Scope) error {
	view, err := process.OpenView(s, string(d))
	if err != nil {
		return err
	}
	defer view.Close()
	if !view.Has(childPIDFile) {
		return errors.New("its child has not started")
	}
	return nil
}

// Reload implements [process.Daemon]. A master stays one.
func (d Daemon) Reload(_ context.Context, s engine.Scope) error {
	return process.Signal(s, string(d), process.Self, unix.SIGHUP)
}

// Obstacle implements [process.Daemon].
func (Daemon) Obstacle(string) (string, error) { return "", nil }

// Sweep has nothing to do: keepalived removes a predecessor's addresses as it starts.
func (Daemon) Sweep(engine.Scope, string) error { return nil }

// Defect implements [process.Daemon].
func (Daemon) Defect(engine.Scope, string) (process.State, error) { return "", nil }
