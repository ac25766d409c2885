package ovsport

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// note is the file that lists the endpoints at which a scope may have rows. It
// is written before the first row and goes after the last, so that a scope
// without one need not contact Open vSwitch. It authorises no deletion.
type note mark.Owner

func (n note) path() string { return rundir.Scope(n.Instance, n.Scope, "ovsdb") }

// entry is how to reach one endpoint.
type entry ovsdb.Remote

// UnmarshalJSON also reads the bare endpoint that earlier releases wrote.
func (e *entry) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &e.Endpoints)
	}
	return json.Unmarshal(data, (*ovsdb.Remote)(e))
}

func at(endpoint string) func(entry) bool {
	return func(e entry) bool { return e.Endpoints == endpoint }
}

func readNote(path string) (entries []entry, err error) {
	if err = rundir.ReadJSON(path, &entries); rundir.Lost(err) {
		return nil, nil
	}
	return entries, err
}

// recall reads a note, and learns from it how to reach what no intent names.
func (sw *Switches) recall(n note) ([]entry, error) {
	entries, err := readNote(n.path())
	sw.mu.Lock()
	defer sw.mu.Unlock()
	for _, e := range entries {
		if _, known := sw.tls[e.Endpoints]; !known {
			sw.tls[e.Endpoints] = e.TLS
		}
	}
	return entries, err
}

func (n note) add(e entry) error {
	entries, err := readNote(n.path())
	if err != nil || slices.Contains(entries, e) {
		return err
	}
	return rundir.WriteJSON(n.Instance, n.path(), append(slices.DeleteFunc(entries, at(e.Endpoints)), e))
}

func (n note) remove(endpoint string) error {
	entries, err := readNote(n.path())
	if err != nil {
		return err
	}
	if entries = slices.DeleteFunc(entries, at(endpoint)); len(entries) == 0 {
		return rundir.Remove(n.path())
	}
	return rundir.WriteJSON(n.Instance, n.path(), entries)
}

// notedByAnyone errs towards true.
func notedByAnyone(endpoint string) bool {
	paths, err := filepath.Glob(note{Instance: "*", Scope: "*"}.path())
	return err != nil || slices.ContainsFunc(paths, func(path string) bool {
		entries, err := readNote(path)
		return err != nil || slices.ContainsFunc(entries, at(endpoint))
	})
}
