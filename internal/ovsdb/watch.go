package ovsdb

import (
	"context"
	"reflect"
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
)

// Watch asks for hints of change. Its functions must not block.
type Watch struct {
	Tables []Row // zero values; all of their columns are monitored
	// Changed gets a row as it was and as it is. One is nil if the row came or went.
	Changed func(was, is Row)
	// Interrupted is called when the connection is lost and when it is back,
	// since what changes in between is not reported.
	Interrupted func()
}

func (w *Watch) start(ctx context.Context, library client.Client) error {
	// Under monitor_cond_since the library would drop errors of its cache.
	monitor := &client.Monitor{Method: ovsdb.ConditionalMonitorRPC}
	for _, row := range w.Tables {
		monitor.Tables = append(monitor.Tables, client.TableMonitor{Table: row.Table(), Fields: columnsOf(row)})
	}
	if _, err := library.Monitor(ctx, monitor); err != nil {
		return err
	}
	rows := library.Cache()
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

func rowOf(pointer model.Model) Row { return reflect.ValueOf(pointer).Elem().Interface().(Row) }

// keepWatching holds a connection until the client is closed.
func (c *Client) keepWatching() {
	for delay, interrupted := minRedial, false; ; delay, interrupted = min(2*delay, maxRedial), true {
		ctx, cancel := context.WithTimeoutCause(c.closed, callTimeout, errSilent)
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
		case <-time.After(delay):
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
