package proxy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/wait"
)

const (
	callTimeout  = 10 * time.Second
	callAttempts = 5
)

// ErrNotRunning means that no proxy listens, and so that no network is served.
var ErrNotRunning = errors.New("the proxy is not running")

// Client steers the proxy that was started in a directory.
type Client struct{ Dir string }

// Report asks how the proxy is doing.
func (c Client) Report(ctx context.Context) (Report, error) {
	r, err := c.call(ctx, order{Verb: verbReport})
	return r.Report, err
}

// Reload has the proxy take [ConfigName] as it now is. No request is lost.
func (c Client) Reload(ctx context.Context) error {
	text, err := os.ReadFile(filepath.Join(c.Dir, ConfigName))
	if err == nil {
		_, err = c.call(ctx, order{Verb: verbConfigure, Config: text})
	}
	return err
}

// Describe returns nil for a network that is not served.
func (c Client) Describe(ctx context.Context, network string) (*Site, error) {
	r, err := c.call(ctx, order{Verb: verbDescribe, Network: network})
	return r.Site, ignoreNotRunning(err)
}

// Serve makes a network's site as wanted. It opens the sockets that have lacks,
// which is nil for a new one. Connections that are open stay so.
func (c Client) Serve(ctx context.Context, network string, have *Site, want Site) error {
	var sockets []int
	defer func() {
		for _, socket := range sockets {
			_ = unix.Close(socket)
		}
	}()
	for _, address := range want.Listeners() {
		if have != nil && slices.Contains(have.Listeners(), address) {
			continue
		}
		socket, err := want.listen(address)
		if err != nil {
			return fmt.Errorf("listen on %s: %w", address, err)
		}
		sockets = append(sockets, socket)
	}
	_, err := c.call(ctx, order{Verb: verbServe, Network: network, Site: &want}, sockets...)
	return err
}

// Drop closes a network's sockets and connections.
func (c Client) Drop(ctx context.Context, network string) error {
	_, err := c.call(ctx, order{Verb: verbDrop, Network: network})
	return ignoreNotRunning(err)
}

// Clear ends a proxy that may still be there, and removes its socket. One that
// does not answer ends when it misses that.
func (c Client) Clear(ctx context.Context) error {
	_, _ = c.call(ctx, order{Verb: verbStop})
	return os.RemoveAll(filepath.Join(c.Dir, socketName))
}

func ignoreNotRunning(err error) error {
	if errors.Is(err, ErrNotRunning) {
		return nil
	}
	return err
}

// call tries again after a broken connection, which a proxy that is ending leaves.
func (c Client) call(ctx context.Context, o order, sockets ...int) (r reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		switch r, err = c.exchange(ctx, o, sockets); {
		case err == nil && r.Error != "":
			return r, errors.New(r.Error)
		case err == nil:
			return r, nil
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ECONNREFUSED):
			return r, ErrNotRunning
		case attempt == callAttempts || !wait.For(ctx, time.Duration(attempt)*50*time.Millisecond):
			return r, fmt.Errorf("the proxy does not answer: %w", err)
		}
	}
}

func (c Client) exchange(ctx context.Context, o order, sockets []int) (r reply, err error) {
	conn, err := new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Net: "unix", Name: filepath.Join(c.Dir, socketName)})
	if err != nil {
		return r, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if err := send(conn, o, sockets...); err != nil {
		return r, err
	}
	unasked, err := receive(conn, &r)
	closeAll(unasked)
	return r, err
}
