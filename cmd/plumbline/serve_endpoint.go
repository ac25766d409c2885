package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/plumbline/plumbline/internal/trust"
)

// drainTime is what the requests under way get, when the API is stopped.
const drainTime = 5 * time.Second

// endpoint is where and how the API listens.
type endpoint struct {
	address, certificate, key string
	allowRemote               bool
}

func (e *endpoint) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&e.address, "listen", "127.0.0.1:9876", "the API's `ADDRESS`")
	cmd.Flags().StringVar(&e.certificate, "tls-cert", "", "serve HTTPS with the certificate and its chain in this PEM `FILE`")
	cmd.Flags().StringVar(&e.key, "tls-key", "", "the PEM `FILE` with that certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.Flags().BoolVar(&e.allowRemote, "allow-remote-without-auth", false, "let --auth none listen beyond loopback")
}

func (e *endpoint) open(ctx context.Context, withoutAuth bool) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", e.address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--listen: %w", err)
	case withoutAuth && !address.IP.IsLoopback() && !e.allowRemote:
		return nil, fmt.Errorf("with --auth none, whoever reaches %q is an administrator: listen on loopback, or add --allow-remote-without-auth", e.address)
	case !withoutAuth && e.allowRemote:
		return nil, errors.New("--allow-remote-without-auth goes with --auth none")
	}
	config, err := e.tlsConfig()
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	} else if config != nil {
		listener = tls.NewListener(listener, config)
	}
	return listener, nil
}

// tlsConfig reads the files for each handshake, so that a renewal needs no
// restart. While they do not match, the last pair that did is used.
func (e *endpoint) tlsConfig() (*tls.Config, error) {
	if e.certificate == "" && e.key == "" {
		return nil, nil
	}
	var last atomic.Pointer[tls.Certificate]
	load := func() error {
		pair, err := trust.KeyPair(e.certificate, e.key)
		if err == nil {
			last.Store(&pair)
		}
		return err
	}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		_ = load()
		return last.Load(), nil
	}}, load()
}

func (e *endpoint) url(listener net.Listener) string {
	if e.certificate != "" {
		return "https://" + listener.Addr().String()
	}
	return "http://" + listener.Addr().String()
}

func serveUntilDone(ctx context.Context, server *http.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
