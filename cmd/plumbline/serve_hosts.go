package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/octavia/authority"
	"github.com/plumbline/plumbline/internal/octavia/health"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/octavia"
)

// hostsEndpoint is where a controller answers hosts, and how its own agent calls another.
type hostsEndpoint struct {
	address  string // empty if it answers none
	listener net.Listener
	beats    *health.Socket

	settings authority.Settings
	// unusable is the fault of those settings, which only matters once the CA is needed.
	unusable error
	ca       *authority.Authority
}

func (e *hostsEndpoint) addFlags(cmd *cobra.Command) {
	cmd.Flags().Var(checkedFlag{&e.address, "IP:PORT", func(text string) error {
		if address, err := netip.ParseAddrPort(text); err != nil || address.Addr().IsUnspecified() || address.Port() == 0 {
			return errors.New("expected an address at which other machines reach this one, such as 192.0.2.10:9443")
		}
		return nil
	}}, "listen-hosts", "answer other hosts and controllers on this TCP port, and take heartbeats on the same in UDP")
}

// open comes before the store's, so that a fault here has changed nothing.
func (e *hostsEndpoint) open(ctx context.Context, configs []config.Path, beats health.Settings) (err error) {
	if e.settings, e.unusable = authority.ReadSettings(configs); e.address == "" {
		return nil
	} else if e.unusable != nil {
		fmt.Fprintln(os.Stderr, e.unusable)
		return exitTrouble
	}
	if e.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", e.address); err != nil {
		return fmt.Errorf("--listen-hosts: %w", err)
	}
	e.beats, err = health.Listen(e.address, beats)
	return err
}

func (e *hostsEndpoint) serve(ctx context.Context, c *octavia.Controller, o octavia.Options) error {
	if e.address == "" {
		return nil
	}
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return hostapi.Serve(ctx, e.listener, e.ca, c, o.Log) })
	parts.Go(func() error { return e.beats.Serve(ctx, c.Heartbeat) })
	parts.Go(func() error {
		for {
			if err := e.ca.Open(ctx); err == nil {
				o.Log.Info("answering hosts", "address", e.address)
				return nil
			} else if !errors.Is(err, store.ErrUnavailable) { // The controller reports that one.
				return err
			} else if !wait.For(ctx, time.Second) {
				return nil
			}
		}
	})
	return parts.Wait()
}

// dialAs lets the controller's own host call a leader.
func (e *hostsEndpoint) dialAs(name string) func(context.Context, string) (*hostapi.Client, error) {
	return func(ctx context.Context, address string) (*hostapi.Client, error) {
		if e.unusable != nil {
			return nil, e.unusable
		}
		return e.ca.OwnClient(ctx, name, address)
	}
}
