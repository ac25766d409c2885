package process

import (
	"os"
	"path/filepath"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/rundir"
)

// stamp records what cannot be read back from a process. It is written
// without an identity just before the start, and whole just after.
type stamp struct {
	Identity Identity     `json:"identity"`
	Netns    string       `json:"netns"`
	NetnsID  netns.ID     `json:"netns_id"`
	Command  []string     `json:"command"`
	Env      []string     `json:"env"`
	Daemon   string       `json:"daemon"`
	OwnRun   bool         `json:"own_run"`
	Confined *Confinement `json:"confined,omitempty"`
	Salt     string       `json:"salt"`
	Started  string       `json:"started"` // digest of RestartOn
	Loaded   string       `json:"loaded"`  // digest of ReloadOn
}

func stampDir(s engine.Scope) string { return rundir.Scope(s.Instance, s.Name, "processes") }

func stampPath(s engine.Scope, name string) string { return filepath.Join(stampDir(s), name) }

// Started reports whether a process was started and has not been removed since.
func Started(s engine.Scope, name string) bool {
	_, err := os.Stat(stampPath(s, name))
	return err == nil
}

// IdentityOf returns who was last started under a name, dead or alive. It is zero if nobody was.
func IdentityOf(s engine.Scope, name string) Identity {
	var st stamp
	_ = rundir.ReadJSON(stampPath(s, name), &st)
	return st.Identity
}

// Alive reports whether the process of that name exists, without asking it anything.
func Alive(s engine.Scope, name string) bool {
	state, _ := IdentityOf(s, name).state()
	return state == Running || state == frozen
}

func (st stamp) write(s engine.Scope, name string) error {
	return rundir.WriteJSON(s.Instance, stampPath(s, name), st)
}

func (st stamp) process(name string) Process {
	return Process{
		Netns: st.Netns, Name: name, Command: st.Command, Env: st.Env, Daemon: st.Daemon, OwnRun: st.OwnRun,
		Confined: st.Confined, Identity: st.Identity, stamp: st,
	}
}
