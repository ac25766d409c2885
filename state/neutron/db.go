package neutron

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"
)

// database is Neutron's own database, read as its RPC server would read it.
type database struct {
	hostOnly bool // leaves out the placements, which only an audit needs
	// agentID is whose routers are fetched. Bindings name an OVN VPN agent by
	// an id that no table relates to a host. For an L3 agent it is the host's name.
	agentID string
	l3      bool

	pool *sql.DB
	name string // for errors
}

// openDatabase does not connect yet.
func openDatabase(s Settings) (*database, error) {
	pool, err := s.Database.Open()
	if err != nil {
		return nil, err
	}
	pool.SetMaxIdleConns(1)
	return &database{l3: s.L3, pool: pool, name: s.Database.Label()}, nil
}

func (d *database) Close() error { return d.pool.Close() }

// transact commits what work did, unless it fails.
func (d *database) transact(ctx context.Context, readOnly bool, work func(*sql.Tx) error) error {
	tx, err := d.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: readOnly})
	if err == nil {
		defer func() { _ = tx.Rollback() }()
		if err = work(tx); err == nil {
			err = tx.Commit()
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	return nil
}

// The server's error numbers that get words of ours.
const (
	errnoTableDenied  = 1142
	errnoColumnDenied = 1143
	errnoNoSuchTable  = 1146
)

func errnoOf(err error) uint16 {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return refusal.Number
	}
	return 0
}
