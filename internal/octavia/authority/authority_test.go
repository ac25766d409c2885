package authority

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/pki"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/oslo/config"
	"github.com/plumbline/plumbline/internal/secret"
)

func TestMain(m *testing.M) { lab.Main(m) }

const day = 24 * time.Hour

// world is a controller that answers hosts on loopback. It tells each host its name, as the version of an assignment.
type world struct {
	*testing.T
	*Authority
	address string
	ahead   atomic.Int64 // of the real time
	// held gets each poll that asks to wait, which then waits for a send.
	held chan struct{}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t *testing.T, dir string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(dir, "store.db")})
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func write(t *testing.T, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func settingsOf(t *testing.T, text string) Settings {
	t.Helper()
	settings, err := ReadSettings([]config.Path{{Name: write(t, text)}})
	must(t, err)
	return settings
}

func newWorld(t *testing.T, settings string) *world {
	lab.Need(t)
	w := &world{T: t, Authority: New(openStore(t, t.TempDir()), settingsOf(t, settings)), held: make(chan struct{})}
	w.now = func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }
	must(t, w.Open(t.Context()))
	w.address = w.serve(w.Authority)
	return w
}

func (w *world) serve(authority hostapi.Authority) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(w.T, err)
	var serving sync.WaitGroup
	serving.Go(func() { _ = hostapi.Serve(w.Context(), listener, authority, w, slog.New(slog.DiscardHandler)) })
	w.Cleanup(serving.Wait)
	return listener.Addr().String()
}

func (w *world) Sync(_ context.Context, host string, report hostapi.Report) (*hostapi.Assignment, error) {
	if report.Wait {
		w.held <- struct{}{}
		<-w.held
	}
	return &hostapi.Assignment{Version: host}, nil
}

func (w *world) update(write func(*store.Tx) error) {
	w.Helper()
	must(w.T, w.store.Update(w.Context(), write))
}

func (w *world) invite(host, zone string) (token hostapi.Token) {
	w.Helper()
	w.update(func(tx *store.Tx) (err error) {
		token, err = Invite(tx, host, zone, w.now().Add(time.Hour))
		return err
	})
	return token
}

func newKey() *ecdsa.PrivateKey {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	return key
}

func (w *world) client(certificate *tls.Certificate) *hostapi.Client {
	return hostapi.NewClient(w.address, hostapi.PinOf(w.loaded.Load().certificate), certificate)
}

// patiently tries again, as a host does, where a loaded machine has made a call time out.
func patiently[T any](call func() (T, error)) (value T, err error) {
	for range 10 {
		if value, err = call(); err == nil || err.Error() != errStore.Error() && !strings.Contains(err.Error(), "no sign of life") {
			break
		}
	}
	return value, err
}

func (w *world) sync(client *hostapi.Client) (a *hostapi.Assignment, due bool, err error) {
	a, err = patiently(func() (a *hostapi.Assignment, err error) {
		a, due, err = client.Sync(w.Context(), hostapi.Report{})
		return a, err
	})
	return a, due, err
}

func (w *world) renew(client *hostapi.Client, key *ecdsa.PrivateKey) ([]byte, error) {
	return patiently(func() ([]byte, error) { return client.Renew(w.Context(), key) })
}

func (w *world) redeem(token hostapi.Token, key *ecdsa.PrivateKey) (*tls.Certificate, error) {
	der, err := patiently(func() ([]byte, error) {
		return hostapi.NewClient(w.address, token.Pin, nil).Join(w.Context(), token, key)
	})
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

func (w *world) join(host string) *tls.Certificate {
	w.Helper()
	certificate, err := w.redeem(w.invite(host, ""), newKey())
	must(w.T, err)
	return certificate
}

// admits returns whether the certificate is due.
func (w *world) admits(client *hostapi.Client, host string) (due bool) {
	w.Helper()
	a, due, err := w.sync(client)
	if must(w.T, err); a.Version != host {
		w.Errorf("%s passed as %s", host, a.Version)
	}
	return due
}

func (w *world) refused(err error, why string) {
	w.Helper()
	if _, is := errors.AsType[hostapi.Refusal](err); !is || !strings.Contains(err.Error(), why) {
		w.Errorf("got %v, want a refusal with %q", err, why)
	}
}

// shutsOut demands that the client gets neither an assignment nor a certificate.
func (w *world) shutsOut(client *hostapi.Client, why string) {
	w.Helper()
	_, _, err := w.sync(client)
	w.refused(err, why)
	_, err = w.renew(client, newKey())
	w.refused(err, why)
}

func TestTokenIsGoodForOneKey(t *testing.T) {
	w, key := newWorld(t, ""), newKey()
	replaced, token, late := w.invite("a", ""), w.invite("a", "east"), w.invite("b", "")
	renamed, guessed := token, token
	renamed.Host, guessed.Secret = "b", secret.New(rand.Text())
	for _, bad := range []hostapi.Token{replaced, renamed, guessed} {
		_, err := w.redeem(bad, key)
		w.refused(err, "the token is not known")
	}
	first, err := w.redeem(token, key)
	must(t, err)
	w.admits(w.client(first), "a")
	_, err = w.redeem(token, newKey())
	w.refused(err, "has been used already")

	w.ahead.Store(int64(2 * time.Hour))
	_, err = w.redeem(late, key)
	w.refused(err, "the token expired")
	if again, err := w.redeem(token, key); err != nil || string(again.Certificate[0]) != string(first.Certificate[0]) {
		t.Errorf("a host that missed the reply did not get the same again: %v", err)
	}

	w.update(func(tx *store.Tx) error {
		if hosts, err := tx.Hosts().List(); err != nil || len(hosts) != 1 || hosts[0].Zone != "east" {
			t.Errorf("hosts: %+v, %v", hosts, err)
		}
		return nil
	})
	w.join("a")
	w.shutsOut(w.client(first), "revoked")
}

func TestOnlyOneOfManyRedeemsAToken(t *testing.T) {
	w := newWorld(t, "")
	token := w.invite("a", "")
	var granted atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if _, err := w.redeem(token, newKey()); err == nil {
				granted.Add(1)
			}
		})
	}
	if all.Wait(); granted.Load() != 1 {
		t.Errorf("%d were granted a certificate", granted.Load())
	}
}

// impostor answers hosts with a certificate of its choosing.
type impostor struct {
	*Authority
	shown *tls.Certificate
}

func (i impostor) ControllerCertificate(context.Context) (*tls.Certificate, error) {
	return i.shown, nil
}

func TestCertificatePassesOnlyForWhatItIs(t *testing.T) {
	w, other := newWorld(t, ""), newWorld(t, "")
	ca, host := w.loaded.Load(), w.join(hostapi.ControllerName)
	foreign := other.loaded.Load().controller
	for why, shown := range map[string]*tls.Certificate{
		"is not a controller's": {Certificate: [][]byte{host.Certificate[0], ca.certificate.Raw}, PrivateKey: host.PrivateKey},
		"unknown authority":     {Certificate: [][]byte{foreign.Certificate[0], ca.certificate.Raw}, PrivateKey: foreign.PrivateKey},
		"is not from the CA":    foreign,
	} {
		client := hostapi.NewClient(w.serve(impostor{w.Authority, shown}), hostapi.PinOf(ca.certificate), nil)
		_, _, err := w.sync(client)
		if err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}

	w.join("a")
	w.shutsOut(w.client(nil), "must show its certificate")
	w.shutsOut(w.client(other.join("a")), "from another CA")
	w.shutsOut(w.client(ca.controller), "is not a host's")

	own, err := w.OwnClient(t.Context(), "a", w.address)
	must(t, err)
	w.shutsOut(own, "the name of a host that has joined")
	own, err = w.OwnClient(t.Context(), "c", w.address)
	must(t, err)
	w.admits(own, "c")
	early := w.invite("c", "")
	w.update(func(tx *store.Tx) error { return EnrolOwn(tx, "c", "") })
	w.refused(w.store.Update(t.Context(), func(tx *store.Tx) error { return EnrolOwn(tx, "a", "") }), "a host that has joined")
	_, err = w.redeem(early, newKey())
	w.refused(err, "a controller's own host")
}

func TestOpenPollEndsWithTheRight(t *testing.T) {
	for why, end := range map[string]func(*world){
		"revoked": func(w *world) { w.update(func(tx *store.Tx) error { return Remove(tx, "a") }) },
		"expired": func(w *world) { w.ahead.Store(int64(31 * day)) },
	} {
		w := newWorld(t, "")
		client := w.client(w.join("a"))
		w.admits(client, "a")
		outcome := make(chan error)
		go func() {
			_, _, err := client.Sync(t.Context(), hostapi.Report{Wait: true})
			outcome <- err
		}()
		<-w.held
		end(w)
		w.held <- struct{}{}
		w.refused(<-outcome, why)
		w.shutsOut(client, why)
	}
}

func TestRenewalOutlivesALostReplyAndNotRevocation(t *testing.T) {
	w := newWorld(t, "")
	old, key := w.client(w.join("a")), newKey()
	expiry := func() (end time.Time) {
		w.update(func(tx *store.Tx) error {
			all, err := Standings(tx)
			end = all["a"].CertificateExpires
			return err
		})
		return end
	}
	first := expiry()
	for _, age := range []time.Duration{15 * day, 17 * day} {
		if w.ahead.Store(int64(age)); w.admits(old, "a") != (age > 16*day) {
			t.Errorf("whether it is due is wrong after %s", age)
		}
	}
	_, err := w.renew(old, newKey())
	must(t, err)
	der, err := w.renew(old, key)
	if must(t, err); !expiry().Equal(first) {
		t.Error("a renewal counts before the host has shown that it has it")
	}
	w.ahead.Store(int64(31 * day))
	renewed := w.client(&tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key})
	if w.admits(renewed, "a") || !expiry().After(first.Add(16*day)) {
		t.Errorf("it is due still, or its end is %s", expiry())
	}
	w.update(func(tx *store.Tx) error { return Remove(tx, "a") })
	w.join("a")
	w.shutsOut(renewed, "revoked")
}

func TestControllersThatStartAtOnceHaveOneCA(t *testing.T) {
	dir, pins := t.TempDir(), make([]hostapi.Pin, 6)
	var all sync.WaitGroup
	start := make(chan struct{})
	for i := range pins {
		a := New(openStore(t, dir), Settings{})
		all.Go(func() {
			<-start
			if err := a.Open(t.Context()); err != nil {
				t.Error(err)
			} else {
				pins[i] = hostapi.PinOf(a.loaded.Load().certificate)
			}
		})
	}
	close(start)
	all.Wait()
	for _, pin := range pins {
		if pin != pins[0] {
			t.Fatalf("there are several: %s", pins)
		}
	}
}

func TestReplacingTheCA(t *testing.T) {
	w := newWorld(t, "")
	old := w.join("a")
	w.update(func(tx *store.Tx) error { return roots(tx).Delete(rootID) })
	w.Authority = New(w.store, w.settings)
	must(t, w.Open(t.Context()))
	w.address = w.serve(w.Authority)
	w.shutsOut(w.client(old), "from another CA")
	w.admits(w.client(w.join("a")), "a")
}

func inFiles(t *testing.T, certificate, key string) string {
	return "[certificates]\nca_certificate = " + write(t, certificate) + "\nca_private_key = " + write(t, key) + "\n"
}

func TestCAInFiles(t *testing.T) {
	ca, other := pki.NewCA(t, "ours"), pki.NewCA(t, "theirs")
	w := newWorld(t, inFiles(t, ca.Certificate, "\ufeff"+strings.ReplaceAll(ca.Key, "\n", "\r\n")))
	if w.admits(w.client(w.join("a")), "a") {
		t.Error("a certificate that ends with its CA is due")
	}
	unrelated := ca.Issue("a").TLS
	w.shutsOut(w.client(&unrelated), "is not a host's")
	w.update(func(tx *store.Tx) error {
		stored, err := roots(tx).Get(rootID)
		if stored.Key != nil {
			t.Error("the store has the key")
		}
		return err
	})
	for why, settings := range map[string]string{"has its CA in files": "", "is not the CA that": inFiles(t, other.Certificate, other.Key)} {
		if err := New(w.store, settingsOf(t, settings)).Open(t.Context()); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
}

func TestFaultySettings(t *testing.T) {
	ca := pki.NewCA(t, "ours")
	leaf := ca.Issue("a")
	for text, want := range map[string]string{
		"[certificates]\ncert_validity_time = 30d":                                           ":2: [certificates] cert_validity_time: expected a number of seconds",
		"[certificates]\ncert_validity_time = 60\n[house_keeping]\ncert_expiry_buffer = 60":  ":4: [house_keeping] cert_expiry_buffer: must be less than",
		"[certificates]\nca_private_key = hunter2":                                           "ca_private_key: no such file",
		"[certificates]\nca_certificate = " + write(t, ca.Certificate):                       "go together",
		inFiles(t, ca.Certificate, strings.ReplaceAll(ca.Key, "BEGIN ", "BEGIN ENCRYPTED ")): "has a passphrase",
		inFiles(t, ca.Certificate, leaf.Key):                                                 "does not match",
		inFiles(t, leaf.Certificate, leaf.Key):                                               "not a CA's",
	} {
		_, err := ReadSettings([]config.Path{{Name: write(t, text)}})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
