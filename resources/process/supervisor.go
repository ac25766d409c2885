package process

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/rundir"
)

const (
	startTimeout  = 30 * time.Second
	answerTimeout = 5 * time.Second // A daemon that is silent for longer is replaced.
)

// Supervisor is the handler of processes.
type Supervisor struct {
	daemons map[string]Daemon
	// handovers bounds the tunnels that are down at once, and so for how long.
	handovers chan struct{}
}

// NewSupervisor returns a supervisor that knows these daemons by name.
func NewSupervisor(daemons map[string]Daemon) *Supervisor {
	return &Supervisor{daemons: daemons, handovers: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxHandovers))}
}

// Kind returns the kind of [Process].
func (sv *Supervisor) Kind() engine.Kind { return engine.Register(KindName, sv).Exclusive() }

// Observe implements [engine.Handler].
func (sv *Supervisor) Observe(ctx context.Context, s engine.Scope, want []Process) ([]engine.Found[Process], error) {
	names, err := rundir.List(stampDir(s))
	if err != nil {
		return nil, err
	}
	var found []engine.Found[Process]
	for _, name := range names {
		p, err := sv.Inspect(ctx, s, name)
		if err != nil {
			return nil, err
		}
		found = append(found, engine.Found[Process]{Value: p})
	}
	sought := slices.Clone(want)
	for _, key := range s.Marked(KindName) {
		if !slices.ContainsFunc(want, func(p Process) bool { return p.Key() == key }) {
			sought = append(sought, Process{Netns: key.Netns, Name: key.Name})
		}
	}
	for _, p := range sought {
		if slices.ContainsFunc(found, func(f engine.Found[Process]) bool { return f.Value.Key() == p.Key() }) {
			continue
		}
		occupant, err := sv.occupant(s, p)
		if err != nil {
			return nil, err
		}
		found = append(found, occupant...)
	}
	return found, nil
}

// Inspect observes one process by its stamp. Without one it is dead.
func (sv *Supervisor) Inspect(ctx context.Context, s engine.Scope, name string) (Process, error) {
	var st stamp
	if err := rundir.ReadJSON(stampPath(s, name), &st); rundir.Lost(err) {
		return Process{Name: name, State: dead}, nil
	} else if err != nil {
		return Process{}, err
	}
	p := st.process(name)
	var err error
	p.State, err = sv.stateOf(ctx, s, p)
	return p, err
}

func (sv *Supervisor) stateOf(ctx context.Context, s engine.Scope, p Process) (State, error) {
	if p.Identity.PID == 0 {
		return unrecorded, nil
	}
	if state, err := p.Identity.state(); state != Running {
		return state, err
	}
	if id, err := netns.IDOf(p.Netns); err != nil && !errors.Is(err, netns.ErrMissing) {
		return "", err
	} else if id != p.stamp.NetnsID {
		return stranded, nil
	}
	if p.Confined != nil && p.Identity.hasFrozenChild() {
		return frozen, nil
	}
	state, err := sv.awaitAnswer(ctx, s, p, answerTimeout)
	if daemon := sv.daemons[p.Daemon]; daemon != nil && state == Running {
		state, err = daemon.Defect(s, p.Netns)
	}
	return cmp.Or(state, Running), err
}

// awaitAnswer returns as soon as a daemon answers, dies or freezes.
func (sv *Supervisor) awaitAnswer(ctx context.Context, s engine.Scope, p Process, patience time.Duration) (State, error) {
	daemon := sv.daemons[p.Daemon]
	if daemon == nil {
		return Running, nil
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for pause := 2 * time.Millisecond; daemon.Ping(limited, s) != nil; pause = min(pause*5/4, 100*time.Millisecond) {
		if state, err := p.Identity.state(); state != Running {
			return state, err
		}
		select {
		case <-limited.Done():
			return silent, ctx.Err()
		case <-time.After(pause):
		}
	}
	return Running, nil
}

// Apply implements [engine.Handler].
func (sv *Supervisor) Apply(ctx context.Context, s engine.Scope, have *Process, want Process) error {
	if have == nil {
		return sv.start(ctx, s, want)
	}
	if have.predecessor != nil {
		return sv.takeOver(ctx, s, want)
	}
	// A reload that is cut short leaves either set of files loaded, so going
	// back to the old ones must be a reload too.
	st := have.stamp
	st.Loaded = ""
	if err := st.write(s, want.Name); err != nil {
		return err
	}
	if err := refresh(s, want); err != nil {
		return err
	}
	if err := sv.daemons[want.Daemon].Reload(ctx, s); err != nil {
		return err
	}
	st.Loaded = digest(st.Salt, want.ReloadOn)
	return st.write(s, want.Name)
}

func (sv *Supervisor) start(ctx context.Context, s engine.Scope, p Process) error {
	ns, err := netns.Open(p.Netns)
	if err != nil {
		return err
	}
	defer ns.Close()
	if daemon := sv.daemons[p.Daemon]; daemon != nil {
		if obstacle, err := daemon.Obstacle(p.Netns); err != nil {
			return err
		} else if obstacle != "" {
			return engine.Conflict.Errorf("it %s", obstacle)
		}
		if err := errors.Join(sweepPredecessor(ctx, s, p.Netns), daemon.Sweep(s, p.Netns)); err != nil {
			return err
		}
	}
	if daemon, ok := sv.daemons[p.Daemon].(Preparer); ok {
		if err := daemon.Prepare(ctx, s, p.Netns); err != nil {
			return err
		}
	}
	program, err := lookPath(s, p.Command[0])
	if err != nil {
		return err
	}

	st := stamp{Netns: p.Netns, Command: p.Command, Env: p.Env, Daemon: p.Daemon, OwnRun: p.OwnRun, Confined: p.Confined, Salt: rand.Text()}
	st.Started, st.Loaded = digest(st.Salt, p.RestartOn), digest(st.Salt, p.ReloadOn)
	if st.NetnsID, err = ns.ID(); err != nil {
		return err
	}
	if err := st.write(s, p.Name); err != nil {
		return err
	}
	logged := logSize(LogPath(s, p))
	if st.Identity, err = launch(s, ns, program, p); err != nil {
		return errors.Join(err, rundir.Remove(stampPath(s, p.Name)))
	}
	if err := st.write(s, p.Name); err != nil {
		return err
	}
	return sv.confirmStart(ctx, s, st.process(p.Name), logged)
}

// confirmStart waits for a daemon's first answer. Any other program gets a
// moment in which to reject its arguments. Its output begins at offset logged.
func (sv *Supervisor) confirmStart(ctx context.Context, s engine.Scope, p Process, logged int64) error {
	state, err := sv.awaitAnswer(ctx, s, p, startTimeout)
	if p.Daemon == "" {
		state, err = p.Identity.stateOnceStarted(ctx)
	}
	if err != nil || state == Running {
		return err
	}
	members, _ := family(s, p) // Only the message is at stake.
	if state == dead && slices.ContainsFunc(members, func(id Identity) bool { return id != p.Identity }) {
		return engine.Invalid.Errorf("it went into the background, where it cannot be watched: run it in the foreground")
	}
	return fmt.Errorf("it is %s just after its start%s", state, lastWords(LogPath(s, p), logged))
}

// Delete implements [engine.Handler].
func (sv *Supervisor) Delete(ctx context.Context, s engine.Scope, have Process) error {
	_, abrupt := sv.daemons[have.Daemon].(Abrupt)
	if err := stopFamily(ctx, s, have, !abrupt); err != nil {
		return err
	}
	if daemon := sv.daemons[have.Daemon]; daemon != nil {
		if err := daemon.Sweep(s, have.Netns); err != nil {
			return err
		}
	}
	return rundir.Remove(stampPath(s, have.Name))
}
