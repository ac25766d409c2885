package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

type connectionID struct{ vpn, connection string }

func (d *daemon) down(_ context.Context, o Order) (string, error) {
	return "Its traffic is dropped until plumbline up, or until the daemon restarts.", d.setDown(o, true)
}

func (d *daemon) up(_ context.Context, o Order) (string, error) {
	if err := d.setDown(o, false); err != nil {
		return "", err
	}
	d.ike.Forget(o.Scope)
	return "", d.loop.Resume(o.Scope)
}

func (d *daemon) restart(ctx context.Context, o Order) (string, error) {
	if err := d.setDown(o, false); err != nil {
		return "", err
	}
	if err := d.ike.EndSAs(ctx, d.scope(o.Scope), o.Connection); err != nil {
		return "", err
	}
	return d.up(ctx, o)
}

func (d *daemon) setDown(o Order, down bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	acting := d.feeds.of(model.MainService).acting
	if acting == nil {
		return errors.New("the daemon has no valid intent yet")
	}
	vpn, declared := vpnsByScope(*acting)[o.Scope]
	i := slices.IndexFunc(vpn.Connections, func(c model.Connection) bool { return c.Name == o.Connection })
	switch {
	case !declared:
		return fmt.Errorf("there is no scope %q", o.Scope)
	case i < 0:
		return fmt.Errorf("%s has no connection %q", o.Scope, o.Connection)
	case d.loop.Standings()[o.Scope].Phase == engine.Paused:
		return fmt.Errorf("%s is paused: resume it first", o.Scope)
	case !down && !vpn.Connections[i].AdminStateUp:
		return fmt.Errorf("%s is disabled: set its admin_state_up", o.Connection)
	}
	if id := (connectionID{vpn.Name, o.Connection}); down {
		d.downed[id] = true
	} else {
		delete(d.downed, id)
	}
	d.declare()
	return nil
}

// withDowned disables the connections that an operator has taken down, and
// forgets those that are no longer declared.
func (d *daemon) withDowned(intent model.Intent) model.Intent {
	if len(d.downed) == 0 {
		return intent
	}
	downed := map[connectionID]bool{}
	intent.VPNs = slices.Clone(intent.VPNs)
	for i := range intent.VPNs {
		vpn := &intent.VPNs[i]
		vpn.Connections = slices.Clone(vpn.Connections)
		for j, conn := range vpn.Connections {
			if id := (connectionID{vpn.Name, conn.Name}); d.downed[id] {
				vpn.Connections[j].AdminStateUp, downed[id] = false, true
			}
		}
	}
	d.downed = downed
	return intent
}

// explainDowned tells an operator's down from admin_state_up in the intent.
func explainDowned(name string, vpn model.VPNStatus, daemon DaemonStatus) model.VPNStatus {
	for connection, status := range vpn.Connections {
		if id := name + "/" + connection; status.Cause == model.CauseDisabled && slices.Contains(daemon.Down, id) {
			status.Reason = "taken down by an operator, until plumbline up " + id
			vpn.Connections[connection] = status
		}
	}
	return vpn
}

// AwaitConnection waits until a connection's status is as wanted, and returns
// the last that it saw.
func (a *Agent) AwaitConnection(ctx context.Context, o Order, wanted func(model.ConnectionStatus) bool) (model.ConnectionStatus, bool) {
	for {
		status := a.vpnStatus(context.WithoutCancel(ctx), o.Scope).Connections[o.Connection]
		if wanted(status) || !wait.For(ctx, 50*time.Millisecond) {
			return status, wanted(status)
		}
	}
}
