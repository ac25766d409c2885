package ike

import (
	"path/filepath"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/internal/secret"
)

// stamp records what was loaded, which the daemon cannot say in full.
type stamp struct {
	Connection Connection    `json:"connection"`
	Key        secret.Digest `json:"key"`
	// Listing is the digest of what the daemon then listed. It is empty while a
	// load is under way.
	Listing string `json:"listing"`
}

func stampDir(s engine.Scope) string { return rundir.Scope(s.Instance, s.Name, "connections") }

func (st stamp) write(s engine.Scope) error {
	return rundir.WriteJSON(s.Instance, filepath.Join(stampDir(s), st.Connection.Name), st)
}

// readStamps returns a garbled stamp as one that holds only its name.
func readStamps(s engine.Scope) (map[string]stamp, error) {
	names, err := rundir.List(stampDir(s))
	if err != nil {
		return nil, err
	}
	stamps := map[string]stamp{}
	for _, name := range names {
		var st stamp
		if err := rundir.ReadJSON(filepath.Join(stampDir(s), name), &st); rundir.Lost(err) {
			st = stamp{Connection: Connection{Name: name}}
		} else if err != nil {
			return nil, err
		}
		stamps[name] = st
	}
	return stamps, nil
}
