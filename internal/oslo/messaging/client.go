package messaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

var errClosed = errors.New("the connection was closed")

// Client calls and serves methods. All calls share one connection, and each
// server has its own.
type Client struct {
	config Config
	log    *slog.Logger
	life   context.Context
	end    context.CancelCauseFunc
	// running counts what Close waits for. It grows only through start.
	running sync.WaitGroup

	dialling singleflight.Group
	// These belong to whoever is dialling.
	link       *link
	replyQueue string
	current    *caller

	mu       sync.Mutex
	timeouts map[string]time.Duration // by method, once it has timed out
}

// New returns a client, which connects when it first needs to.
func New(c Config, log *slog.Logger) (*Client, error) {
	if len(c.URL.Brokers) == 0 {
		return nil, errors.New("no broker is given")
	}
	if c.Exchange == "" || len(c.Exchange) > maxName {
		return nil, fmt.Errorf("the exchange needs a name of 1 to %d bytes", maxName)
	}
	if c.TLS.Enabled {
		if _, err := c.TLS.config(""); err != nil {
			return nil, err
		}
	}
	c.Timeout = cmp.Or(c.Timeout, time.Minute)
	c.Retry.Interval = cmp.Or(c.Retry.Interval, time.Second)
	client := &Client{config: c, log: log, replyQueue: newReplyQueue(), timeouts: map[string]time.Duration{}}
	client.link = newLink(&client.config, "calls", log)
	client.life, client.end = context.WithCancelCause(context.Background())
	return client, nil
}

// Close fails the calls in flight, ends the servers, and waits for their
// connections to close.
func (c *Client) Close() {
	c.mu.Lock()
	c.end(errClosed)
	c.mu.Unlock()
	c.running.Wait()
}

// start adds one to running, unless the client is closed.
func (c *Client) start() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return false
	}
	c.running.Add(1)
	return true
}

// caller returns the connection for calls, and makes it if there is none.
func (c *Client) caller(ctx context.Context) (*caller, error) {
	select {
	case result := <-c.dialling.DoChan("", func() (any, error) { return c.connect() }):
		return result.Val.(*caller), result.Err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *Client) connect() (*caller, error) {
	if !c.start() {
		return nil, errClosed
	}
	defer c.running.Done()
	if c.current != nil {
		if c.current.life.Err() == nil {
			return c.current, nil
		}
		<-c.current.finished // so that its loss is logged first
	}
	var next *caller
	_, err := c.link.connect(c.life, func(conn *connection) (err error) {
		// Keep the name if possible: a Python server that finds a reply queue
		// missing keeps trying it for a minute. But the broker may still hold
		// the queue for our last connection.
		if next, err = newCaller(conn, c.replyQueue); err != nil {
			c.replyQueue = newReplyQueue()
			next, err = newCaller(conn, c.replyQueue)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c.current = next
	c.running.Go(func() { next.run(c.life, c.link) })
	return next, nil
}
