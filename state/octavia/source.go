// Package octavia carries out what the load balancer API has stored. It is a
// source of intent like any other, and never touches the host: it delivers the
// stored load balancers, hears how their passes went, and writes that back.
//
// Each step follows from what is stored and can be repeated, so there is no
// progress to save, and recovery from a crash is an ordinary start.
package octavia

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia/store"
	"github.com/plumbline/plumbline/state/octavia/tenant"
)

// errands is how many load balancers may be asking for ports and secrets at once.
const errands = 8

// startPatience is how long the first reading waits for every load balancer to be prepared.
const startPatience = 10 * time.Second

// Site is the source of all intent but the load balancers. Each of its readings is usable.
type Site interface {
	Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error
}

// FixedSite is a [Site] that never changes.
type FixedSite model.Intent

func (f FixedSite) Watch(_ context.Context, _ <-chan os.Signal, deliver func(model.Reading)) error {
	deliver(model.Reading{Intent: model.Intent(f), Confirmed: true})
	return nil
}

// Options is what a [Source] works with.
type Options struct {
	Store    *store.Store
	Site     Site
	Networks tenant.Networks
	Secrets  tenant.Secrets
	// Agent tells this host and instance from any other that uses the store.
	Agent string
	Log   *slog.Logger
}

// Source has one keeper for each stored load balancer, and puts together what they want.
type Source struct {
	Options
	host    model.BalancerHost
	made    time.Time
	errands *semaphore.Weighted
	poke    chan struct{}

	mu      sync.Mutex
	site    *model.Reading // nil until the first
	keepers map[string]*keeper
	read    bool  // the store has been, once
	outage  error // why it cannot be now
	dirty   bool  // there is a new reading to deliver
	begun   bool  // one with load balancers has been
	// hosted has the load balancers that the host may have anything of.
	hosted map[string]bool
	// unsurveyed means that the host could not say what it had at the start, and so may have any.
	unsurveyed bool
}

// NewSource has read nothing yet.
func NewSource(o Options) *Source {
	return &Source{
		Options: o, made: time.Now(), errands: semaphore.NewWeighted(errands), poke: make(chan struct{}, 1),
		keepers: map[string]*keeper{}, hosted: map[string]bool{},
	}
}

func (s *Source) String() string { return fmt.Sprint("the load balancer API, on ", s.Store) }

// Oversee is called before [Source.Watch], with the host that it delivers to.
func (s *Source) Oversee(host model.BalancerHost) {
	s.host = host
	found, err := host.Progress()
	s.unsurveyed = err != nil
	for id := range found {
		s.hosted[id] = true
	}
}

// Passed is told that the host's progress may have changed.
func (s *Source) Passed() { wait.Nudge(s.poke) }

// Watch runs the controller until ctx ends. It fails if the store has another agent.
func (s *Source) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return s.Site.Watch(ctx, reload, s.takeSite) })
	parts.Go(func() error { return s.follow(ctx) })
	parts.Go(func() error {
		s.sweepClaims(ctx)
		return nil
	})
	parts.Go(func() error {
		s.publish(ctx, deliver)
		return nil
	})
	return parts.Wait()
}

// change makes a change that a new reading must show.
func (s *Source) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	s.dirty = true
	wait.Nudge(s.poke)
}

func (s *Source) takeSite(r model.Reading) {
	s.change(func() {
		s.site = &r
		for _, k := range s.keepers {
			k.outdated = true
			wait.Nudge(k.wake)
		}
	})
}

// publish delivers each new reading, and tells the keepers what the host has made of it.
func (s *Source) publish(ctx context.Context, deliver func(model.Reading)) {
	delivered := map[string]*wish{}
	for leaving := false; ; {
		// No pass tells of a survey, or that the host has forgotten a scope that is gone.
		pause := time.Second
		if leaving {
			pause = 20 * time.Millisecond
		}
		select {
		case <-ctx.Done():
			return
		case <-s.poke:
		case <-time.After(pause):
		}
		began := time.Now()
		if reading, wishes, due := s.nextReading(); due {
			deliver(reading)
			delivered = wishes
		}
		leaving = s.relay(delivered)
		// A round costs more the more there are, so a burst of changes must share rounds.
		wait.For(ctx, 4*time.Since(began))
	}
}

func (s *Source) nextReading() (r model.Reading, wishes map[string]*wish, due bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	undecided := func(k *keeper) bool { return k.wish == nil }
	switch {
	case !s.dirty:
		return r, nil, false
	case s.outage != nil:
		s.dirty = false
		return model.Reading{Err: s.outage}, nil, true
	case s.site == nil || !s.read:
		return r, nil, false
	case !s.begun && time.Since(s.made) < startPatience && slices.ContainsFunc(slices.Collect(maps.Values(s.keepers)), undecided):
		return r, nil, false
	}
	s.dirty, s.begun = false, true
	if s.unsurveyed {
		for id := range s.keepers {
			s.hosted[id] = true
		}
		s.unsurveyed = false
	}

	r, wishes = *s.site, map[string]*wish{}
	r.Independent, r.Intent.Duty.Others, r.Intent.Unknown = true, model.Declarations{}, map[string]string{}
	for id := range s.hosted {
		if k := s.keepers[id]; k == nil {
			// Its record would be the last of it to go, so this is another store, or an old copy.
			r.Intent.Unknown[model.LoadBalancerScope(id)] = "the store has no such load balancer, so it is left as it is"
		} else if undecided(k) {
			r.Intent.Unknown[model.LoadBalancerScope(id)] = "it is being read from the store"
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.keepers)) {
		switch w := s.keepers[id].wish; {
		case w == nil:
		case w.lb != nil:
			r.Intent.LoadBalancers, s.hosted[id] = append(r.Intent.LoadBalancers, *w.lb), true
		case w.isNothing():
			r.Moved = append(r.Moved, model.LoadBalancerScope(id))
		case s.hosted[id]:
			r.Intent.Unknown[model.LoadBalancerScope(id)] = w.unknown
		}
		wishes[id] = s.keepers[id].wish
	}
	return r, wishes, true
}

// relay reports whether the host is well on its way to removing any.
func (s *Source) relay(delivered map[string]*wish) (leaving bool) {
	all, err := s.host.Progress()
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, k := range s.keepers {
		progress, present := all[id]
		if err != nil && !present {
			progress.Problem, present = err.Error(), true
		}
		if seen := (sighting{delivered[id], present, progress}); seen != k.seen {
			k.seen = seen
			wait.Nudge(k.wake)
		}
		leaving = leaving || present && progress.Problem == "" && delivered[id].isNothing()
	}
	return leaving
}
