package agent

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"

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
func (a *Agent) leaveNote(r engine.Result, d declaration) error {
	path := a.notePath(r.Scope)
	// Of what is going, and of rows and ports elsewhere, status has nothing to say but the problems.
	if len(r.Problems) == 0 && (r.Orphan || d.Compile == nil || d.parting || model.Hostless(r.Scope)) {
		return rundir.Remove(path)
	}
	n := note{Problems: r.Problems}
	if d.outline != nil {
		d.outline(&n)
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
