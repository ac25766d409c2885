package ovsport

import (
	"path/filepath"
	"slices"

	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// note is the file that lists the endpoints at which a scope may have rows. It
// is written before the first row and goes after the last, so that a scope
// without one need not contact Open vSwitch. It authorises no deletion.
type note mark.Owner

func (n note) path() string { return rundir.Scope(n.Instance, n.Scope, "ovsdb") }

func (n note) endpoints() ([]string, error) { return readNote(n.path()) }

func readNote(path string) (endpoints []string, err error) {
	if err = rundir.ReadJSON(path, &endpoints); rundir.Lost(err) {
		return nil, nil
	}
	return endpoints, err
}

func (n note) add(endpoint string) error {
	endpoints, err := n.endpoints()
	if err != nil || slices.Contains(endpoints, endpoint) {
		return err
	}
	return rundir.WriteJSON(n.Instance, n.path(), append(endpoints, endpoint))
}

func (n note) remove(endpoint string) error {
	endpoints, err := n.endpoints()
	if err != nil {
		return err
	}
	if endpoints = slices.DeleteFunc(endpoints, func(e string) bool { return e == endpoint }); len(endpoints) == 0 {
		return rundir.Remove(n.path())
	}
	return rundir.WriteJSON(n.Instance, n.path(), endpoints)
}

// notedByAnyone errs towards true.
func notedByAnyone(endpoint string) bool {
	paths, err := filepath.Glob(note{Instance: "*", Scope: "*"}.path())
	return err != nil || slices.ContainsFunc(paths, func(path string) bool {
		endpoints, err := readNote(path)
		return err != nil || slices.Contains(endpoints, endpoint)
	})
}
