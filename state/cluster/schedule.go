package cluster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/state/model"
)

// reason is why a router was placed. It is a label of a metric.
type reason string

const (
	reasonNew        reason = "new"
	reasonFailover   reason = "failover"
	reasonDrain      reason = "drain"
	reasonMove       reason = "move"
	reasonIneligible reason = "ineligible" // the VPN no longer allows its host
	reasonUndeclared reason = "undeclared" // the file of its host lacks it
	reasonRestored   reason = "restored"   // the ledger had lost it
)

func reasons() []reason {
	return []reason{reasonNew, reasonFailover, reasonDrain, reasonMove, reasonIneligible, reasonUndeclared, reasonRestored}
}

type placement struct {
	router, from, to string
	reason           reason
}

// scheduler edits a ledger. It is pure, and takes no account of which host runs
// it, so hosts that see the same come to the same result.
type scheduler struct {
	ledger ovn.Ledger
	hosts  roster
	wish   *wish

	placements []placement
	givenUp    []string
}

// mostSeemDead reports whether over half of the hosts that should be serving are
// silent. The fault is then more likely the network's or the databases'.
func (r roster) mostSeemDead() bool {
	serving, silent := 0, 0
	for _, h := range r {
		if !h.dead && (!h.drained || !h.suspect()) {
			serving++
			if h.suspect() {
				silent++
			}
		}
	}
	return 2*silent > serving
}

// agree reports whether every host that may be running has the same wish.
func (r roster) agree(w *wish) bool {
	for _, h := range r {
		if h.hasSay() && h.Routers != w.digest {
			return false
		}
	}
	return true
}

// judge gives up the hosts that have been silent for too long.
func (s *scheduler) judge() {
	for _, chassis := range slices.Sorted(maps.Keys(s.hosts)) {
		if h := s.hosts[chassis]; !h.dead && h.silence >= h.patience && len(s.ledger.Routers) > 0 {
			h.dead, s.ledger.Dead[chassis], s.givenUp = true, h.Heartbeat, append(s.givenUp, chassis)
		}
	}
}

// pardon drops the verdicts on hosts that are back, or gone for good.
func (s *scheduler) pardon() {
	maps.DeleteFunc(s.ledger.Dead, func(chassis, _ string) bool { return s.hosts[chassis] == nil || !s.hosts[chassis].dead })
}

// restore puts back what was struck from the ledger while a host runs it.
func (s *scheduler) restore() {
	for _, chassis := range slices.Sorted(maps.Keys(s.hosts)) {
		h := s.hosts[chassis]
		for _, router := range slices.Sorted(maps.Keys(h.Gateways)) {
			if s.ledger.Routers[router] == "" && s.wish.has(router) && h.liveness() == model.Alive && h.Gateways[router] != undeclared {
				s.place(router, h, reasonRestored)
			}
		}
	}
}

// displaced says why a wanted router needs a host, or is empty if it does not.
func (s *scheduler) displaced(router string, agreed bool) reason {
	switch h := s.hosts[s.ledger.Routers[router]]; {
	case h == nil:
		return reasonNew
	case h.dead:
		return reasonFailover
	case h.drained:
		return reasonDrain
	case h.Gateways[router] == undeclared && h.Routers != s.wish.digest:
		return reasonUndeclared
	case agreed && h.Routers == s.wish.digest && !s.allows(router, h): // Hosts that differ would move it to and fro.
		return reasonIneligible
	}
	return ""
}

// schedule finds a host for each router that needs one. Unless it is settled, it
// leaves those that can wait for more hosts, and reports whether there are any.
func (s *scheduler) schedule(settled bool) (waiting bool) {
	type need struct {
		router string
		reason reason
		choice []*host
	}
	var needs []need
	agreed, candidates := s.hosts.agree(s.wish), s.candidates()
	for router := range s.wish.routers {
		why := s.displaced(router, agreed)
		if !settled && (why == reasonNew || why == reasonUndeclared) {
			waiting = true
		} else if why != "" {
			needs = append(needs, need{router, why, s.allowedAmong(candidates, router)})
		}
	}
	// Those with the least choice go first, so that the others even out the load.
	slices.SortFunc(needs, func(a, b need) int {
		return cmp.Or(cmp.Compare(len(a.choice), len(b.choice)), cmp.Compare(a.router, b.router))
	})
	for _, n := range needs {
		if len(n.choice) > 0 {
			s.place(n.router, leastLoaded(n.choice), n.reason)
		} else if n.reason == reasonNew {
			s.ledger.Routers[n.router] = "" // for status to show
		}
	}
	return waiting
}

// candidates lists, by name, the hosts that could take a router now.
func (s *scheduler) candidates() (all []*host) {
	for _, chassis := range slices.Sorted(maps.Keys(s.hosts)) {
		if h := s.hosts[chassis]; s.unfit(h) == "" {
			all = append(all, h)
		}
	}
	return all
}

// unfit completes the sentence that begins with a host which can take no router.
func (s *scheduler) unfit(h *host) string {
	switch {
	case h.drained:
		return "is drained"
	case h.liveness() != model.Alive:
		return "is " + string(h.liveness())
	case !h.heard:
		return "has not been heard from yet"
	case h.Routers != s.wish.digest:
		return "has other routers in its file than this host"
	}
	return ""
}

func (s *scheduler) allows(router string, h *host) bool {
	return s.wish.routers[router].Allows(h.Chassis, h.Hostname, h.Zones)
}

func (s *scheduler) allowedAmong(hosts []*host, router string) []*host {
	if limits := s.wish.routers[router]; len(limits.Chassis)+len(limits.Zones) == 0 {
		return hosts
	}
	return slices.DeleteFunc(slices.Clone(hosts), func(h *host) bool { return !s.allows(router, h) })
}

func leastLoaded(hosts []*host) *host {
	return slices.MinFunc(hosts, func(a, b *host) int { return cmp.Compare(a.routers, b.routers) })
}

func (s *scheduler) place(router string, to *host, why reason) {
	s.placements = append(s.placements, placement{router, s.ledger.Routers[router], to.Chassis, why})
	s.assign(router, to)
}

func (s *scheduler) assign(router string, to *host) {
	if from := s.hosts[s.ledger.Routers[router]]; from != nil {
		from.routers--
	}
	s.ledger.Routers[router] = to.Chassis
	to.routers++
}

// retire returns the routers that no host wants any more and whose rows the
// collector is to remove: its own, and those that no other host will see to.
func (s *scheduler) retire(collector *host) (retired []string) {
	if !s.hosts.agree(s.wish) {
		return nil
	}
	for router, chassis := range s.ledger.Routers {
		if holder := s.hosts[chassis]; s.wish.drops(router) && (holder == nil || holder.dead || holder == collector) {
			s.assign(router, collector)
			retired = append(retired, router)
		}
	}
	slices.Sort(retired)
	return retired
}
