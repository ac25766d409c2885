// Package heartbeat is how a host shows that its amphorae live, and how they are
// doing: Octavia's signed datagram, and the [Sender] of it.
package heartbeat

import (
	"errors"
	"strings"
	"unicode"

	"github.com/plumbline/plumbline/state/model"
)

// Totals is the version of Octavia's message whose counters are totals. Its later
// one has deltas, so that each lost datagram loses counts.
const Totals = 2

// Beat is one datagram's message.
type Beat struct {
	// ID is the amphora's.
	ID string `json:"id"`
	// Seq rises with each datagram of a [Sender], whichever amphora it is for.
	Seq       uint64              `json:"seq"`
	Version   int                 `json:"ver"`
	Listeners map[string]Listener `json:"listeners"`
	Pools     map[string]Pool     `json:"pools"`

	// The rest is not Octavia's.

	// Fault says why the amphora is down, once its host has had time to repair it and has not.
	Fault string `json:"fault,omitempty"`
	// Reading is zero in a beat that has no status, and only shows life.
	Reading Reading `json:"reading,omitzero"`
}

// Reading describes the query of the data plane that a beat has a part of.
type Reading struct {
	// Revision is what [Subject.Revision] was when the query began.
	Revision int64 `json:"revision"`
	// Part counts from 0. Together the Parts have every listener, pool and member.
	Part  int `json:"part"`
	Parts int `json:"parts"`
	// Boot names the host's boot, with which counters begin again.
	Boot string `json:"boot"`
	// State is the amphora's, and OperatingStatus the load balancer's as this host sees it.
	State           model.State           `json:"state"`
	OperatingStatus model.OperatingStatus `json:"operating_status"`
}

// Listener is how one is doing on an amphora.
type Listener struct {
	Status string `json:"status"`
	// Stats is nil if they could not be read.
	Stats *Stats `json:"stats,omitempty"`
}

// Stats is [model.Statistics] under HAProxy's names.
type Stats struct {
	ActiveConnections uint64 `json:"conns"`
	TotalConnections  uint64 `json:"totconns"`
	BytesIn           uint64 `json:"rx"`
	BytesOut          uint64 `json:"tx"`
	RequestErrors     uint64 `json:"ereq"`
}

// Pool is how one is doing on an amphora, with the status of some or all of its members.
type Pool struct {
	Status  string            `json:"status"`
	Members map[string]string `json:"members"`
}

// What a beat may hold.
const (
	longestID    = 128 // Octavia names a pool by two UUIDs
	longestFault = 200
	mostParts    = 256
)

func (b Beat) check() error {
	if r := b.Reading; r != (Reading{}) && (r.Part < 0 || r.Part >= r.Parts || r.Parts > mostParts) {
		return errors.New("it is no part of a reading")
	} else if r != (Reading{}) && loadBalancerWords[r.OperatingStatus] == "" {
		return errors.New("its operating status is none that a load balancer can have")
	} else if b.Fault != plainFault(b.Fault) {
		return errors.New("its fault is too long, or not plain text")
	}
	longest := max(len(b.ID), len(b.Reading.Boot))
	for id, listener := range b.Listeners {
		longest = max(longest, len(id), len(listener.Status))
	}
	for id, pool := range b.Pools {
		longest = max(longest, len(id), len(pool.Status))
		for id, status := range pool.Members {
			longest = max(longest, len(id), len(status))
		}
	}
	if longest > longestID {
		return errors.New("an id or a status in it is too long")
	}
	return nil
}

// plainFault makes a host's text fit for a controller's log and an operator's terminal.
func plainFault(text string) string {
	plain := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text)
	return plain[:min(len(plain), longestFault)]
}
