package ike

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// Outline is what a status needs to know of intent that is not loaded in
// the daemon. It holds no secret.
type Outline struct {
	Label       string                            `json:"label,omitempty"`
	Backend     model.Backend                     `json:"backend,omitempty"`
	Namespace   string                            `json:"namespace"`
	Connections map[string]model.ConnectionStatus `json:"connections"`
	// Router and RouterAddresses are those of a gateway in an L3 agent's router.
	Router          string       `json:"router,omitempty"`
	RouterAddresses []netip.Addr `json:"router_addresses,omitempty"`
}

// OutlineOf describes a VPN after a pass that ended with these problems. It
// returns the problems that do not belong to a single connection.
func OutlineOf(vpn model.VPN, problems []engine.Problem) (Outline, []engine.Problem) {
	o := Outline{
		Label: vpn.Label, Backend: vpn.Backend, Namespace: cmp.Or(vpn.Netns(), model.HostNamespace),
		Connections: map[string]model.ConnectionStatus{},
	}
	if vpn.InRouter() {
		o.Router, o.RouterAddresses = vpn.Name, vpn.RouterAddresses
	}
	about := func(name string) func(engine.Problem) bool {
		return func(p engine.Problem) bool { return p.Key == declaredKey(p.Key.Netns, name) }
	}
	problems = slices.Clone(problems)
	for _, refused := range vpn.Refused {
		o.Connections[refused.Name] = model.ConnectionStatus{
			Label: refused.Label, Status: model.Error, Cause: model.CauseRefused, Reason: refused.Reason, Peer: refused.Peer,
		}
		problems = slices.DeleteFunc(problems, about(refused.Name))
	}
	for _, conn := range vpn.Connections {
		status := model.ConnectionStatus{Label: conn.Label, Status: model.Down, Peer: conn.Peer.String()}
		if i := slices.IndexFunc(problems, about(conn.Name)); i >= 0 {
			status.Status, status.Cause = model.Error, model.CauseUnresolved
			if problems[i].Type == engine.Invalid {
				status.Cause = model.CauseRefused
			}
			status.Reason = strings.TrimPrefix(problems[i].Message, problems[i].Key.String()+": ")
			problems = slices.Delete(problems, i, i+1)
		} else if !conn.AdminStateUp {
			status.Cause, status.Reason = model.CauseDisabled, "disabled: admin_state_up is false"
		}
		o.Connections[conn.Name] = status
	}
	return o, problems
}
