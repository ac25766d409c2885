package ovsdb

import "sync"

// Clients keeps a client of one database for each remote that it is asked for.
// It is safe for concurrent use once its fields are set.
type Clients struct {
	Database Database
	Watch    *Watch // may be nil

	mu     sync.Mutex
	open   map[Remote]*Client
	closed bool
}

// At returns the client of a remote.
func (c *Clients) At(remote Remote) (*Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	} else if client := c.open[remote]; client != nil {
		return client, nil
	}
	client, err := New(remote, c.Database, c.Watch)
	if err != nil {
		return nil, err
	} else if c.open == nil {
		c.open = map[Remote]*Client{}
	}
	c.open[remote] = client
	return client, nil
}

// Close ends every connection. Later calls fail.
func (c *Clients) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, client := range c.open {
		client.Close()
	}
}
