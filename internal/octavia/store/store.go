// Package store keeps what the load balancer API has been told, in SQLite or in
// MariaDB. Of tenants' secrets it holds only references.
//
// A load balancer's tree is one JSON document. Every write first advances the
// one row of the table clock, so writers take turns, on any number of controllers.
package store

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"

	"github.com/plumbline/plumbline/internal/octavia/tenant"
	"github.com/plumbline/plumbline/internal/oslo/db"
	"github.com/plumbline/plumbline/internal/wait"
)

// ErrNotFound is for an object that the store does not have.
var ErrNotFound = errors.New("not found")

// ErrUnavailable marks every failure of the database. A write may or may not have been made.
const ErrUnavailable = tenant.ErrUnavailable

const (
	patience    = 20 * time.Second // for one transaction
	connections = 8
	// readers leave one connection to the writer and one to the lease.
	readers = connections - 2
	// A Galera cluster settles a race between its members by failing one as a deadlock.
	errnoDeadlock = 1213
)

// Options says where the store is.
type Options struct {
	// Path is that of SQLite's file, which is made if need be. It is used unless Server is set.
	Path   string
	Server db.Database
	// Existing means that the store is neither made nor migrated.
	Existing bool
}

// Store is safe for concurrent use.
type Store struct {
	pool     *sql.DB
	dialect  goose.Dialect
	name     string
	existing bool
	present  func() error

	turn     chan struct{} // held by this process's one writer
	reading  chan struct{} // has a place for each of its readers
	migrated atomic.Bool
	version  int64 // of the schema that the program knows, once it has migrated
	written  chan struct{}
}

// Open brings the schema up to date, and refuses one that is newer than the
// program. Where a server cannot be reached, that is left to the first use.
func Open(ctx context.Context, o Options) (s *Store, err error) {
	s = &Store{existing: o.Existing, present: func() error { return nil }}
	s.turn, s.reading, s.written = make(chan struct{}, 1), make(chan struct{}, readers), make(chan struct{}, 1)
	if o.Server != (db.Database{}) {
		s.dialect, s.name = goose.DialectMySQL, o.Server.Label()
		s.pool, err = o.Server.Open(adjustSession)
	} else {
		s.dialect, s.name = goose.DialectSQLite3, "store "+o.Path
		s.pool, s.present, err = openFile(o.Path, o.Existing)
	}
	if err != nil {
		return nil, err
	}
	s.pool.SetMaxOpenConns(connections)
	s.pool.SetMaxIdleConns(connections)
	if !s.Embedded() && !o.Existing && s.unreachable(ctx) {
		return s, nil
	} else if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func adjustSession(c *mysql.Config) {
	c.ParseTime = true // for the lock on migrations
	if c.Params == nil {
		c.Params = map[string]string{}
	}
	// A controller whose machine dies in mid-write closes no connection, and would keep the lock for hours.
	c.Params["idle_write_transaction_timeout"] = "3"
}

// unreachable is false for a server that refuses us, which waiting would not mend.
func (s *Store) unreachable(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_, silent := errors.AsType[net.Error](s.pool.PingContext(ctx))
	return silent
}

// Close waits for the transactions under way.
func (s *Store) Close() error { return s.pool.Close() }

func (s *Store) String() string { return s.name }

// Embedded reports whether the store is a file on this host.
func (s *Store) Embedded() bool { return s.dialect == goose.DialectSQLite3 }

// Written is ready after this process has stored something for the leader to act on. It is for one receiver.
func (s *Store) Written() <-chan struct{} { return s.written }

// Ping fails unless the store can be read.
func (s *Store) Ping(ctx context.Context) error {
	return s.View(ctx, func(tx *Tx) error {
		_, err := tx.Clock()
		return err
	})
}

// View gives read one state of the store, and returns its error as it is.
func (s *Store) View(ctx context.Context, read func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := s.migrate(ctx); err != nil {
		return err
	}
	return s.inTurn(ctx, s.reading, func() error { return s.transact(ctx, true, read) })
}

// Update commits what write has done, while no other writer can, and returns
// once that would outlast a crash. If write fails, nothing is changed and its
// error is returned as it is. It may be called again, and must not wait for the network.
func (s *Store) Update(ctx context.Context, write func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := s.migrate(ctx); err != nil {
		return err
	}
	return s.inTurn(ctx, s.turn, func() error { return s.commit(ctx, write) })
}

func (s *Store) commit(ctx context.Context, write func(*Tx) error) error {
	for {
		err := s.transact(ctx, false, write)
		if refusal, ok := errors.AsType[*mysql.MySQLError](err); !ok || refusal.Number != errnoDeadlock {
			return err
		}
	}
}

// inTurn queues this process's transactions in order, which the pool and the databases' own locks would not.
func (s *Store) inTurn(ctx context.Context, places chan struct{}, work func() error) error {
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
		return work()
	case <-ctx.Done():
		return s.failure(ctx.Err())
	}
}

func (s *Store) transact(ctx context.Context, readOnly bool, work func(*Tx) error) error {
	if err := s.present(); err != nil {
		return s.failure(err)
	}
	inner, err := s.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: readOnly})
	if err != nil {
		return s.failure(err)
	}
	defer func() { _ = inner.Rollback() }()
	tx := &Tx{ctx: ctx, inner: inner, store: s}
	if !readOnly { // MariaDB takes its snapshot at the first plain read, and so with the lock held.
		err = tx.exec("UPDATE clock SET ticks = ticks + 1")
	}
	if !readOnly && err == nil {
		err = s.failure(s.checkVersion(inner.QueryRowContext(ctx, selectVersion)))
	}
	if !readOnly && err == nil {
		err = tx.checkTerm()
	}
	if err == nil {
		err = work(tx)
	}
	if err == nil {
		err = s.failure(inner.Commit())
	}
	if err == nil && tx.news {
		wait.Nudge(s.written)
	}
	return err
}

func (s *Store) failure(err error) error {
	if err == nil {
		return nil
	}
	return ErrUnavailable.Errorf("%s: %w", s.name, err)
}
