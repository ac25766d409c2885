package ovsdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// headStart is how long an endpoint is tried before the next joins in, so that
// a silent one costs little and a slow one is not given up on.
const headStart = 500 * time.Millisecond

// dialAny returns a session with the first server that proves fit.
func (c *Client) dialAny(ctx context.Context) (*session, error) {
	if len(c.endpoints) == 1 {
		return c.dial(ctx, c.endpoints[0])
	}
	order := c.endpoints
	if c.session != nil { // The one that has failed us comes last.
		next := slices.Index(order, c.session.endpoint) + 1
		order = slices.Concat(order[next:], order[:next])
	}
	type outcome struct {
		session *session
		err     error
	}
	outcomes := make(chan outcome)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var winner *session
	var failures []string
	for running := 0; running > 0 || len(order) > 0; {
		var overdue <-chan time.Time
		if len(order) > 0 {
			go func(endpoint string) {
				s, err := c.dial(ctx, endpoint)
				if err != nil {
					err = fmt.Errorf("%s: %w", endpoint, err)
				}
				outcomes <- outcome{s, err}
			}(order[0])
			order, overdue = order[1:], time.After(min(headStart, c.remote.Timeout/2/time.Duration(len(c.endpoints))))
			running++
		}
		select {
		case <-overdue:
		case o := <-outcomes:
			running--
			switch {
			case o.err != nil:
				failures = append(failures, o.err.Error())
			case winner == nil:
				winner, order = o.session, nil
				cancel()
			default:
				o.session.end()
			}
		}
	}
	if winner != nil {
		return winner, nil
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errSilent) {
		return nil, cause
	}
	slices.Sort(failures) // One outage reads the same each time.
	return nil, errors.New(strings.Join(failures, "; "))
}

func (c *Client) dial(ctx context.Context, endpoint string) (*session, error) {
	s, err := c.open(ctx, c.closed, endpoint, c.database)
	if err != nil {
		return nil, err
	}
	if err := c.admit(ctx, s); err != nil {
		s.end()
		return nil, err
	}
	return s, nil
}
