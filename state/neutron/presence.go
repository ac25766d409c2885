package neutron

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/wait"
)

// errWrongHost is for an operator to mend, so nothing is tried meanwhile.
var errWrongHost = errors.New("the server goes by that name, and would answer with an empty list")

// presence is this host as an agent in OVN, which is all that the server knows of it.
type presence struct {
	settings   Settings
	southbound *ovn.Southbound
	hints      chan struct{}

	mu      sync.Mutex
	chassis ovn.Chassis // zero until it has been checked once
	id      string      // the agent's, which need not be the one that we would give it
	err     error       // of the last attempt
}

// establish finds the chassis and, unless told only to look, registers the agent on it.
func (p *presence) establish(ctx context.Context, onlyLook bool) error {
	chassis, err := p.identify(ctx)
	if err == nil && !onlyLook {
		_, err = p.southbound.Announce(ctx, chassis, ovn.VPN)
	}
	var id string
	if err == nil {
		id, err = p.southbound.AgentID(ctx, chassis, ovn.VPN)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err = err; err == nil {
		p.chassis, p.id = chassis, id
	}
	return err
}

func (p *presence) identify(ctx context.Context) (ovn.Chassis, error) {
	name, err := ovn.LocalChassisName(ctx, ovsdb.Remote{Endpoints: p.settings.OVS, TLS: ovsdb.TLS(p.settings.OVSTLS)})
	if known, _ := p.state(); err != nil && known.Name != "" {
		name = known.Name // A switch that restarts must not make the agent look dead.
	} else if err != nil {
		return ovn.Chassis{}, err
	}
	chassis, err := p.southbound.Chassis(ctx, name)
	if err == nil && chassis.Hostname != p.settings.Host {
		err = fmt.Errorf("[DEFAULT] host is %q, but chassis %s has the host name %q: %w", p.settings.Host, name, chassis.Hostname, errWrongHost)
	}
	return chassis, err
}

// remind makes every process of the server take note of the agent.
func (p *presence) remind() {
	p.southbound.Forget(ovn.VPN)
	wait.Nudge(p.hints)
}

func (p *presence) state() (ovn.Chassis, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.chassis, p.err
}

func (p *presence) agent() (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.id == "" || errors.Is(p.err, errWrongHost) {
		return "", p.err
	}
	return p.id, nil
}

// keep answers each hint, apart from all that may wait for the server: an
// agent that is late with it is taken for dead. It tells of each change of fortune.
func (p *presence) keep(ctx context.Context, changed func()) {
	for retry := (backoff{}); ; {
		var again <-chan time.Time
		_, before := p.state()
		if before != nil {
			again = time.After(retry.next())
		} else {
			retry = backoff{}
		}
		select {
		case <-ctx.Done():
			return
		case <-p.hints:
		case <-again:
		}
		if err := p.establish(ctx, false); (err == nil) != (before == nil) || errors.Is(err, errWrongHost) {
			changed()
		}
	}
}
