package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/rundir"
)

// A host whose certificate may still do tries a token, or a renewal, no more often than this.
const applyEvery = time.Second

// member is a host that gets its certificate with a token, and keeps it renewed.
type member struct {
	dir   rundir.Lasting
	token func() (hostapi.Token, error) // nil without a file
	log   *slog.Logger

	mu         sync.Mutex
	id         identity
	renewing   bool
	renewAfter time.Time
	warned     map[string]bool
}

// newMember fails if the host has neither a certificate nor a token.
func newMember(instance, tokenFile string, log *slog.Logger) (m *member, err error) {
	m = &member{dir: rundir.Lasting{Instance: instance}, token: tokenIn(tokenFile), log: log, warned: map[string]bool{}}
	if m.id, err = readIdentity(m.dir); err != nil || m.id.Held != (keyring{}) {
		return m, err
	} else if m.token == nil {
		return nil, errors.New("this host has not joined yet: put a token from plumbline host invite in a file, and name that with --token-file")
	}
	_, err = m.token()
	return m, err
}

func (m *member) held() keyring {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.id.Held
}

// warn says each thing once for each certificate.
func (m *member) warn(message string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.warned[err.Error()] {
		m.warned[err.Error()] = true
		m.log.Warn(message, "error", err)
	}
}

// store takes effect only once it is on the disk. The caller holds the lock.
func (m *member) store(id identity) error {
	if err := id.write(m.dir); err != nil {
		return fmt.Errorf("this host's identity cannot be written: %w", err)
	}
	if id.Held != m.id.Held {
		clear(m.warned)
	}
	m.id = id
	return nil
}

// join redeems the file's token, unless that is done. The file is read each time,
// so that a host which has been shut out needs a new token and no restart.
func (m *member) join(ctx context.Context, address string) error {
	held := m.held()
	token, err := m.token()
	if errors.Is(err, fs.ErrNotExist) && held != (keyring{}) || err == nil && digestOf(token) == held.Token {
		return nil
	} else if err != nil {
		return err
	}
	sought, err := m.seek(token)
	if err != nil {
		return err
	}
	key, err := sought.key()
	if err != nil {
		return err
	}
	client := hostapi.NewClient(address, token.Pin, nil)
	defer client.Close()
	der, err := client.Join(ctx, token, key)
	if err != nil {
		return err
	}
	granted, err := sought.certified(der)
	if err != nil {
		return err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.id.Sought != sought { // Another controller has answered first.
		return nil
	} else if err := m.store(identity{Held: granted}); err != nil {
		return err
	}
	m.log.Info("joined", "host", token.Host, "controller", address)
	return nil
}

// seek returns the one key that this host ever shows with a token.
func (m *member) seek(token hostapi.Token) (keyring, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, known := range []keyring{m.id.Held, m.id.Sought} {
		if known.Token == digestOf(token) {
			return known, nil
		}
	}
	sought, err := keyring{Token: digestOf(token), Pin: token.Pin}.rekeyed()
	if err == nil {
		err = m.store(identity{Held: m.id.Held, Sought: sought})
	}
	return sought, err
}

// renewSoon holds up no poll. The old certificate stays good, so any step may fail and be tried again.
func (m *member) renewSoon(ctx context.Context, client *hostapi.Client, old keyring) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.renewing || m.id.Held != old || time.Now().Before(m.renewAfter) {
		return
	}
	m.renewing = true
	go func() {
		if err := m.renew(context.WithoutCancel(ctx), client, old); err != nil {
			m.warn("the certificate is due, and has not been renewed", err)
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.renewing, m.renewAfter = false, time.Now().Add(applyEvery)
	}()
}

func (m *member) renew(ctx context.Context, client *hostapi.Client, old keyring) error {
	next, err := old.rekeyed()
	if err != nil {
		return err
	}
	key, err := next.key()
	if err != nil {
		return err
	}
	der, err := client.Renew(ctx, key)
	if err == nil {
		next, err = next.certified(der)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil || m.id.Held != old {
		return err
	} else if err := m.store(identity{Held: next, Sought: m.id.Sought}); err != nil {
		return err
	}
	m.log.Info("the certificate is renewed")
	return nil
}
