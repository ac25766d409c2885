// Package rundir lays out the runtime files. Like the kernel state that they
// describe, they end with the boot.
//
//	/run/plumbline/INSTANCE/scopes/SCOPE/AREA/...
//
// SCOPE is the scope's name with ":" for "/". Each kind keeps to its own AREA.
// Directories come with their first file and go with their last.
package rundir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// Root holds every instance's files. Only root can enter it.
const Root = "/run/plumbline"

// Instance returns a path in an instance's directory.
func Instance(instance string, elem ...string) string {
	return filepath.Join(Root, instance, filepath.Join(elem...))
}

// Scope returns a path in a scope's directory.
func Scope(instance, scope string, elem ...string) string {
	return Instance(instance, "scopes", strings.ReplaceAll(scope, "/", ":"), filepath.Join(elem...))
}

// Scopes lists the scopes that have a directory.
func Scopes(instance string) ([]string, error) { return scopesIn(Instance(instance, "scopes")) }

func scopesIn(dir string) ([]string, error) {
	scopes, err := List(dir)
	for i, name := range scopes {
		scopes[i] = strings.ReplaceAll(name, ":", "/")
	}
	return scopes, err
}

// List returns the sorted names in a directory, without hidden ones. A missing
// directory is empty.
func List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// InDir makes dir and calls create, which puts something in it. It starts over
// if another scope pruned the directory in between.
func InDir(dir string, create func() error) (err error) {
	for range 10 {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			err = create()
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

// Write replaces a file atomically. The temporary file lies in the instance's
// [Scratch], so that a crash leaves nothing beside path.
func Write(instance, path string, data []byte, mode fs.FileMode) error {
	return InDir(filepath.Dir(path), func() error {
		if err := os.MkdirAll(Scratch(instance), 0o700); err != nil {
			return err
		}
		// renameio.WriteFile would keep the mode of the file that it replaces.
		pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(Scratch(instance)), renameio.WithStaticPermissions(mode))
		if err != nil {
			return err
		}
		defer func() { _ = pending.Cleanup() }()
		if _, err := pending.Write(data); err != nil {
			return err
		}
		return pending.CloseAtomicallyReplace()
	})
}

// Scratch is the directory of half-written files. Whoever holds the instance's
// lock may empty it.
func Scratch(instance string) string { return Instance(instance, "scratch") }

// WriteJSON is [Write] for a value that only root may read.
func WriteJSON(instance, path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return Write(instance, path, data, 0o600)
}

// errGarbled marks a file that is not what [WriteJSON] wrote.
var errGarbled = errors.New("garbled")

// ReadJSON reads what [WriteJSON] wrote.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is %w: %w", path, errGarbled, err)
	}
	return nil
}

// Lost reports whether an error of [ReadJSON] means that there is nothing to
// read, rather than that it could not be read.
func Lost(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errGarbled) }

// Remove deletes a file or a tree, and the directories that this empties.
func Remove(path string) error { return removeUnder(Root, path) }

func removeUnder(root, path string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	for dir := filepath.Dir(path); strings.HasPrefix(dir, root); dir = filepath.Dir(dir) {
		if err := unix.Rmdir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return nil
}
