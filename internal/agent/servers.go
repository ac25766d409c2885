package agent

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
)

// servers is the daemon's HTTP servers, each with its socket already open.
type servers map[net.Listener]*http.Server

func (s servers) add(network, address string, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), network, address)
	if err == nil {
		s[listener] = &http.Server{Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 3 * time.Minute, IdleTimeout: 5 * time.Minute}
	}
	return err
}

func (d *daemon) listen() (servers, error) {
	s := servers{}
	// The lock is ours, so any socket there is a dead daemon's. Only root can
	// enter its directory.
	path := controlPath(d.instance, d.services)
	err := os.RemoveAll(path)
	if err == nil {
		err = s.add("unix", path, d.controlHandler())
	}
	if err == nil {
		err = os.Chmod(path, 0o600)
	}
	if err == nil {
		err = s.addMonitoring(d.options, d.metrics.collectors(), d.loop.Stuck, d.ready)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s servers) serve(ctx context.Context) error {
	all, ctx := errgroup.WithContext(ctx)
	for listener, server := range s {
		all.Go(func() error {
			defer context.AfterFunc(ctx, func() { _ = server.Close() })()
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	return all.Wait()
}

func (s servers) close() {
	for listener := range s {
		_ = listener.Close()
	}
}
