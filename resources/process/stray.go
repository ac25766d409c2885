package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/namespace"
)

const nameVariable = "PLUMBLINE_PROCESS"

func environmentMarks(s engine.Scope, name string) []string {
	return []string{namespace.ProcessMark(s), nameVariable + "=" + name}
}

// Survey implements [engine.Surveyor]. It finds the processes whose stamps are
// lost; the others' scopes are known by their directories.
func (*Supervisor) Survey(_ context.Context, instance string) ([]engine.Mark, error) {
	all, err := namespace.MarkedProcesses(instance)
	var marks []engine.Mark
	for _, p := range all {
		name := p.Getenv(nameVariable)
		if _, err := os.Stat(stampPath(engine.Scope{Instance: instance, Name: p.Scope}, name)); err != nil && name != "" {
			marks = append(marks, engine.Mark{Scope: p.Scope, Key: Key(p.Netns, name)})
		}
	}
	return marks, err
}

// occupant looks for what stands where a process has no stamp: the process
// itself, or an obstacle to its daemon.
func (sv *Supervisor) occupant(s engine.Scope, sought Process) ([]engine.Found[Process], error) {
	id, err := netns.IDOf(sought.Netns)
	if errors.Is(err, netns.ErrMissing) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	p := stamp{Netns: sought.Netns, NetnsID: id, Command: sought.Command, Daemon: sought.Daemon}.process(sought.Name)
	p.State = unrecorded
	if strays, err := family(s, p); err != nil || len(strays) > 0 {
		return []engine.Found[Process]{{Value: p}}, err
	}
	if daemon := sv.daemons[sought.Daemon]; daemon != nil {
		var err error
		if p.predecessor, err = findPredecessor(sought.Netns, id); err != nil || p.predecessor != nil {
			return []engine.Found[Process]{{Value: p, Foreign: "cannot start: another IKE daemon runs there", Adoptable: true}}, err
		}
		if obstacle, err := daemon.Obstacle(sought.Netns); err != nil || obstacle != "" {
			return []engine.Found[Process]{{Value: p, Foreign: obstacle}}, err
		}
	}
	return nil, nil
}

// family searches a process's namespace for it and its descendants. They are
// known by the marks in their environment, of which on the host only trusted
// users' count; or, since a program may drop or overwrite that, by sharing with one
// of those a session that the family began.
func family(s engine.Scope, p Process) ([]Identity, error) {
	procs, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	bySession, ours := map[int][]Identity{}, map[int]bool{}
	var found []Identity
	for _, proc := range procs {
		if ns, err := netns.IDAt(fmt.Sprintf("/proc/%d/ns/net", proc.PID)); err != nil || ns != p.stamp.NetnsID {
			continue
		}
		id, stat, err := identify(proc.PID)
		switch {
		case err != nil || proc.PID == os.Getpid():
		case id == p.Identity || isMarked(s, p, proc):
			found = append(found, id)
			ours[stat.Session] = ours[stat.Session] || stat.Session == id.PID || stat.Session == p.Identity.PID
		default:
			bySession[stat.Session] = append(bySession[stat.Session], id)
		}
	}
	for session, members := range bySession {
		if ours[session] {
			found = append(found, members...)
		}
	}
	return found, nil
}

func isMarked(s engine.Scope, p Process, proc procfs.Proc) bool {
	env := environment(proc)
	if slices.ContainsFunc(environmentMarks(s, p.Name), func(mark string) bool { return !slices.Contains(env, mark) }) {
		return false
	}
	status, err := proc.NewStatus()
	return err == nil && (p.Netns != netns.Host || namespace.Trusted(status.UIDs[0], p.stamp.NetnsID))
}

// environment waits for the end of an exec, during which it reads empty, and so
// does the command line.
func environment(proc procfs.Proc) []string {
	for range 1000 {
		before, _ := proc.CmdLine()
		env, err := proc.Environ()
		if len(env) > 0 || err != nil {
			return env
		}
		after, _ := proc.CmdLine()
		if stat, err := proc.Stat(); err != nil || stat.VSize == 0 || len(before) > 0 && slices.Equal(before, after) {
			break // It has ended, is the kernel's, or has no variables.
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}
