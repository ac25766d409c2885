package host

import (
	"context"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/octavia/authority"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
)

// office is a real CA and server on loopback, which can lose its replies. It
// tells each host its name, as the version of an assignment.
type office struct {
	*testing.T
	*authority.Authority
	store              *store.Store
	address, tokenFile string
	losing, due        atomic.Bool
	lost               atomic.Int32
	shown              atomic.Pointer[x509.Certificate]
}

func (o *office) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *office) listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	o.must(err)
	o.Cleanup(func() { _ = listener.Close() })
	return listener
}

func newOffice(t *testing.T) *office {
	lab.Need(t)
	t.Parallel()
	o := &office{T: t, tokenFile: filepath.Join(t.TempDir(), "token")}
	settings, err := authority.ReadSettings(nil)
	o.must(err)
	o.store, err = store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store.db")})
	o.must(err)
	t.Cleanup(func() { _ = o.store.Close() })
	o.Authority = authority.New(o.store, settings)
	o.must(o.Open(t.Context()))
	listener := o.listen()
	o.address = listener.Addr().String()
	go func() { _ = hostapi.Serve(t.Context(), listener, o, o, slog.New(slog.DiscardHandler)) }()
	o.must(os.RemoveAll("/var/lib/plumbline/" + t.Name()))
	return o
}

func (*office) Sync(_ context.Context, host string, _ hostapi.Report) (*hostapi.Assignment, error) {
	return &hostapi.Assignment{Version: host}, nil
}

func (o *office) reply(certificate []byte, err error) ([]byte, error) {
	if err == nil && o.losing.Load() {
		o.lost.Add(1)
		return nil, errors.New("the reply is lost")
	}
	return certificate, err
}

func (o *office) Join(ctx context.Context, token hostapi.Token, key crypto.PublicKey) ([]byte, error) {
	return o.reply(o.Authority.Join(ctx, token, key))
}

func (o *office) Renew(ctx context.Context, old *x509.Certificate, key crypto.PublicKey) ([]byte, error) {
	return o.reply(o.Authority.Renew(ctx, old, key))
}

func (o *office) Admit(ctx context.Context, certificate *x509.Certificate) (string, bool, error) {
	o.shown.Store(certificate)
	host, _, err := o.Authority.Admit(ctx, certificate)
	return host, o.due.Load(), err
}

func (o *office) invite(host string, lasting time.Duration) {
	o.must(o.store.Update(o.Context(), func(tx *store.Tx) error {
		token, err := authority.Invite(tx, host, "", time.Now().Add(lasting))
		return errors.Join(err, os.WriteFile(o.tokenFile, []byte(token.Text().Reveal()+"\n"), 0o600))
	}))
}

// boot starts the host's side afresh.
func (o *office) boot(address string) Link {
	links, err := Remote(o.Name(), []string{address}, o.tokenFile, slog.New(slog.DiscardHandler))
	o.must(err)
	return links[0]
}

// hears waits for the host's name, or for an error with the text.
func (o *office) hears(link Link, want string) {
	o.Helper()
	lab.Eventually(o.T, want, func() error {
		a, err := link.Sync(o.Context(), hostapi.Report{})
		if err == nil && a.Version == want || err != nil && strings.Contains(err.Error(), want) {
			return nil
		}
		return fmt.Errorf("got %+v, %w", a, err)
	})
}

func TestJoinOutlivesALostReplyAndARestart(t *testing.T) {
	o := newOffice(t)
	o.invite("lb1", time.Hour)
	o.losing.Store(true)
	o.hears(o.boot(o.address), "this host has not joined: the reply is lost")
	o.losing.Store(false)
	o.hears(o.boot(o.address), "lb1")

	o.must(os.Remove(o.tokenFile))
	o.hears(o.boot(o.address), "lb1")
	if info, err := os.Stat("/var/lib/plumbline/" + t.Name() + "/identity"); err != nil || info.Mode() != 0o600 {
		t.Errorf("the identity: %v, %v", info, err)
	}
}

func TestRenewalOutlivesALostReplyAndARestart(t *testing.T) {
	o := newOffice(t)
	o.invite("lb1", time.Hour)
	link := o.boot(o.address)
	o.hears(link, "lb1")
	first := o.shown.Load()
	o.losing.Store(true)
	o.due.Store(true)
	lab.Eventually(t, "a lost renewal", func() error {
		if o.hears(link, "lb1"); o.lost.Load() == 0 {
			return errors.New("none was asked for")
		}
		return nil
	})
	o.losing.Store(false)
	rekeyed := func() error {
		if o.hears(link, "lb1"); string(o.shown.Load().RawSubjectPublicKeyInfo) == string(first.RawSubjectPublicKeyInfo) {
			return errors.New("the key is the first")
		}
		return nil
	}
	link = o.boot(o.address)
	lab.Eventually(t, "a new key", rekeyed)
	link = o.boot(o.address)
	o.must(rekeyed())
}

func TestNewTokenNeedsNoRestartAndABadOneDoesNoHarm(t *testing.T) {
	o := newOffice(t)
	o.invite("lb1", time.Hour)
	o.hears(o.boot(o.address), "lb1")
	o.invite("lb1", -time.Hour)
	link := o.boot(o.address)
	o.hears(link, "lb1")
	o.must(o.store.Update(t.Context(), func(tx *store.Tx) error { return authority.Remove(tx, "lb1") }))
	o.hears(link, "has been revoked")
	o.invite("lb2", time.Hour)
	o.hears(link, "lb2")
}

func TestTokenFromAPipe(t *testing.T) {
	o := newOffice(t)
	o.invite("lb1", time.Hour)
	token, err := os.ReadFile(o.tokenFile)
	o.must(errors.Join(err, os.Remove(o.tokenFile), syscall.Mkfifo(o.tokenFile, 0o600)))
	go func() { _ = os.WriteFile(o.tokenFile, token, 0) }()
	o.hears(o.boot(o.address), "lb1")
}

// standby is a controller that names another as the leader.
type standby struct{ hostapi.Standby }

func (s standby) Sync(context.Context, string, hostapi.Report) (*hostapi.Assignment, error) {
	return nil, s.Standby
}

func (standby) Heartbeat([]byte) {}

func TestStandbysOwnHostCallsTheLeader(t *testing.T) {
	o := newOffice(t)
	links := Own("lb1", standby{hostapi.Standby{Leader: o.address}}, func(ctx context.Context, address string) (*hostapi.Client, error) {
		return o.OwnClient(ctx, "lb1", address)
	})
	o.hears(links[1], "no other controller leads")
	o.hears(links[0], "it is a standby")
	if o.hears(links[1], "lb1"); links[1].Route().Address != o.address {
		t.Errorf("heartbeats go to %+v", links[1].Route())
	}
}

// A frozen process still has its connections accepted and its segments acknowledged.
func TestFrozenControllerIsGivenUp(t *testing.T) {
	o := newOffice(t)
	var frozen sync.RWMutex
	relay := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(thawed{to, &frozen}, from)
	}
	proxy := o.listen()
	go func() {
		for {
			near, err := proxy.Accept()
			if err != nil {
				return
			} else if far, err := net.Dial("tcp", o.address); err == nil {
				go relay(near, far)
				go relay(far, near)
			}
		}
	}()
	o.invite("lb1", time.Hour)
	link := o.boot(proxy.Addr().String())
	o.hears(link, "lb1")
	frozen.Lock()
	for _, stage := range []string{"an open connection", "a handshake"} {
		if _, err := link.Sync(t.Context(), hostapi.Report{Wait: true}); err == nil || !strings.Contains(err.Error(), "no sign of life") {
			t.Errorf("in %s: %v", stage, err)
		}
	}
	frozen.Unlock()
	o.hears(link, "lb1")
}

type thawed struct {
	io.Writer
	frozen *sync.RWMutex
}

func (w thawed) Write(p []byte) (int, error) {
	w.frozen.RLock()
	defer w.frozen.RUnlock()
	return w.Writer.Write(p)
}
