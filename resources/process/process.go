// Package process runs programs that outlive the agent, and finds them again.
//
// A pid alone names nobody: a process is ours if its pid, start time and boot
// match the stamp that we wrote, and it is signalled only through a pidfd.
// Should the stamp be lost, or a crash come between the start and the stamp,
// the marks in its environment find it, so that no second one is started.
package process

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/namespace"
)

// KindName names the kind in keys.
const KindName = "process"

// Process is a program in the foreground, in a session of its own, started in
// its scope's directory.
type Process struct {
	Netns   string
	Name    string
	Command []string
	Env     []string
	// Daemon names the [Daemon] that knows this program, if one does.
	Daemon string
	// OwnRun mounts the scope's directory on /run for this process, for a
	// program whose paths there are compiled in. It logs to /run/NAME.log.
	OwnRun bool
	// Confined, if set, takes the place of OwnRun and of the scope's directory.
	Confined *Confinement
	// RestartOn and ReloadOn are the files that it reads. Only a [Daemon] can
	// be reloaded.
	RestartOn, ReloadOn []file.File

	// Observed only.
	State       State
	Identity    Identity
	stamp       stamp
	predecessor *predecessor // the stock agent's daemon, in place of ours
}

// State is how an observed process is doing.
type State string

// The states. Any but Running has the process replaced.
const (
	Running    State = "running"
	dead       State = "dead"
	frozen     State = "frozen"
	silent     State = "not answering"
	stranded   State = "running in a deleted namespace"
	unrecorded State = "running without a record"
)

// Daemon is what a driver knows about one of its programs.
type Daemon interface {
	// Obstacle says what would keep it from working in a namespace, if
	// anything, in the words of [engine.Found.Foreign].
	Obstacle(netns string) (string, error)
	// Sweep removes what a killed one leaves behind. It is called before each
	// start and after each stop.
	Sweep(s engine.Scope, netns string) error
	// Ping succeeds if it answers.
	Ping(ctx context.Context, s engine.Scope) error
	// Defect names what only a restart can mend in one that answers, if anything.
	Defect(s engine.Scope, netns string) (State, error)
	// Reload makes it read its files again.
	Reload(ctx context.Context, s engine.Scope) error
}

// Preparer is a [Daemon] that needs more than its files.
type Preparer interface {
	// Prepare is called between the sweep and each start, which its error prevents.
	Prepare(ctx context.Context, s engine.Scope, netns string) error
}

// Abrupt is a [Daemon] that does harm when it tidies up, and so is always killed.
type Abrupt interface{ Abrupt() }

// Key is the key of a process.
func Key(netns, name string) engine.Key { return engine.Key{Kind: KindName, Netns: netns, Name: name} }

// Key implements [engine.Resource].
func (p Process) Key() engine.Key { return Key(p.Netns, p.Name) }

// Needs implements [engine.Resource].
func (p Process) Needs() []engine.Dep {
	if p.predecessor != nil {
		return namespace.Needs(p.Netns)
	}
	deps := append(namespace.Needs(p.Netns), engine.On(file.DirectoryKey()))
	for _, files := range [][]file.File{p.RestartOn, p.ReloadOn} {
		for _, f := range files {
			deps = append(deps, engine.After(f.Key()))
		}
	}
	return deps
}

// Diff implements [engine.Handler].
func (*Supervisor) Diff(have, want Process) []engine.Change {
	var c engine.Changes
	if have.Name == "" {
		c.Compare("command", "", commandLine(want.Command), engine.InPlace)
		c.Compare("confinement", nil, want.Confined, engine.InPlace)
		return c
	}
	if have.predecessor != nil {
		return have.predecessor.changes(want)
	}
	c.Compare("state", have.State, Running, engine.Recreate)
	if have.State == unrecorded {
		return c
	}
	c.Compare("command", commandLine(have.Command), commandLine(want.Command), engine.Recreate)
	c.Compare("environment", have.Env, want.Env, engine.Recreate)
	c.Compare("own_run", have.OwnRun, want.OwnRun, engine.Recreate)
	c.Compare("confinement", have.Confined, want.Confined, engine.Recreate)
	if have.stamp.Started != digest(have.stamp.Salt, want.RestartOn) {
		c.Compare("files", "(as at its start)", fileNames(want.RestartOn), engine.Recreate)
	}
	if have.stamp.Loaded != digest(have.stamp.Salt, want.ReloadOn) {
		c.Compare("files", "(as last loaded)", fileNames(want.ReloadOn), engine.Reload)
	}
	return c
}

func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = strconv.Quote(word); word != "" && !strings.ContainsAny(quoted[i], ` \'`) {
			quoted[i] = word
		}
	}
	return strings.Join(quoted, " ")
}

func fileNames(files []file.File) []string {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Name
	}
	return names
}

func digest(salt string, files []file.File) string {
	sum := sha256.New()
	sum.Write([]byte(salt))
	for _, f := range files {
		sum.Write(fmt.Appendf(nil, "%q %o %q\n", f.Name, f.Mode, f.Content))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
