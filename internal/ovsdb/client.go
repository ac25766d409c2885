// Package ovsdb is the one wrapper of libovsdb.
//
// It keeps clear of the library's traps. Reads are selects, never the cache,
// which goes stale without an error. The library's reconnection and inactivity
// check can panic, so a connection that fails is thrown away whole. A monitor
// names its columns, and serves only for hints. Every call has a deadline,
// every result is checked, and nothing is logged.
//
// Of a cluster it uses any member, leader or not, that is in touch with the rest
// and has all that this client has read. A relay is trusted as long as it says
// that it has its source, which it does for 30 seconds after the loss.
package ovsdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/ovn-org/libovsdb/client"
)

// callTimeout bounds a call, with the connecting that it may need.
const callTimeout = 5 * time.Second

// Row is a struct whose fields, tagged `ovsdb:"COLUMN"`, are the columns that we
// use of a table. It must have "_uuid", and nothing that a server may lack.
// One that is watched must also have every column of its table's indexes.
type Row interface{ Table() string }

// Database names a database and the tables that we use.
type Database struct {
	Name   string
	Tables []Row // zero values
}

// Client is a connection that is made when it is needed, and again after it
// was lost. It is safe for concurrent use.
type Client struct {
	remote    Remote
	endpoints []string
	database  Database
	watch     *Watch
	seen      progress

	closed  context.Context
	close   context.CancelFunc
	running sync.WaitGroup

	turn     turn // guards what follows
	session  *session
	followed []Selection
}

// New returns a client. With a watch, and only then, it connects at once and
// stays connected.
func New(remote Remote, database Database, watch *Watch) (*Client, error) {
	endpoints, err := remote.endpoints()
	if err != nil {
		return nil, err
	}
	remote.Timeout = cmp.Or(remote.Timeout, callTimeout)
	// Each client has its own order, which spreads a cloud's hosts over the members.
	rand.Shuffle(len(endpoints), func(i, j int) { endpoints[i], endpoints[j] = endpoints[j], endpoints[i] })
	c := &Client{remote: remote, endpoints: endpoints, database: database, watch: watch, turn: make(turn, 1)}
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
	c.turn.leave()
	c.running.Wait()
}

// Transact performs all of the operations or none. If the server cannot be
// reached or stops answering, whether it has performed them is unknown; those
// that only read are then tried once on another endpoint. A lone unix socket
// that does not exist matches [io/fs.ErrNotExist].
func (c *Client) Transact(ctx context.Context, ops ...Op) error {
	lost, err := c.attempt(ctx, ops)
	unsent := errors.Is(err, client.ErrNotConnected) // It was lost while idle.
	if unsent || lost && len(c.endpoints) > 1 && !writes(ops) {
		_, err = c.attempt(ctx, ops)
	}
	if err != nil {
		return fmt.Errorf("%s database at %s: %w", c.database.Name, c.remote.Endpoints, err)
	}
	return nil
}

func writes(ops []Op) bool { return slices.ContainsFunc(ops, func(op Op) bool { return op.writes }) }

var (
	errSilent = errors.New("the server does not answer")
	errLost   = errors.New("the connection was lost")
	errClosed = errors.New("the client is closed")
)

// attempt also says whether it failed with the loss of its session.
func (c *Client) attempt(ctx context.Context, ops []Op) (lost bool, err error) {
	timeout := c.remote.Timeout
	for _, op := range ops {
		timeout += op.patience
	}
	ctx, cancel := c.bounded(ctx, timeout)
	defer cancel()
	s, err := c.connected(ctx)
	if err != nil {
		return false, err
	}
	err = s.transact(ctx, ops)
	if s.member != nil && (err == nil || errors.Is(err, ErrUnmet)) {
		// A write that was committed stands, whatever has become of the member.
		committed := err == nil && writes(ops)
		if unfit := c.confirm(ctx, s); unfit != nil && !committed {
			err = unfit
		}
	}
	return err != nil && s.ended.Err() != nil, err
}

// bounded ends a context at the timeout, or when the client is closed.
func (c *Client) bounded(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errSilent)
	stop := context.AfterFunc(c.closed, cancel)
	return ctx, func() { stop(); cancel() }
}

func (c *Client) connected(ctx context.Context) (*session, error) {
	if err := c.turn.take(ctx); err != nil {
		return nil, err
	}
	defer c.turn.leave()
	if c.closed.Err() != nil {
		return nil, errClosed
	}
	if c.session != nil && c.session.ended.Err() == nil {
		return c.session, nil
	}
	s, err := c.dialAny(ctx)
	if err != nil {
		return nil, err
	}
	c.session = s
	if c.watch != nil {
		if err := s.watch(ctx, c.watch, c.followed); err != nil {
			s.end()
			return nil, err
		}
	}
	return s, nil
}

// turn is a lock that a caller can stop waiting for.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t turn) leave() { <-t }
