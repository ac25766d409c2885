package metadata

import (
	"context"
	"math/rand/v2"
	"os"
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// Registration is this host as one of Neutron's agents. It is also the
// source of a cloud's settings, which last as long as the process.
type Registration struct {
	Settings model.Intent
	Agent    ovn.Agent
	// DownTime is how long Neutron waits for a sign of life.
	DownTime time.Duration
}

func (r *Registration) String() string {
	return "OVN's Southbound database at " + r.Settings.Cluster.Southbound
}

// Watch implements [model.Source].
func (r *Registration) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	for {
		deliver(model.Reading{Intent: r.Settings, Confirmed: true})
		select {
		case <-ctx.Done():
			return nil
		case <-reload:
		}
	}
}

// keep answers each of Neutron's calls for a sign of life, and tells how that went.
func (r *Registration) keep(ctx context.Context, went func(error)) error {
	s, hints := settingsOf(r.Settings), make(chan struct{}, 1)
	southbound, err := ovn.NewSouthbound(s.southbound, &ovn.Hints{Presence: func() { wait.Nudge(hints) }})
	if err != nil {
		return err
	}
	defer southbound.Close()

	var local ovn.Local
	for answers := 0; ; {
		// A switch that restarts must not make the agent look dead.
		now, err := ovn.LocalChassis(ctx, s.ovs)
		if err == nil {
			local = now
		}
		if local.Name != "" {
			agent, wrote := r.Agent, false
			agent.Bridge = local.Bridge
			if wrote, err = southbound.Announce(ctx, ovn.Chassis{Name: local.Name}, agent); wrote {
				answers++
			}
		}
		var again <-chan time.Time
		if went(err); err != nil {
			again, answers = time.After(retryAfter), 0
		}
		select {
		case <-ctx.Done():
			return nil
		case <-again:
		case <-hints:
			// Every host is called at once. As the stock agent does, it answers
			// the first call straight away and spreads the later ones.
			if answers > 1 {
				wait.For(ctx, rand.N(min(max(r.DownTime/3, 3*time.Second), 10*time.Second)))
			}
		}
	}
}
