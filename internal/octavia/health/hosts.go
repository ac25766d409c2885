package health

import (
	"math/rand/v2"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
)

const (
	// keyLife keeps the random nonces of an encrypting host far from repeating.
	keyLife = 24 * time.Hour
	// overlap is how long a key that was replaced stays valid, if its host does not use the new one.
	overlap = time.Minute
)

type host struct {
	name     string
	amphorae map[string]*amphora

	run      string    // its sender's
	called   time.Time // when it last did
	met      time.Time // when it first did, after a restart or an absence
	stopped  time.Time // when its agent ended in good order; zero once another has begun
	seq      uint64    // the highest of this run
	issued   time.Time // when key was made; zero if it is to be replaced
	key, old heartbeat.Key
	expiry   time.Time // of old
}

func (m *Manager) host(name string) *host {
	if m.hosts[name] == nil {
		m.hosts[name] = &host{name: name, amphorae: map[string]*amphora{}}
	}
	return m.hosts[name]
}

// Called says that a host's call has just arrived, with its [heartbeat.Sender.RunID].
func (m *Manager) Called(name, run string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	h := m.host(name)
	if run != h.run || time.Since(h.called) >= m.options.Timeout/2 {
		h.met = time.Now()
	}
	if h.called = time.Now(); run != h.run {
		m.revoke(&h.key, &h.old)
		h.run, h.seq, h.stopped, h.issued = run, 0, time.Time{}, time.Time{}
		for _, a := range h.amphorae {
			a.seq = 0
		}
	}
}

// Orders returns what to answer a host that has called. They change by themselves, so ask at each call.
func (m *Manager) Orders(name string) heartbeat.Orders {
	m.mu.Lock()
	defer m.mu.Unlock()
	h := m.host(name)
	if h.issued.IsZero() || time.Since(h.issued) > keyLife {
		m.revoke(&h.old)
		h.old, h.issued, h.expiry = h.key, time.Now(), time.Now().Add(overlap)
		h.key = heartbeat.Derive(m.root(), name, heartbeat.Epoch(rand.Uint64()|1), m.options.Encrypt)
		m.keys[h.key.Epoch] = h
	}

	orders := heartbeat.Orders{
		Key: h.key, Interval: m.options.Interval, To: m.options.Targets, Port: m.options.BindPort, Subjects: map[string]heartbeat.Subject{},
	}
	for _, own := range h.amphorae {
		subject := heartbeat.Subject{Revision: own.balancer.revision}
		for _, a := range own.balancer.amphorae {
			if a.host == h {
				subject.Amphorae = append(subject.Amphorae, a.id)
			}
		}
		orders.Subjects[own.balancer.id] = subject
	}
	return orders
}

func (m *Manager) revoke(keys ...*heartbeat.Key) {
	for _, key := range keys {
		delete(m.keys, key.Epoch)
		*key = heartbeat.Key{}
	}
}

// Stopping says that a host's agent has ended in good order, in this term or before
// it. Its amphorae run on, and may be silent for [RestartGrace].
func (m *Manager) Stopping(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if h := m.host(name); h.stopped.IsZero() {
		h.stopped = time.Now()
	}
}

// Dismiss makes the keys of a host that was removed worthless.
func (m *Manager) Dismiss(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if h := m.hosts[name]; h != nil {
		m.revoke(&h.key, &h.old)
		h.issued, h.called = time.Time{}, time.Time{}
	}
}
