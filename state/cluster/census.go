package cluster

import (
	"cmp"
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/state/model"
)

// beatsPerPatience is how many heartbeats a host has missed when it is given up.
const beatsPerPatience = 5

// host is a member, or a chassis that the ledger names, as this host sees it.
type host struct {
	ovn.Member
	silence  time.Duration
	patience time.Duration
	// heard means that it is known to beat, and did not merely beat once.
	heard   bool
	dead    bool
	drained bool
	routers int
}

// suspect holds well before a verdict does, so that of hosts which fail
// together the first is not judged as if it were alone.
func (h host) suspect() bool { return h.silence > h.patience/2 }

// hasSay reports whether the host may be running, so that its file counts.
func (h host) hasSay() bool { return !h.dead && !h.Stopped && h.Heartbeat != "" }

func (h host) liveness() model.Liveness {
	switch {
	case h.dead:
		return model.Dead
	case h.Stopped:
		return model.Stopped
	case h.suspect() || h.Heartbeat == "":
		return model.Silent
	}
	return model.Alive
}

// roster has every host by its chassis.
type roster map[string]*host

// rosterOf joins the two databases. It leaves the judging of silence to the caller.
func rosterOf(ledger ovn.Ledger, members []ovn.Member, patience time.Duration) roster {
	hosts := roster{}
	of := func(chassis string) *host {
		if hosts[chassis] == nil {
			hosts[chassis] = &host{Member: ovn.Member{Chassis: chassis}, patience: patience}
		}
		return hosts[chassis]
	}
	for _, m := range members {
		h := of(m.Chassis)
		h.Member, h.patience = m, cmp.Or(time.Duration(m.Patience*float64(time.Second)), patience)
	}
	for _, chassis := range ledger.Routers {
		if chassis != "" {
			of(chassis).routers++
		}
	}
	for chassis := range ledger.Drained {
		of(chassis).drained = true
	}
	for chassis, last := range ledger.Dead {
		if h := hosts[chassis]; h != nil {
			h.dead = h.Heartbeat == last || h.Heartbeat == ""
		}
	}
	return hosts
}

// byClocks judges silence at a glance, for a command that cannot watch. Clocks
// may differ, so no host is given up on this evidence.
func (r roster) byClocks(now time.Time) roster {
	for _, h := range r {
		last, _ := time.Parse(time.RFC3339Nano, h.Heartbeat)
		h.silence, h.heard = now.Sub(last), true
	}
	return r
}

// census judges silence by watching heartbeats change, and so by no clock but
// its own. Only time in which this host's own heartbeats got through counts: while
// the databases are down, electing or overloaded, nobody's do.
type census struct {
	contactSince time.Time // zero after a failure
	lastContact  time.Time
	lastJoin     time.Time
	pulses       map[string]pulse
}

type pulse struct {
	heartbeat string
	changed   time.Time
	heard     bool
	absent    bool // it was stopped or dead
}

func (c *census) lostContact() { c.contactSince = time.Time{} }

// observe fills in the hosts' silence. A gap of more than maxGap since the last
// observation counts as lost contact.
func (c *census) observe(hosts roster, now time.Time, maxGap time.Duration) {
	if c.contactSince.IsZero() || now.Sub(c.lastContact) > maxGap {
		c.contactSince = now
	}
	c.lastContact = now

	pulses := make(map[string]pulse, len(hosts))
	for chassis, h := range hosts {
		p, known := c.pulses[chassis]
		if !known || p.heartbeat != h.Heartbeat {
			p.heartbeat, p.changed, p.heard = h.Heartbeat, now, known && h.Heartbeat != ""
		}
		absent := h.dead || h.Stopped
		if !absent && (p.absent || !known) {
			c.lastJoin = now
		}
		p.absent = absent
		pulses[chassis] = p
		h.silence, h.heard = min(now.Sub(p.changed), now.Sub(c.contactSince)), p.heard && p.changed.After(c.contactSince)
	}
	c.pulses = pulses
}
