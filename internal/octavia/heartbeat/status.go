package heartbeat

import (
	"maps"
	"slices"

	"github.com/plumbline/plumbline/state/model"
)

// words has HAProxy's for each operating status. Where Octavia leaves out what
// is not served, a part of a reading has to name it: as DOWN, or MAINT.
type words map[model.OperatingStatus]string

var (
	listenerWords = words{model.OperatingOnline: "OPEN", model.OperatingDegraded: "FULL", model.OperatingError: "DOWN", model.OperatingOffline: "MAINT"}
	// A pool is DEGRADED by its members.
	poolWords   = words{model.OperatingOnline: "UP", model.OperatingError: "DOWN", model.OperatingOffline: "MAINT"}
	memberWords = words{
		model.OperatingOnline: "UP", model.OperatingError: "DOWN", model.OperatingDraining: "DRAIN",
		model.OperatingOffline: "MAINT", model.OperatingNoMonitor: "no check",
	}
	loadBalancerWords = listenerWords // It has the same statuses.
)

func (w words) meaning(word string) model.OperatingStatus {
	for status, known := range w {
		if known == word {
			return status
		}
	}
	return model.OperatingOffline
}

// The room that each object takes in a part, which then fits one packet of 1,280 bytes.
const (
	partRoom     = 32
	listenerRoom = 4
	poolRoom     = 1
	memberRoom   = 1
)

// split returns the parts of one amphora's reading, which has all but their numbers.
func split(r Reading, status model.LoadBalancerStatus, counters map[string]model.Statistics) []Beat {
	var parts []Beat
	room := 0
	part := func(needs int) Beat {
		if room < needs || len(parts) == 0 {
			parts, room = append(parts, emptyBeat()), partRoom
		}
		room -= needs
		return parts[len(parts)-1]
	}
	part(0)
	for _, id := range slices.Sorted(maps.Keys(status.Listeners)) {
		listener := Listener{Status: listenerWords[status.Listeners[id].OperatingStatus]}
		if stats, counted := counters[id]; counted {
			listener.Stats = new(Stats(stats))
		}
		part(listenerRoom).Listeners[id] = listener
	}
	for _, id := range slices.Sorted(maps.Keys(status.Pools)) {
		pool := status.Pools[id]
		if pool.OperatingStatus == model.OperatingDegraded {
			pool.OperatingStatus = model.OperatingOnline
		}
		head := func(b Beat) Pool {
			if _, begun := b.Pools[id]; !begun {
				b.Pools[id] = Pool{Status: poolWords[pool.OperatingStatus], Members: map[string]string{}}
			}
			return b.Pools[id]
		}
		head(part(poolRoom))
		for _, member := range slices.Sorted(maps.Keys(pool.Members)) {
			head(part(memberRoom)).Members[member] = memberWords[pool.Members[member].OperatingStatus]
		}
	}
	for i := range parts {
		r.Part, r.Parts = i, len(parts)
		parts[i].Reading = r
	}
	return parts
}

func emptyBeat() Beat {
	return Beat{Version: Totals, Listeners: map[string]Listener{}, Pools: map[string]Pool{}}
}

// Picture puts an amphora's beats together again. A part that is lost leaves its
// objects as an earlier reading had them. The zero value has seen no beat.
type Picture struct {
	// Reading is that of the latest part.
	Reading   Reading
	seen      map[int]bool
	listeners map[string]Listener
	pools     map[string]Pool
	objects   int
}

// mostObjects is more than a load balancer may have, and bounds what a host can have us keep.
const mostObjects = mostParts * partRoom

// Add takes a beat that is later than all before it.
func (p *Picture) Add(b Beat) {
	r, last := b.Reading, p.Reading
	if r == (Reading{}) || r.Revision != last.Revision || r.Parts != last.Parts || r.Boot != last.Boot || p.objects > mostObjects {
		*p = Picture{seen: map[int]bool{}, listeners: map[string]Listener{}, pools: map[string]Pool{}}
	}
	if r == (Reading{}) {
		return
	}
	p.Reading, p.seen[r.Part] = r, true
	maps.Copy(p.listeners, b.Listeners)
	for id, pool := range b.Pools {
		if members := p.pools[id].Members; members != nil {
			maps.Copy(members, pool.Members)
			pool.Members = members
		}
		p.pools[id] = pool
	}
	p.objects = len(p.listeners) + len(p.pools)
	for _, pool := range p.pools {
		p.objects += len(pool.Members)
	}
}

// Whole reports whether it has seen every part.
func (p *Picture) Whole() bool { return len(p.seen) > 0 && len(p.seen) == p.Reading.Parts }

// Status has the operating status of the load balancer and its objects, and nothing else.
func (p *Picture) Status() model.LoadBalancerStatus {
	status := model.LoadBalancerStatus{
		OperatingStatus: p.Reading.OperatingStatus, Listeners: map[string]model.ListenerStatus{}, Pools: map[string]model.PoolStatus{},
	}
	for id, listener := range p.listeners {
		status.Listeners[id] = model.ListenerStatus{OperatingStatus: listenerWords.meaning(listener.Status)}
	}
	for id, reported := range p.pools {
		pool := model.PoolStatus{OperatingStatus: poolWords.meaning(reported.Status), Members: map[string]model.MemberStatus{}}
		for id, word := range reported.Members {
			member := model.MemberStatus{OperatingStatus: memberWords.meaning(word)}
			if member.OperatingStatus == model.OperatingError && pool.OperatingStatus == model.OperatingOnline {
				pool.OperatingStatus = model.OperatingDegraded
			}
			pool.Members[id] = member
		}
		status.Pools[id] = pool
	}
	return status
}

// Counters has the amphora's own, for each listener whose counters it could read.
func (p *Picture) Counters() map[string]model.Statistics {
	counters := map[string]model.Statistics{}
	for id, listener := range p.listeners {
		if listener.Stats != nil {
			counters[id] = model.Statistics(*listener.Stats)
		}
	}
	return counters
}
