package keepalived

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/cloudflare/ipvs"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/resources/file"
)

const reloadTimeout = 30 * time.Second

// IPVSDaemon is the [Daemon] of a process from [IPVS]. keepalived writes the
// kernel's table and never reads it. So the table is taken as its answer: one
// whose table has been tampered with does not answer, and is replaced.
type IPVSDaemon struct{ Daemon }

func (d IPVSDaemon) wanted(s engine.Scope) (t table, err error) {
	err = rundir.ReadJSON(filepath.Join(file.Dir(s.Instance, s.Name), tableFile(string(d.Daemon))), &t)
	return t, err
}

// Ping implements [process.Daemon].
func (d IPVSDaemon) Ping(ctx context.Context, s engine.Scope) error {
	if err := d.Daemon.Ping(ctx, s); err != nil {
		return err
	}
	t, err := d.wanted(s)
	if rundir.Lost(err) { // The plan writes it again.
		return nil
	} else if err != nil {
		return err
	}
	return withIPVS(t.Netns, t.compare)
}

// Reload returns once the kernel has the new table. Flows stay with the members that do.
func (d IPVSDaemon) Reload(ctx context.Context, s engine.Scope) error {
	t, err := d.wanted(s)
	if err != nil {
		return err
	}
	if err := d.Daemon.Reload(ctx, s); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, reloadTimeout)
	defer cancel()
	for {
		err = withIPVS(t.Netns, func(client ipvs.Client) error { return errors.Join(t.setLimits(client), t.compare(client)) })
		if err == nil {
			return nil
		} else if !wait.For(ctx, 10*time.Millisecond) {
			return fmt.Errorf("keepalived did not reload: %w", err)
		}
	}
}

// Sweep empties the table, for keepalived would leave in it what it finds.
func (IPVSDaemon) Sweep(_ engine.Scope, namespace string) error {
	return netns.IgnoreMissing(withIPVS(namespace, func(client ipvs.Client) error {
		services, err := orNone(client.Services())
		for _, s := range services {
			err = errors.Join(err, client.RemoveService(s.Service))
		}
		return err
	}))
}

// compare names a difference between the kernel and the table, if there is one.
func (t table) compare(client ipvs.Client) error {
	kernel, err := readKernel(client)
	if err != nil {
		return err
	} else if len(kernel) != len(t.Services) {
		return fmt.Errorf("IPVS has %d services, not %d", len(kernel), len(t.Services))
	}
	for _, s := range t.Services {
		if found := kernel[s.VIP]; !s.matches(found) {
			return fmt.Errorf("IPVS does not have %s as declared", s.VIP)
		}
	}
	return nil
}

func (s service) matches(found kernelService) bool {
	matching := 0
	for _, m := range s.Pool.Members {
		if d, ok := found.members[m.Endpoint()]; ok && d.Weight == uint32(m.Weight) && d.UpperThreshold == s.Limit && d.FwdMethod == ipvs.Masquerade {
			matching++
		}
	}
	return found.Scheduler == schedulers[s.Pool.LBAlgorithm] && found.Timeout == s.persistence() &&
		matching == len(found.members) && (matching == len(s.Pool.Members) || s.Pool.Monitored())
}

// setLimits makes the one change that keepalived's reload overlooks. It waits
// for a member's weight, which it cannot help writing too.
func (t table) setLimits(client ipvs.Client) error {
	kernel, err := readKernel(client)
	for _, s := range t.Services {
		for _, m := range s.Pool.Members {
			if d, ok := kernel[s.VIP].members[m.Endpoint()]; ok && d.Weight == uint32(m.Weight) && d.UpperThreshold != s.Limit {
				d.UpperThreshold = s.Limit
				err = errors.Join(err, client.UpdateDestination(kernel[s.VIP].Service, d.Destination))
			}
		}
	}
	return err
}
