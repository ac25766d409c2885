package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Each dialect has the same versions. One that has been released is never edited.
//
//go:embed migrations
var migrations embed.FS

const (
	versionTable  = "plumbline_schema"
	selectVersion = "SELECT MAX(version_id) FROM " + versionTable
)

// ErrNewerSchema means that a later version of the program has migrated the store.
var ErrNewerSchema = errors.New("its schema is newer than this program")

// migrate does nothing once it has succeeded.
func (s *Store) migrate(ctx context.Context) error {
	if s.migrated.Load() {
		return nil
	}
	return s.inTurn(ctx, s.turn, func() error {
		if s.migrated.Load() {
			return nil
		}
		err := s.failure(s.applyMigrations(ctx))
		s.migrated.Store(err == nil)
		return err
	})
}

func (s *Store) applyMigrations(ctx context.Context) error {
	provider, err := s.migrator()
	if err == nil && !s.existing {
		_, err = provider.Up(ctx)
	}
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	s.version = sources[len(sources)-1].Version
	return s.checkVersion(s.pool.QueryRowContext(ctx, selectVersion))
}

// checkVersion also comes before each write, which would drop the fields that it does not know.
func (s *Store) checkVersion(row *sql.Row) error {
	var version int64
	switch err := row.Scan(&version); {
	case err != nil:
		return err
	case version > s.version:
		return fmt.Errorf("%w: it has version %d, and the last one known here is %d", ErrNewerSchema, version, s.version)
	case version < s.version:
		return fmt.Errorf("its schema has version %d: plumbline serve brings it to %d", version, s.version)
	}
	return nil
}

func (s *Store) migrator() (*goose.Provider, error) {
	dir, options := "migrations/sqlite", []goose.ProviderOption{goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true)}
	if !s.Embedded() {
		// The lease is short, since the next controller must wait out that of one which was killed.
		locker, err := lock.NewMySQLTableLocker(lock.WithTableName(versionTable+"_lock"),
			lock.WithTableLeaseDuration(10*time.Second), lock.WithTableHeartbeatInterval(2*time.Second), lock.WithTableLockTimeout(time.Second, 15))
		if err != nil {
			return nil, err
		}
		dir, options = "migrations/mysql", append(options, goose.WithLocker(locker))
	}
	files, err := fs.Sub(migrations, dir)
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(s.dialect, s.pool, files, options...)
}
