package neutron

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

const (
	// A fetch by RPC opens a write transaction and scans the cloud's subnets.
	refetchEvery = 2 * time.Minute
	pollEvery    = 3 * time.Second
	// A gateway's ports cost a call each, and hardly ever change unannounced.
	linksLast = 15 * time.Minute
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
	// Until then a notice may come from the queue's backlog; zero until a fetch has succeeded.
	backlogEnd time.Time
	released   map[string]bool
	doubt      doubt
}

// Watch delivers the intent now and at each change, keeps the agent alive in
// OVN and sends status, until ctx ends. A signal on reload forces a fetch. It
// fails only at its start, as when the host is misnamed.
func (s *Source) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	var running sync.WaitGroup
	defer running.Wait()
	if err := s.flavour.follow(ctx, s.inbox, &running); err != nil {
		return err
	}
	w := &watch{Source: s, deliver: deliver, staleLinks: map[string]bool{}, released: map[string]bool{}}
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
			w.due, w.linksSince = time.Time{}, time.Time{}
			s.inbox.post(func(m *mail) { m.ports = true })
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
	moved := w.flavour.look(ctx, w, m)
	switch {
	case m.refetch || moved || !time.Now().Before(w.due) || len(m.released) > 0 && backlog:
		if w.refetch(ctx); w.failure != nil { // No answer settles the notices, so those count that are fresh or borne out.
			departed := w.flavour.departed()
			w.release(slices.DeleteFunc(m.released, func(router string) bool { return backlog && !slices.Contains(departed, router) }))
		}
		w.publish(ctx)
	case len(m.released) > 0:
		w.release(m.released)
		w.publish(ctx)
	}

	for router, status := range m.statuses {
		if w.observed[router].Status == model.Standby {
			w.cloud.forgetStatus(router) // Another host has been reporting.
		}
		w.observed[router] = status
	}
	hosted := w.cloud.byRouter()
	if w.failure != nil {
		for _, router := range w.flavour.departed() {
			delete(hosted, router) // Its new host's status must not be overwritten.
		}
	}
	maps.DeleteFunc(w.observed, func(router string, _ model.VPNStatus) bool { return hosted[router] == nil })
	w.reportStatus(ctx)
}

func (w *watch) refetch(ctx context.Context) {
	known, since := maps.Clone(w.cloud.links), w.linksSince
	maps.DeleteFunc(known, func(router string, _ routerLinks) bool { return w.staleLinks[router] })
	if time.Since(since) > linksLast {
		known, since = nil, time.Now()
	}
	if w.failure = w.fetch(ctx, known); w.failure != nil {
		w.due = time.Now().Add(w.retry.next())
		w.doubt.restart()
		return
	}
	w.linksSince, w.statusDue, w.backlogEnd = since, time.Time{}, cmp.Or(w.backlogEnd, time.Now().Add(burstLimit))
	clear(w.staleLinks)
	hosted := w.cloud.routers()
	maps.DeleteFunc(w.released, func(router string, _ bool) bool { return slices.Contains(hosted, router) })
	if w.doubt.weigh(hosted, w.evidence(), time.Now()); w.doubt.standing {
		w.flavour.remind()
	}

	switch {
	case w.doubt.standing || w.doubt.overruled(time.Now()) || len(w.cloud.unknown) > 0:
		w.due = time.Now().Add(w.retry.next())
	case w.options.Database:
		w.due, w.retry = time.Now().Add(jittered(pollEvery)), backoff{}
	default:
		w.due, w.retry = time.Now().Add(jittered(refetchEvery)), backoff{}
	}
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
		r.Intent, r.Confirmed, r.Warnings = w.intent(), !w.doubt.standing, w.flavour.warnings()
	}
	hosted := w.cloud.byRouter()
	for _, router := range union(slices.Sorted(maps.Keys(w.released)), w.flavour.departed()) {
		if hosted[router] == nil && w.cloud.services != nil {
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
