package neutron

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/plumbline/plumbline/internal/trust"
)

const (
	dbDialTimeout = 10 * time.Second
	dbIOTimeout   = time.Minute
	// dbConnectionLifetime is shorter than a proxy's patience with an idle connection.
	dbConnectionLifetime = 3 * time.Minute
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
	d := s.Database
	switch {
	case d.Unusable != nil:
		return nil, d.Unusable
	case d.Address == "":
		return nil, fmt.Errorf("%s is not set", optConnection.Key)
	}
	c := mysql.NewConfig()
	c.Net, c.Addr, c.DBName, c.User, c.Passwd = d.Network, d.Address, d.Name, d.User, d.Password.Reveal()
	c.Timeout = cmp.Or(d.dialTimeout, dbDialTimeout)
	c.ReadTimeout, c.WriteTimeout = cmp.Or(d.readTimeout, dbIOTimeout), cmp.Or(d.writeTimeout, dbIOTimeout)
	c.InterpolateParams = true // one round trip for a statement
	c.Logger = &mysql.NopLogger{}
	if d.syncWait != "" {
		c.Params = map[string]string{"wsrep_sync_wait": d.syncWait}
	}
	// The files are read for each connection, so that a renewal needs no restart.
	err := c.Apply(mysql.BeforeConnect(func(_ context.Context, c *mysql.Config) (err error) {
		c.TLS, err = d.tls.load(d.Address)
		return err
	}))
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(c)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	pool.SetMaxIdleConns(1)
	pool.SetConnMaxLifetime(dbConnectionLifetime)
	return &database{l3: s.L3, pool: pool, name: fmt.Sprintf("database %s at %s", d.Name, d.Address)}, nil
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

// load returns nil for a connection in clear.
func (t databaseTLS) load(address string) (*tls.Config, error) {
	if !t.enabled {
		return nil, nil
	}
	c := &tls.Config{ServerName: "localhost", InsecureSkipVerify: !t.verifyName}
	if host, _, err := net.SplitHostPort(address); err == nil {
		c.ServerName = host
	}
	var err error
	if c.RootCAs, err = trust.Authorities(t.files.CA); err != nil {
		return nil, fmt.Errorf("ssl_ca: %w", err)
	}
	if t.files.Certificate != "" {
		pair, err := tls.LoadX509KeyPair(t.files.Certificate, cmp.Or(t.files.Key, t.files.Certificate))
		if err != nil {
			return nil, fmt.Errorf("ssl_cert and ssl_key: %w", err)
		}
		c.Certificates = []tls.Certificate{pair}
	}
	if t.verifyChain && !t.verifyName {
		c.VerifyConnection = func(server tls.ConnectionState) error { return trust.Signed(server, c.RootCAs) }
	}
	return c, nil
}
