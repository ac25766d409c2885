package db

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
	dialTimeout = 10 * time.Second
	ioTimeout   = time.Minute
	// connectionLifetime is shorter than a proxy's patience with an idle connection.
	connectionLifetime = 3 * time.Minute
)

// Label names the database in messages.
func (d Database) Label() string { return fmt.Sprintf("database %s at %s", d.Name, d.Address) }

// Open does not connect yet.
func (d Database) Open(adjustments ...func(*mysql.Config)) (*sql.DB, error) {
	switch {
	case d.Unusable != nil:
		return nil, d.Unusable
	case d.Address == "":
		return nil, errors.New("[database] connection is not set")
	}
	c := mysql.NewConfig()
	c.Net, c.Addr, c.DBName, c.User, c.Passwd = d.Network, d.Address, d.Name, d.User, d.Password.Reveal()
	c.Timeout = cmp.Or(d.dialTimeout, dialTimeout)
	c.ReadTimeout, c.WriteTimeout = cmp.Or(d.readTimeout, ioTimeout), cmp.Or(d.writeTimeout, ioTimeout)
	c.InterpolateParams = true // one round trip for a statement
	c.Logger = &mysql.NopLogger{}
	if d.syncWait != "" {
		c.Params = map[string]string{"wsrep_sync_wait": d.syncWait}
	}
	for _, adjust := range adjustments {
		adjust(c)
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
	pool.SetConnMaxLifetime(connectionLifetime)
	return pool, nil
}

// CheckTLSFiles opens the files as each connection does.
func (d Database) CheckTLSFiles() error {
	_, err := d.tls.load(d.Address)
	return err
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
		pair, err := trust.KeyPair(t.files.Certificate, t.files.Key)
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
