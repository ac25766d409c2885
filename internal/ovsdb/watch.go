package ovsdb

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"github.com/ovn-org/libovsdb/cache"
	"github.com/ovn-org/libovsdb/client"
	"github.com/ovn-org/libovsdb/model"
	"github.com/ovn-org/libovsdb/ovsdb"
)

const (
	probeInterval = 15 * time.Second
	minRedial     = 50 * time.Millisecond
	maxRedial     = 500 * time.Millisecond
	// maxNetworkRedial spares a server that a whole cloud is waiting for.
	maxNetworkRedial = 4 * time.Second
)

// Watch asks for hints of change, in all the columns that its rows have. Its
// functions must not block. A table is named once, in Tables or in Selections.
type Watch struct {
	Tables     []Row // zero values
	Selections []Selection
	// Changed gets a row as it was and as it is. One is nil if the row came or
	// went, also to or from a selection. A new connection may report all as come.
	Changed func(was, is Row)
	// Interrupted is called when the connection is lost and when it is back,
	// since what changes in between is not reported.
	Interrupted func()
}

// Selection is a part of a table. The server sends nothing of the rest.
type Selection struct {
	Table Row         // a zero value
	AnyOf []Condition // unlike in an operation, one that holds is enough
}

// Follow adds to the client's watch, if it has one, rows that it does not cover
// yet. What changes in them after a later read is reported. It fails only if the
// context ends first, and has then added nothing.
func (c *Client) Follow(ctx context.Context, selections ...Selection) error {
	if c.watch == nil {
		return nil
	}
	if err := c.turn.take(ctx); err != nil {
		return err
	}
	defer c.turn.leave()
	c.followed = append(c.followed, selections...)
	ctx, cancel := c.bounded(ctx, callTimeout)
	defer cancel()
	if s := c.session; s != nil && s.ended.Err() == nil && s.monitor(ctx, selections) != nil {
		s.end() // The next one has them from its start, or says why not.
	}
	return nil
}

func (s *session) watch(ctx context.Context, w *Watch, followed []Selection) error {
	selections := slices.Concat(w.Selections, followed)
	for _, table := range w.Tables {
		selections = append(selections, Selection{Table: table})
	}
	if err := s.monitor(ctx, selections); err != nil {
		return err
	}
	rows := s.library.Cache()
	if rows == nil {
		return client.ErrNotConnected
	}
	rows.AddEventHandler(&cache.EventHandlerFuncs{
		AddFunc:    func(_ string, is model.Model) { w.Changed(nil, rowOf(is)) },
		UpdateFunc: func(_ string, was, is model.Model) { w.Changed(rowOf(was), rowOf(is)) },
		DeleteFunc: func(_ string, was model.Model) { w.Changed(rowOf(was), nil) },
	})
	return nil
}

func (s *session) monitor(ctx context.Context, selections []Selection) error {
	tables := map[string]client.TableMonitor{}
	for _, selection := range selections {
		e, err := newEncoder(s.mapper, selection.Table)
		if err != nil {
			return err
		}
		anyOf := append(tables[e.table].Conditions, e.conditions(selection.AnyOf)...) //nolint:gocritic // stored below
		if e.err != nil {
			return e.err
		}
		tables[e.table] = client.TableMonitor{Table: e.table, Fields: columnsOf(selection.Table), Conditions: anyOf}
	}
	// Under monitor_cond_since the library would drop errors of its cache.
	monitor := &client.Monitor{Method: ovsdb.ConditionalMonitorRPC, Tables: slices.Collect(maps.Values(tables))}
	if _, err := s.library.Monitor(ctx, monitor); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func rowOf(pointer model.Model) Row { return reflect.ValueOf(pointer).Elem().Interface().(Row) }

// keepWatching holds a connection until the client is closed.
func (c *Client) keepWatching() {
	longest := maxNetworkRedial
	if local(c.endpoints[0]) {
		longest = maxRedial
	}
	for delay, interrupted := minRedial, false; ; delay, interrupted = min(2*delay, longest), true {
		ctx, cancel := c.bounded(context.Background(), callTimeout)
		s, err := c.connected(ctx)
		cancel()
		if err == nil {
			if interrupted {
				c.watch.Interrupted()
			}
			s.probeUntilEnd()
			if c.closed.Err() != nil {
				return
			}
			c.watch.Interrupted()
			delay = minRedial
		}
		select {
		case <-c.closed.Done():
			return
		case <-time.After(delay/2 + rand.N(delay/2)):
		}
	}
}

// probeUntilEnd finds a silent server with an empty transaction. The library's
// echo races with a late reply.
func (s *session) probeUntilEnd() {
	for {
		select {
		case <-s.ended.Done():
			return
		case <-time.After(probeInterval):
		}
		ctx, cancel := context.WithTimeoutCause(s.ended, callTimeout, errSilent)
		_, _ = s.call(ctx, nil) // A failure ends the session.
		cancel()
	}
}
