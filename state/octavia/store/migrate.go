package store

import (
	"context"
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

const versionTable = "plumbline_schema"

// ErrNewerSchema means that a later version of the program has migrated the store.
var ErrNewerSchema = errors.New("its schema is newer than this program")

// migrate does nothing once it has succeeded.
func (s *Store) migrate(ctx context.Context) error {
	if s.migrated.Load() {
		return nil
	}
	return s.inTurn(ctx, func() error {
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
	if err == nil && !s.readOnly {
		_, err = provider.Up(ctx)
	}
	if err != nil {
		return err
	}
	var version int64
	if err := s.pool.QueryRowContext(ctx, "SELECT MAX(version_id) FROM "+versionTable).Scan(&version); err != nil {
		return err
	}
	sources := provider.ListSources()
	if known := sources[len(sources)-1].Version; version > known {
		return fmt.Errorf("%w: it has version %d, and the last one known here is %d", ErrNewerSchema, version, known)
	} else if version < known {
		return fmt.Errorf("its schema has version %d: plumbline serve brings it to %d", version, known)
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
