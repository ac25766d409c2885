package namespace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

const ownerVariable = "PLUMBLINE_OWNER"

// ProcessMark is the environment entry by which a scope's processes and their
// descendants are known, so that they can be found without any file of ours.
func ProcessMark(s engine.Scope) string { return ownerVariable + "=" + mark.Of(s).String() }

// MarkedProcess is a live process with a [ProcessMark].
type MarkedProcess struct {
	Scope, Netns string
	env          []string
}

// Getenv returns a variable of the process's environment.
func (p MarkedProcess) Getenv(name string) string {
	for _, entry := range p.env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// MarkedProcesses lists an instance's processes on the host and in named
// namespaces. Anyone can set a variable, so only a [Trusted] user's count.
func MarkedProcesses(instance string) ([]MarkedProcess, error) {
	procs, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	names, err := namesByID()
	if err != nil {
		return nil, err
	}
	var found []MarkedProcess
	for _, proc := range procs {
		id, err := netns.IDAt(fmt.Sprintf("/proc/%d/ns/net", proc.PID))
		name, named := names[id]
		if err != nil || !named {
			continue
		}
		p := MarkedProcess{Netns: name}
		p.env, _ = proc.Environ() // It has ended, or is hidden from us.
		owner := mark.Parse(p.Getenv(ownerVariable))
		if p.Scope = owner.Scope; owner.Instance != instance {
			continue
		}
		if status, err := proc.NewStatus(); err == nil && Trusted(status.UIDs[0], id) && proc.PID != os.Getpid() {
			found = append(found, p)
		}
	}
	return found, nil
}

// Trusted reports whether only root can have started a process of that user in a namespace.
func Trusted(uid uint64, ns netns.ID) bool { return uid == 0 || uid == uint64(ns.User()) }

func namesByID() (map[netns.ID]string, error) {
	names, err := listNames()
	if err != nil {
		return nil, err
	}
	byID := map[netns.ID]string{}
	for _, name := range names {
		if id, err := netns.IDAt(filepath.Join(netns.Dir, name)); err == nil {
			byID[id] = name
		}
	}
	host, err := netns.IDAt("/proc/self/ns/net")
	byID[host] = netns.Host
	return byID, err
}

// hasProcessIn reports whether one of the scope's processes runs in a namespace.
func hasProcessIn(s engine.Scope, name string) (bool, error) {
	all, err := MarkedProcesses(s.Instance)
	return slices.ContainsFunc(all, func(p MarkedProcess) bool { return p.Scope == s.Name && p.Netns == name }), err
}
