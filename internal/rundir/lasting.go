package rundir

import (
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

const lastingRoot = "/var/lib/plumbline"

// Lasting is a directory with a file for each scope, for the little that
// describes something which outlasts the boot.
//
//	/var/lib/plumbline/INSTANCE/AREA/SCOPE
type Lasting struct{ Instance, Area string }

// Path returns that of a scope's file.
func (l Lasting) Path(scope string) string {
	return filepath.Join(lastingRoot, l.Instance, l.Area, strings.ReplaceAll(scope, "/", ":"))
}

// Scopes lists those that have a file.
func (l Lasting) Scopes() ([]string, error) { return scopesIn(l.Path("")) }

// Write replaces a scope's file atomically. Only root may read it.
func (l Lasting) Write(scope string, data []byte) error {
	return InDir(l.Path(""), func() error { return renameio.WriteFile(l.Path(scope), data, 0o600, renameio.WithTempDir(l.Path(""))) })
}

// Remove deletes a scope's file, and the directories that this empties.
func (l Lasting) Remove(scope string) error { return removeUnder(lastingRoot, l.Path(scope)) }
