package process

import (
	"context"
	"fmt"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/internal/netns"
)

// Find is for a kind that takes over from a program which we did not start. It
// lists the processes in a namespace that have the name and such arguments.
func Find(namespace, command string, matches func(arguments []string) bool) (found []Identity, err error) {
	id, err := netns.IDOf(namespace)
	if err != nil {
		return nil, netns.IgnoreMissing(err)
	}
	procs, err := procfs.AllProcs()
	for _, proc := range procs {
		if ns, err := netns.IDAt(fmt.Sprintf("/proc/%d/ns/net", proc.PID)); err != nil || ns != id {
			continue
		}
		identity, stat, err := identify(proc.PID)
		if arguments, _ := proc.CmdLine(); err == nil && stat.Comm == command && matches(arguments) {
			found = append(found, identity)
		}
	}
	return found, err
}

// End stops what [Find] has found, politely at first.
func End(ctx context.Context, processes []Identity) error { return stop(ctx, processes, true) }
