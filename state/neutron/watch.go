package neutron

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/plumbline/plumbline/internal/ovn"
	"github.com/plumbline/plumbline/state/model"
)

const (
	// A fetch by RPC opens a write transaction and scans the cloud's subnets.
	refetchEvery = 2 * time.Minute
	pollEvery    = 3 * time.Second
	// A gateway's ports cost a call each, and hardly ever change unannounced.
	linksLast = 15 * time.Minute
	// The transaction that makes a gateway's ports is over by then.
	committedWithin = 15 * time.Second
)

// watch is the state of one [Source.Watch].
type watch struct {
	*Source
	deliver func(model.Reading)

	due        time.Time // of the next fetch
	retry      backoff
	failure    error // of the last fetch
	statusDue  time.Time
	statusWait backoff

	linksSince time.Time
	staleLinks map[string]bool
	portsStale bool
	// Until then a notice may come from the queue's backlog; zero until a fetch has succeeded.
	backlogEnd time.Time
	released   map[string]bool
	doubt      doubt
}

// Watch delivers the intent now and at each change, keeps the agent alive in
// OVN and sends status, until ctx ends. A signal on reload forces a fetch. It
// fails only if the host is misnamed from the start.
func (s *Source) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	if err := s.openSouthbound(&ovn.Hints{
		Presence: func() { nudge(s.presence.hints) },
		VPNPort:  func(string) { s.inbox.post(func(m *mail) { m.ports = true }) },
	}); err != nil {
		return err
	}
	if err := s.presence.establish(ctx, false); errors.Is(err, errWrongHost) {
		return err
	}

	var running sync.WaitGroup
	defer running.Wait()
	// While the agent looked dead, the server sent it nothing.
	running.Go(func() {
		s.presence.keep(ctx, func() { s.inbox.post(func(m *mail) { m.refetch, m.ports = true, true }) })
	})
	w := &watch{Source: s, deliver: deliver, portsStale: true, staleLinks: map[string]bool{}, released: map[string]bool{}}
	if rpc, calls := s.server.(rpcServer); calls {
		running.Go(func() { rpc.serve(ctx, s.inbox) })
		w.due = time.Now().Add(time.Second) // Connecting asks for the first fetch; this one reports a failure to.
	}
	for {
		next := w.due
		if !w.statusDue.IsZero() && w.statusDue.Before(next) {
			next = w.statusDue
		}
		select {
		case <-ctx.Done():
			return nil
		case <-reload:
			w.due, w.linksSince, w.portsStale = time.Time{}, time.Time{}, true
		case <-s.inbox.arrived:
		case <-time.After(time.Until(next)):
		}
		w.step(ctx, s.inbox.take(ctx))
	}
}

func (w *watch) step(ctx context.Context, m mail) {
	if m.reconnected {
		w.backlogEnd = time.Time{}
	}
	backlog := w.backlogEnd.IsZero() || time.Now().Before(w.backlogEnd)
	w.doubt.named = union(w.doubt.named, slices.Concat(m.updated, m.released))
	moved := w.readPorts(ctx, m.ports)
	switch {
	case m.refetch || moved || !time.Now().Before(w.due) || len(m.released) > 0 && backlog:
		w.refetch(ctx)
		w.publish(ctx)
	case len(m.released) > 0:
		w.release(m.released)
		w.publish(ctx)
	}

	maps.Copy(w.observed, m.statuses)
	hosted := w.cloud.byRouter()
	maps.DeleteFunc(w.observed, func(router string, _ model.VPNStatus) bool { return hosted[router] == nil })
	w.reportStatus(ctx)
}

// readPorts reports whether OVN has moved a port to or from here, or lost one. Who
// holds a port does not count: that changes through our own work.
func (w *watch) readPorts(ctx context.Context, hinted bool) (changed bool) {
	if w.portsStale = w.portsStale || hinted; !w.portsStale {
		return false
	}
	ports, err := w.presence.southbound.VPNPorts(ctx)
	if err != nil {
		return false // Presence reports the outage, and its end.
	}
	here := func(ports []ovn.VPNPort) map[string]string {
		routerOf := map[string]string{}
		for _, p := range ports {
			if w.wantedHere(p) {
				routerOf[p.LogicalPort] = p.Router
			}
		}
		return routerOf
	}
	was, is := here(w.ports), here(ports)
	for id, router := range is {
		if links, known := w.cloud.links[router]; known && id != links.Gateway.ID && id != links.Transit.ID {
			w.staleLinks[router] = true
		}
	}
	// The server puts a new port into OVN before it commits it. A fetch then would
	// only get in its way, and a new service has no connection yet.
	maps.DeleteFunc(is, func(id, _ string) bool {
		isNew := !slices.ContainsFunc(w.ports, func(p ovn.VPNPort) bool { return p.LogicalPort == id })
		if soon := time.Now().Add(committedWithin); isNew && soon.Before(w.due) {
			w.due = soon
		}
		return isNew
	})
	w.ports, w.portsStale = ports, false
	return !maps.Equal(was, is)
}

func (w *watch) refetch(ctx context.Context) {
	if chassis, err := w.presence.state(); chassis.Name == "" || errors.Is(err, errWrongHost) {
		w.failure, w.due = err, time.Now().Add(w.retry.next())
		return
	}
	known, since := maps.Clone(w.cloud.links), w.linksSince
	maps.DeleteFunc(known, func(router string, _ routerLinks) bool { return w.staleLinks[router] })
	if time.Since(since) > linksLast {
		known, since = nil, time.Now()
	}
	if w.failure = w.fetch(ctx, known); w.failure != nil {
		w.due = time.Now().Add(w.retry.next())
		return
	}
	w.linksSince, w.statusDue, w.backlogEnd = since, time.Time{}, cmp.Or(w.backlogEnd, time.Now().Add(burstLimit))
	clear(w.staleLinks)
	hosted := slices.Collect(maps.Keys(w.cloud.byRouter()))
	maps.DeleteFunc(w.released, func(router string, _ bool) bool { return slices.Contains(hosted, router) })
	if w.doubt.weigh(hosted, w.evidence(), time.Now()); w.doubt.standing {
		w.presence.remind()
	}

	switch {
	case w.doubt.standing || len(w.cloud.unknown) > 0:
		w.due = time.Now().Add(w.retry.next())
	case w.options.Database:
		w.due, w.retry = time.Now().Add(jittered(pollEvery)), backoff{}
	default:
		w.due, w.retry = time.Now().Add(jittered(refetchEvery)), backoff{}
	}
}

func (w *watch) evidence() evidence {
	switch _, absent := w.presence.state(); {
	case w.options.Database:
		return agrees // Its answer does not depend on what a process remembers.
	case absent != nil || w.portsStale:
		return silent
	case slices.ContainsFunc(w.ports, w.wantedHere):
		return contradicts
	}
	return agrees
}

// release lets routers go on the server's word, and leaves the operator time to place them.
func (w *watch) release(routers []string) {
	for _, router := range routers {
		w.released[router] = true
	}
	w.cloud.services = slices.DeleteFunc(w.cloud.services, func(s service) bool { return w.released[s.RouterID] })
	if w.retry == (backoff{}) {
		w.due = time.Now().Add(jittered(refetchEvery))
	}
}

func (w *watch) publish(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	r := model.Reading{Err: w.failure, Independent: true}
	if r.Err == nil {
		r.Intent, r.Confirmed = intentOf(w.cloud, w.settings), !w.doubt.standing
	}
	if _, absent := w.presence.state(); absent != nil && r.Err == nil {
		r.Warnings = []string{"the server may take this agent for dead: " + absent.Error()}
	}
	gone := maps.Clone(w.released)
	for _, p := range w.ports {
		if p.Gateway && p.Requested != "" && !w.wantedHere(p) {
			gone[p.Router] = true
		}
	}
	hosted := w.cloud.byRouter()
	for _, router := range slices.Sorted(maps.Keys(gone)) {
		if hosted[router] == nil && w.cloud.links != nil {
			r.Moved = append(r.Moved, model.VPNScope(router))
		}
	}
	w.deliver(r)
}

func (w *watch) reportStatus(ctx context.Context) {
	if !w.ReportsStatus() || time.Now().Before(w.statusDue) {
		return
	}
	err := w.sendStatus(ctx)
	if err == nil {
		w.statusDue, w.statusWait = time.Time{}, backoff{}
		return
	}
	if w.statusWait == (backoff{}) && ctx.Err() == nil {
		w.options.Log.Error("Neutron's status is out of date until this is mended", "error", err)
	}
	w.statusDue = time.Now().Add(w.statusWait.next())
}

// backoff doubles from half a second to ten, with jitter.
type backoff struct{ last time.Duration }

func (b *backoff) next() time.Duration {
	b.last = min(max(2*b.last, 500*time.Millisecond), 10*time.Second)
	return jittered(b.last)
}

func jittered(d time.Duration) time.Duration { return d*3/4 + rand.N(d/2) }
