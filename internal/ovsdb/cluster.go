package ovsdb

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// standing is what a server says of one of its databases, in _Server. See
// ovsdb-server(5).
type standing struct {
	UUID      string  `ovsdb:"_uuid"`
	Model     string  `ovsdb:"model"`
	Connected bool    `ovsdb:"connected"`
	Cluster   *string `ovsdb:"cid"`
	Index     *int    `ovsdb:"index"`
}

func (standing) Table() string { return "Database" }

// contact is the part of a standing to monitor. The index moves with every
// transaction in the cloud.
type contact struct {
	UUID      string `ovsdb:"_uuid"`
	Connected bool   `ovsdb:"connected"`
}

func (contact) Table() string { return "Database" }

var (
	errCutOff = errors.New("the server is cut off from its cluster")
	errBehind = errors.New("the server has older data than was read before")
)

// admit fails if the server is unfit, and ends the session when it is cut off
// later. That takes a second connection, as the library's serve one database.
func (c *Client) admit(ctx context.Context, s *session) error {
	member, err := c.open(ctx, s.ended, s.endpoint, Database{"_Server", []Row{contact{}}})
	if err != nil {
		return err
	}
	now, err := member.standingOf(ctx, c.database.Name)
	if err != nil || now.Model == "standalone" {
		member.end()
		return err
	}
	s.member = member
	context.AfterFunc(member.ended, s.end)
	err = member.watch(ctx, &Watch{
		Selections: []Selection{{contact{}, []Condition{Named(c.database.Name)}}},
		Changed: func(_, is Row) {
			if now, _ := is.(contact); !now.Connected {
				s.end()
			}
		},
	}, nil)
	if err == nil {
		now, err = member.standingOf(ctx, c.database.Name) // It may have changed before the watch began.
	}
	if err != nil {
		return err
	}
	return c.seen.check(now)
}

// confirm follows a transaction with a member. It ends the session if the answer
// is not to be trusted, and otherwise notes how recent that was.
func (c *Client) confirm(ctx context.Context, s *session) error {
	now, err := s.member.standingOf(ctx, c.database.Name)
	if err == nil && !now.Connected {
		err = errCutOff
	}
	if err == nil {
		c.seen.note(now)
	} else if ctx.Err() == nil || s.member.ended.Err() != nil {
		s.end()
	}
	return err
}

func (s *session) standingOf(ctx context.Context, database string) (standing, error) {
	var rows []standing
	if err := s.transact(ctx, []Op{Select(&rows, Named(database))}); err != nil {
		return standing{}, err
	}
	if len(rows) == 0 {
		return standing{}, errors.New("the server no longer has the database")
	}
	return rows[0], nil
}

// progress is how far into a cluster's log a client has read. A cluster that is
// made anew has another id, and starts from nothing.
type progress struct {
	mu      sync.Mutex
	cluster string
	index   int
}

func (p *progress) check(server standing) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case !server.Connected:
		return errCutOff
	case server.Cluster != nil && server.Index != nil && *server.Cluster == p.cluster && *server.Index < p.index:
		return fmt.Errorf("%w (log index %d, not %d)", errBehind, *server.Index, p.index)
	}
	return nil
}

func (p *progress) note(server standing) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if server.Cluster != nil && server.Index != nil && (*server.Cluster != p.cluster || *server.Index > p.index) {
		p.cluster, p.index = *server.Cluster, *server.Index
	}
}
