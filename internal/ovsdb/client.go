// Package ovsdb is the one wrapper of libovsdb.
//
// It keeps clear of the library's traps. Reads are selects, never the cache,
// which goes stale without an error. The library's reconnection and inactivity
// check can panic, so a connection that fails is thrown away whole. A monitor
// names its columns, there is one per connection, and it serves only for hints.
// Every call has a deadline, every result is checked, and nothing is logged.
package ovsdb

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/ovn-org/libovsdb/client"
)

// callTimeout bounds a call, with the connecting that it may need.
const callTimeout = 5 * time.Second

// Row is a struct whose fields, tagged `ovsdb:"COLUMN"`, are the columns that we
// use of a table. It must have "_uuid", and nothing that a server may lack.
type Row interface{ Table() string }

// Database names a database and the tables that we use.
type Database struct {
	Name   string
	Tables []Row // zero values
}

// Client is a connection that is made when it is needed, and again after it
// was lost. It is safe for concurrent use.
type Client struct {
	endpoint string
	database Database
	watch    *Watch

	closed  context.Context
	close   context.CancelFunc
	running sync.WaitGroup

	turn    chan struct{} // a lock on session that a caller can stop waiting for
	session *session
}

// wellFormed excludes what the library would complete with a default of its
// own, or would decode as a URL.
var wellFormed = regexp.MustCompile(`^(unix:/[^/?#%][^?#%]*|tcp:[^/?#]+:\d+)$`)

// New returns a client. With a watch, and only then, it connects at once and
// stays connected.
func New(remote Remote, database Database, watch *Watch) (*Client, error) {
	endpoint := remote.Endpoints
	if !wellFormed.MatchString(endpoint) {
		return nil, fmt.Errorf("the endpoint %q is neither unix:/PATH nor tcp:HOST:PORT", endpoint)
	}
	c := &Client{endpoint: endpoint, database: database, watch: watch, turn: make(chan struct{}, 1)}
	c.closed, c.close = context.WithCancel(context.Background())
	if watch != nil {
		c.running.Go(c.keepWatching)
	}
	return c, nil
}

// Close fails the calls in progress, and returns when the connection is gone.
func (c *Client) Close() {
	c.close()
	c.turn <- struct{}{} // Whoever connects after this sees that we are closed.
	<-c.turn
	c.running.Wait()
}

// Transact performs all of the operations or none. If the server cannot be
// reached or stops answering, whether it has performed them is unknown. A unix
// socket that does not exist matches [io/fs.ErrNotExist].
func (c *Client) Transact(ctx context.Context, ops ...Op) error {
	timeout := callTimeout
	for _, op := range ops {
		timeout += op.patience
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errSilent)
	defer cancel()
	defer context.AfterFunc(c.closed, cancel)()

	err := c.transact(ctx, ops)
	if errors.Is(err, client.ErrNotConnected) { // It was lost while idle.
		err = c.transact(ctx, ops)
	}
	if err != nil {
		return fmt.Errorf("%s database at %s: %w", c.database.Name, c.endpoint, err)
	}
	return nil
}

var (
	errSilent = errors.New("the server does not answer")
	errClosed = errors.New("the client is closed")
)

func (c *Client) transact(ctx context.Context, ops []Op) error {
	s, err := c.connected(ctx)
	if err != nil {
		return err
	}
	return s.transact(ctx, ops)
}

func (c *Client) connected(ctx context.Context) (*session, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if c.closed.Err() != nil {
		return nil, errClosed
	}
	if c.session == nil || c.session.ended.Err() != nil {
		s, err := c.dial(ctx)
		if err != nil {
			return nil, err
		}
		c.session = s
	}
	return c.session, nil
}
