package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/stock"
)

const maxHandovers = 4

// predecessor is what the stock agent has started in a namespace. Its SAs
// cannot be handed on, so adopting it means ending it and starting ours.
type predecessor struct {
	program           string // charon or pluto; empty if only a starter is left
	daemons, starters []Identity
}

// findPredecessor returns nil if there is none. The stock agent's processes are
// known by their names, and by the router's own directory that they have on /etc.
func findPredecessor(name string, id netns.ID) (*predecessor, error) {
	router := cmp.Or(stock.Router(name), stock.L3Router(name))
	if router == "" {
		return nil, nil
	}
	procs, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	var found predecessor
	for _, proc := range procs {
		if ns, err := netns.IDAt(fmt.Sprintf("/proc/%d/ns/net", proc.PID)); err != nil || ns != id {
			continue
		}
		switch identity, stat, err := identify(proc.PID); {
		case err != nil || !hasEtcOf(proc, router):
		case stat.Comm == "starter":
			found.starters = append(found.starters, identity)
		case stat.Comm == "charon" || stat.Comm == "pluto":
			found.program, found.daemons = stat.Comm, append(found.daemons, identity)
		}
	}
	if len(found.daemons)+len(found.starters) == 0 {
		return nil, nil
	}
	return &found, nil
}

func hasEtcOf(proc procfs.Proc, router string) bool {
	mounts, _ := proc.MountInfo() // It has ended.
	return slices.ContainsFunc(mounts, func(m *procfs.MountInfo) bool {
		return m.MountPoint == "/etc" && strings.HasSuffix(strings.TrimSuffix(m.Root, "//deleted"), "/"+router+"/etc")
	})
}

func (p *predecessor) changes(want Process) (c engine.Changes) {
	if p.program == "" {
		c.Compare("state", dead, Running, engine.InPlace)
	} else {
		c.Compare("daemon", "the stock agent's "+p.program, "a new "+want.Name, engine.Convention)
	}
	return c
}

func (sv *Supervisor) takeOver(ctx context.Context, s engine.Scope, want Process) error {
	if _, err := lookPath(s, want.Command[0]); err != nil {
		return err
	}
	select {
	case sv.handovers <- struct{}{}:
		defer func() { <-sv.handovers }()
	case <-ctx.Done():
		return ctx.Err()
	}
	id, err := netns.IDOf(want.Netns)
	if err != nil {
		return err
	}
	// The daemon goes first and politely, so that it tells its peers. A starter
	// that has to end it is slow to notice; one that starts another meanwhile
	// costs a further round.
	for range 3 {
		old, err := findPredecessor(want.Netns, id)
		if err != nil {
			return err
		} else if old == nil {
			return sv.start(ctx, s, want)
		}
		if err := errors.Join(stop(ctx, old.daemons, true), stop(ctx, old.starters, true)); err != nil {
			return err
		}
	}
	return errors.New("its predecessor keeps coming back: is the stock agent still running?")
}
