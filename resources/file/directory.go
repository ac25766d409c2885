package file

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
)

const directoryKindName = "directory"

// Directory is a scope's own directory. Deleting it takes along whatever the
// scope's processes wrote there.
type Directory struct{ path string }

// DirectoryOf returns the directory of a scope.
func DirectoryOf(instance, scope string) Directory { return Directory{Dir(instance, scope)} }

// Dir is where a scope's files lie and its processes start.
func Dir(instance, scope string) string { return rundir.Scope(instance, scope, "files") }

// DirectoryKey is the key of the one directory that a scope has.
func DirectoryKey() engine.Key { return engine.Key{Kind: directoryKindName, Name: "files"} }

// Key implements [engine.Resource].
func (Directory) Key() engine.Key { return DirectoryKey() }

// Needs implements [engine.Resource].
func (Directory) Needs() []engine.Dep { return nil }

// DirectoryKind returns the kind of [Directory].
func DirectoryKind() engine.Kind { return engine.Register(directoryKindName, directories{}) }

type directories struct{}

func (directories) Survey(_ context.Context, instance string) ([]engine.Mark, error) {
	scopes, err := rundir.Scopes(instance)
	marks := make([]engine.Mark, len(scopes))
	for i, scope := range scopes {
		marks[i] = engine.Mark{Scope: scope, Key: DirectoryKey()}
	}
	return marks, err
}

// Observe also finds, without a path, the parent that a crash left half made.
func (directories) Observe(_ context.Context, s engine.Scope, _ []Directory) ([]engine.Found[Directory], error) {
	have := DirectoryOf(s.Instance, s.Name)
	_, err := os.Stat(have.path)
	if errors.Is(err, fs.ErrNotExist) {
		have.path = ""
		_, err = os.Stat(rundir.Scope(s.Instance, s.Name))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return []engine.Found[Directory]{{Value: have}}, err
}

func (directories) Diff(have, want Directory) []engine.Change {
	var c engine.Changes
	c.Compare("path", have.path, want.path, engine.InPlace)
	return c
}

func (directories) Apply(_ context.Context, _ engine.Scope, _ *Directory, want Directory) error {
	// Its parents keep others out, but a process that starts here and then
	// gives up root must still read its files.
	return rundir.InDir(want.path, func() error { return os.Chmod(want.path, 0o755) })
}

func (directories) Delete(_ context.Context, s engine.Scope, _ Directory) error {
	return rundir.Remove(rundir.Scope(s.Instance, s.Name))
}
