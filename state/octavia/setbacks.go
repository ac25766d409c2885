package octavia

import (
	"errors"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/record"
	"github.com/plumbline/plumbline/internal/octavia/tenant"
)

const (
	// buildPatience is how long a host may have trouble with a new amphora before another is tried.
	buildPatience = 10 * time.Second
	// shunFor is how long a setback is held against a host.
	shunFor = 10 * time.Minute
	// After this many setbacks in that time, the fault is taken for the load balancer's own.
	setbacksAtMost = 3
)

// setback is the failure of an amphora on a host that lives.
type setback struct {
	host string
	when time.Time
}

// repute is what a host has failed at since its agent started.
type repute struct {
	balked  time.Time // when it could not build an amphora, unless it has built one since
	spoiled string    // why a load balancer that worked could not move there
}

// balk is empty unless a new amphora might be built on another host, and is not on its own.
func (k *keeper) balk(a record.Amphora) string {
	if !a.Unbuilt() || k.prepared.stage.revision != k.Revision {
		return ""
	} else if refusal, is := errors.AsType[tenant.HostError](k.prepared.err); is && refusal.Host == a.Host {
		return refusal.Error()
	}
	var waited time.Duration
	if told := k.currentAttempt().told; !told.IsZero() {
		waited = time.Since(told)
	}
	switch s := k.sighting(a); {
	case s.Problem != "" && s.Revision == k.Revision && (a.Status == record.AmphoraError || waited >= buildPatience):
		return s.trouble()
	case s.action == 0 && s.punctual && waited >= hostPatience: // It has not even taken up the order.
		return unfinished(a.Host)
	}
	return ""
}

// wayBack names the host to return to from a move that has failed, even if that is drained.
func (k *keeper) wayBack(m move) string {
	if host := k.origins[m.role]; m.cause == failed && m.old.Unbuilt() && host != m.old.Host && k.roster.condition(host).punctual {
		return host
	}
	return ""
}

func (k *keeper) isSetback(m move) bool { return m.cause == failed && k.sighting(m.old).punctual }

// shunned has the host of each recent setback.
func (k *keeper) shunned() (hosts []string) {
	for _, s := range k.setbacks {
		if time.Since(s.when) < shunFor && s.when.After(k.roster.lastForgiven()) {
			hosts = append(hosts, s.host)
		}
	}
	return hosts
}

// remember is told of each move that has begun.
func (k *keeper) remember(m move) {
	delete(k.origins, m.role)
	if m.cause != failed && m.old.Status == record.AmphoraAllocated {
		k.origins[m.role] = m.old.Host
	}
	if !k.isSetback(m) {
		return
	}
	k.setbacks = append(k.setbacks[max(0, len(k.setbacks)-setbacksAtMost):], setback{m.old.Host, time.Now()})
	if m.old.Unbuilt() {
		k.roster.blame(m.old.Host, m.reason, k.moving)
	}
}

// blame is for a host that could not build an amphora, which may have been moved there from where it worked.
func (r *roster) blame(name, why string, moved bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h := r.hosts[name]; h != nil {
		if h.balked = time.Now(); moved {
			h.spoiled = why
		}
	}
}

// redeem is for a host that has built an amphora.
func (r *roster) redeem(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h := r.hosts[name]; h != nil {
		h.balked = time.Time{}
	}
}

// forgive is for when an operator orders a drain, and may have mended something. The caller holds the lock.
func (r *roster) forgive() {
	r.forgiven = time.Now()
	for _, h := range r.hosts {
		h.repute = repute{}
	}
}

func (r *roster) lastForgiven() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.forgiven
}
