package health

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/internal/wait"
)

const (
	keyID   = "root"
	keyPoll = time.Second
	keyKind = "heartbeat-key"
)

// storedKey is the one that hosts' keys are derived from, unless the settings have another.
type storedKey struct {
	Text string `json:"text"`
}

func storedKeys(tx *store.Tx) store.Table[storedKey] { return store.Documents[storedKey](tx, keyKind) }

// RotateKey replaces the key in the store. Within seconds the leader has given each host a new one.
func RotateKey(tx *store.Tx) error {
	return storedKeys(tx).Put(keyID, storedKey{rand.Text() + rand.Text()})
}

// followKey also notices that the store is away, which may have cut hosts off too.
func (m *Manager) followKey(ctx context.Context) {
	for wait.For(ctx, keyPoll) {
		if m.readKey(ctx) != nil {
			m.mu.Lock()
			m.reprieve()
			m.mu.Unlock()
		}
	}
}

func (m *Manager) readKey(ctx context.Context) error {
	var key storedKey
	read := func(tx *store.Tx) (err error) {
		key, err = storedKeys(tx).Get(keyID)
		return err
	}
	err := m.store.View(ctx, read)
	if errors.Is(err, store.ErrNotFound) {
		if err = m.store.Update(ctx, RotateKey); err == nil {
			err = m.store.View(ctx, read)
		}
	}
	if err == nil {
		m.takeKey(secret.New(key.Text))
	}
	return err
}

// takeKey renews hosts' keys when the stored one changes, even if they are derived from that of the settings.
func (m *Manager) takeKey(stored secret.Secret) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stored.Equal(m.stored) {
		return
	} else if m.stored.Reveal() != "" {
		m.options.Log.Info("the heartbeat key has been rotated")
	}
	m.stored = stored
	for _, h := range m.hosts {
		h.issued = time.Time{}
	}
}

// root is what hosts' keys are derived from.
func (m *Manager) root() secret.Secret {
	if m.options.Key.Reveal() != "" {
		return m.options.Key
	}
	return m.stored
}
