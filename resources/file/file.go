// Package file manages a scope's directory and the files declared in it.
//
// Processes write there too, so lying in the directory does not make a file
// ours to delete: a marker of the same name, written first, does. That is empty
// unless the file is secret.
package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
)

const kindName = "file"

// File is a regular file in the scope's [Directory]. No plan shows its
// content, which may be anything.
type File struct {
	Name    string
	Content string
	Mode    fs.FileMode
	// Secret keeps even its size out of plans.
	Secret bool

	fault string // observed: why there is no content
}

// Key implements [engine.Resource].
func (f File) Key() engine.Key { return engine.Key{Kind: kindName, Name: f.Name} }

// Needs implements [engine.Resource].
func (File) Needs() []engine.Dep { return []engine.Dep{engine.On(DirectoryKey())} }

// Kind returns the kind of [File].
func Kind() engine.Kind { return engine.Register(kindName, files{}) }

type files struct{}

func path(s engine.Scope, name string) string { return filepath.Join(Dir(s.Instance, s.Name), name) }

func markers(s engine.Scope) string { return rundir.Scope(s.Instance, s.Name, "declared") }

func (files) Observe(_ context.Context, s engine.Scope, _ []File) ([]engine.Found[File], error) {
	entries, err := os.ReadDir(markers(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	found := make([]engine.Found[File], len(entries))
	for i, entry := range entries {
		if found[i].Value, err = read(s, entry.Name()); err != nil {
			return nil, err
		}
		marker, err := entry.Info()
		found[i].Value.Secret = err != nil || marker.Size() > 0
	}
	return found, nil
}

func read(s engine.Scope, name string) (File, error) {
	info, err := os.Lstat(path(s, name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return File{Name: name, fault: "missing"}, nil
	case err != nil:
		return File{}, err
	case !info.Mode().IsRegular():
		return File{Name: name, fault: "not a regular file"}, nil
	case info.Mode() != info.Mode().Perm():
		return File{Name: name, fault: "setuid, setgid or sticky"}, nil
	}
	content, err := os.ReadFile(path(s, name))
	return File{Name: name, Content: string(content), Mode: info.Mode().Perm()}, err
}

func (files) Diff(have, want File) []engine.Change {
	var c engine.Changes
	if have.fault != "" {
		c.Compare("content", have.fault, size(want), engine.InPlace)
		return c
	}
	if have.Content != want.Content {
		c = append(c, engine.Change{Field: "content", Old: size(have), New: size(want)})
	}
	c.Compare("mode", fmt.Sprintf("%04o", have.Mode), fmt.Sprintf("%04o", want.Mode), engine.InPlace)
	return c
}

func size(f File) string {
	if f.Secret {
		return "(secret)"
	}
	return fmt.Sprintf("(%d bytes)", len(f.Content))
}

func (files) Apply(_ context.Context, s engine.Scope, have *File, want File) error {
	if have == nil || have.Secret != want.Secret {
		var marker []byte
		if want.Secret {
			marker = []byte("secret\n")
		}
		if err := rundir.Write(s.Instance, filepath.Join(markers(s), want.Name), marker, 0o600); err != nil {
			return err
		}
	}
	if have != nil && have.fault != "" {
		if err := os.RemoveAll(path(s, want.Name)); err != nil {
			return err
		}
	}
	return rundir.Write(s.Instance, path(s, want.Name), []byte(want.Content), want.Mode)
}

func (files) Delete(_ context.Context, s engine.Scope, have File) error {
	if err := os.RemoveAll(path(s, have.Name)); err != nil {
		return err
	}
	return rundir.Remove(filepath.Join(markers(s), have.Name))
}
