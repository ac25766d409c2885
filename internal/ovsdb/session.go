package ovsdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/ovn-org/libovsdb/client"
	"github.com/ovn-org/libovsdb/mapper"
	"github.com/ovn-org/libovsdb/model"
	"github.com/ovn-org/libovsdb/ovsdb"
)

// session is one connection, with a library client that is never reused.
type session struct {
	endpoint string
	library  client.Client
	mapper   mapper.Mapper
	member   *session // to the same server's _Server database, unless it stands alone
	ended    context.Context
	end      context.CancelFunc
}

// open connects to one database of one server. The session lasts no longer than life.
func (c *Client) open(ctx, life context.Context, endpoint string, database Database) (*session, error) {
	tables := map[string]model.Model{}
	for _, row := range database.Tables {
		tables[row.Table()] = reflect.New(reflect.TypeOf(row)).Interface()
	}
	models, err := model.NewClientDBModel(database.Name, tables)
	if err != nil {
		return nil, err
	}
	silent := logr.Discard()
	options := []client.Option{client.WithEndpoint(endpoint), client.WithLogger(&silent)}
	if encrypted(endpoint) {
		config, err := c.remote.TLS.load()
		if err != nil {
			return nil, errors.New(err.Error()) // A missing file must not pass for a missing socket.
		}
		options = append(options, client.WithTLSConfig(config))
	}
	library, err := client.NewOVSDBClient(models, options...)
	if err != nil {
		return nil, err
	}
	s := &session{endpoint: endpoint, library: library}
	s.ended, s.end = context.WithCancel(life)
	connecting := make(chan struct{})
	defer close(connecting)
	// The library tells of a disconnection only to one who is already waiting.
	c.running.Go(func() { s.closeAtEnd(connecting) })

	if err := library.Connect(ctx); err != nil {
		s.end()
		return nil, cmp.Or(context.Cause(ctx), c.explain(endpoint, err))
	}
	s.mapper = mapper.NewMapper(library.Schema())
	return s, nil
}

// explain words a failure to connect, without the endpoint.
func (c *Client) explain(endpoint string, err error) error {
	if dial, failed := errors.AsType[*net.OpError](err); failed && dial.Op == "dial" {
		return fmt.Errorf("cannot connect: %w", dial.Err)
	}
	err = cmp.Or(errors.Unwrap(err), err)
	// Under TLS 1.3 a refusal comes after the handshake, and so fails the first call.
	if encrypted(endpoint) && (errors.Is(err, client.ErrNotConnected) || strings.HasPrefix(err.Error(), "listdbs failure")) {
		return fmt.Errorf("the server hung up, as it does if it does not trust the certificate %s", c.remote.TLS.Certificate)
	}
	return err
}

func (s *session) closeAtEnd(connecting <-chan struct{}) {
	select {
	case <-s.library.DisconnectNotify():
		s.end()
	case <-s.ended.Done():
	}
	<-connecting
	s.library.Close()
	// The library drops its endpoint once its goroutines have ended.
	for s.library.CurrentEndpoint() != "" {
		select {
		case <-s.library.DisconnectNotify():
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *session) transact(ctx context.Context, ops []Op) error {
	operations := make([]ovsdb.Operation, len(ops))
	for i, op := range ops {
		var err error
		if operations[i], err = op.encode(s.mapper); err != nil {
			return err
		}
	}
	results, err := s.call(ctx, operations)
	if err != nil {
		return err
	}
	for i, result := range results {
		// The library's own check words its errors with whole operations.
		if i < len(ops) && operations[i].Op == ovsdb.OperationWait && result.Error == "timed out" {
			return fmt.Errorf("%w in table %s", ErrUnmet, operations[i].Table)
		} else if result.Error != "" {
			return fmt.Errorf("%s: %s", result.Error, result.Details)
		}
	}
	if len(results) != len(ops) {
		return fmt.Errorf("%d results came for %d operations", len(results), len(ops))
	}
	for i, op := range ops {
		if op.decode != nil {
			if err := op.decode(s.mapper, results[i].Rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// call ends the session at any failure but the caller's giving up. It returns
// when the session ends, as the library cannot close during a call.
func (s *session) call(ctx context.Context, operations []ovsdb.Operation) ([]ovsdb.OperationResult, error) {
	// A logger in the context would override the silent one.
	during, cancel := context.WithCancel(logr.NewContext(ctx, logr.Discard()))
	defer cancel()
	defer context.AfterFunc(s.ended, cancel)()
	results, err := s.library.Transact(during, operations...)
	switch cause := context.Cause(ctx); {
	case err == nil:
		return results, nil
	case cause != nil && !errors.Is(cause, errSilent):
		return nil, cause
	case errors.Is(err, context.Canceled): // by the session's end, which is not the caller's doing
		return nil, errLost
	default:
		s.end()
		return nil, cmp.Or(cause, fmt.Errorf("%w: %w", errLost, err))
	}
}
