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

func (st stamp) write(s engine.Scope, name string) error {
	return rundir.WriteJSON(s.Instance, stampPath(s, name), st)
}

func (st stamp) process(name string) Process {
	return Process{
		Netns: st.Netns, Name: name, Command: st.Command, Env: st.Env, Daemon: st.Daemon, OwnRun: st.OwnRun,
		Confined: st.Confined, Identity: st.Identity, stamp: st,
	}
}
