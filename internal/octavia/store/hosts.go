package store

import (
	"errors"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/state/model"
)

// Hosts has them by name.
func (tx *Tx) Hosts() Table[record.Host] { return Documents[record.Host](tx, "host") }

// Enrol adds a host, or sets the zone of one that is known.
func (tx *Tx) Enrol(name, zone string) error {
	host, err := tx.Hosts().Get(name)
	if errors.Is(err, ErrNotFound) {
		host = record.Host{Name: name, Liveness: model.Dead, Since: time.Now().UTC()}
	} else if err != nil {
		return err
	}
	host.Zone, tx.news = zone, true
	return tx.Hosts().Put(name, host)
}

// Drain has a host's amphorae moved, or lets it take new ones again. It fails with [ErrNotFound] if there is no such host.
func (tx *Tx) Drain(name string, drained bool) error {
	host, err := tx.Hosts().Get(name)
	if err != nil {
		return err
	}
	if host.Drained, tx.news = drained, true; drained {
		host.Drains++
	}
	return tx.Hosts().Put(name, host)
}

// RemoveHost takes the operator's word that a host has nothing any more, so that its amphorae
// are replaced and forgotten. It fails with [ErrNotFound] if there is no such host.
func (tx *Tx) RemoveHost(name string) error {
	if _, err := tx.Hosts().Get(name); err != nil {
		return err
	}
	tx.news = true
	return tx.Hosts().Delete(name)
}

// SetLiveness is for the leader. It fails with [ErrNotFound] if there is no such host.
func (tx *Tx) SetLiveness(name string, liveness model.Liveness) error {
	host, err := tx.Hosts().Get(name)
	if err != nil || host.Liveness == liveness {
		return err
	}
	host.Liveness, host.Since, tx.news = liveness, time.Now().UTC(), true
	return tx.Hosts().Put(name, host)
}
