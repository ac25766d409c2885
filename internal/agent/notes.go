package agent

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"

	"github.com/plumbline/plumbline/drivers/balancer"
	"github.com/plumbline/plumbline/drivers/ike"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/state/model"
)

// note is what a scope's last pass leaves for status, which has no file to
// read. It is advisory: it holds no secret, no write depends on it, and losing
// it loses only detail.
type note struct {
	VPN          ike.Outline        `json:"vpn,omitzero"`
	LoadBalancer model.LoadBalancer `json:"loadbalancer,omitzero"`
	Problems     []engine.Problem   `json:"problems,omitempty"`
}

func (a *Agent) notePath(scope string) string {
	return rundir.Instance(a.instance, "notes", strings.ReplaceAll(scope, "/", ":"))
}

// leaveNote writes only what differs, so that an idle pass writes nothing.
func (a *Agent) leaveNote(r engine.Result, vpns map[string]model.VPN, balancers map[string]model.LoadBalancer) error {
	path := a.notePath(r.Scope)
	_, declared := balancers[r.Scope]
	parted := !declared && strings.HasPrefix(r.Scope, model.LoadBalancerScope(""))
	// Status has nothing to say of rows and ports elsewhere but their problems.
	if len(r.Problems) == 0 && (r.Orphan || parted || model.Hostless(r.Scope)) {
		return rundir.Remove(path)
	}
	n := note{LoadBalancer: balancer.Outline(balancers[r.Scope]), Problems: r.Problems}
	if vpn, isVPN := vpns[r.Scope]; isVPN {
		n.VPN, n.Problems = ike.OutlineOf(vpn, r.Problems)
	}
	text, err := json.Marshal(n)
	if old, _ := os.ReadFile(path); err != nil || bytes.Equal(old, text) {
		return err
	}
	return rundir.Write(a.instance, path, text, 0o600)
}

func (a *Agent) readNote(scope string) note {
	var n note
	if rundir.ReadJSON(a.notePath(scope), &n) != nil {
		return note{}
	}
	return n
}

func (a *Agent) notedScopes() ([]string, error) {
	scopes, err := rundir.List(rundir.Instance(a.instance, "notes"))
	for i, name := range scopes {
		scopes[i] = strings.ReplaceAll(name, ":", "/")
	}
	return scopes, err
}

func (a *Agent) dropNotes(obsolete func(scope string) bool) error {
	scopes, err := a.notedScopes()
	for _, scope := range scopes {
		if err == nil && !a.ignores(scope) && obsolete(scope) {
			err = rundir.Remove(a.notePath(scope))
		}
	}
	return err
}
