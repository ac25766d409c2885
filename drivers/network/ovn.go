package network

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/ovsport"
)

// attachToOVN finds the integration bridge, and what it asks of a link.
func (h Host) attachToOVN(ctx context.Context, scope string, l *link.Link, port *ovsport.Port) (err error) {
	var bridge ovsport.BridgeInfo
	if port.Bridge == "" {
		port.Bridge, bridge, err = h.Switches.IntegrationBridge(ctx, h.OVS)
	} else {
		bridge, err = h.Switches.Bridge(ctx, h.OVS, port.Bridge)
	}
	switch {
	case errors.Is(err, ovsport.ErrNotRunning):
		return engine.Waiting.Errorf("an OVN port needs Open vSwitch, and none runs at %s", h.OVS)
	case err != nil:
		return fmt.Errorf("ask Open vSwitch for OVN's bridge: %w", err)
	case !bridge.Exists:
		return engine.Waiting.Errorf("Open vSwitch has no bridge %s; is ovn-controller running?", port.Bridge)
	}
	l.Type, l.Detached, l.NoChecksumOffload = link.Veth, true, bridge.Userspace
	l.Internal, err = h.Switches.InternalPort(ctx, h.Scope(scope), *port)
	return err
}

// announcer runs before the service's own tending, so that a new port's first
// packet finds its flows. An installation that comes later is an event.
func (h Host) announcer(port ovsport.Port) func(context.Context) time.Duration {
	return func(ctx context.Context) time.Duration {
		_ = h.Switches.Announce(ctx, port) // The next pass reports what is wrong, and tries again.
		return 0
	}
}
