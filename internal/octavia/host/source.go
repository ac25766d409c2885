// Package host is the source of an agent that runs load balancers for the API's
// controllers. It delivers what they assign, and reports what has come of that.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/octavia/heartbeat"
	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// outageAfter is how long a host may hear no leader before it says so. It is
// less than the silence after which its load balancers are given to others.
const outageAfter = 3 * time.Second

// lookEvery finds what no pass tells of: a survey, or the start of an outage.
const lookEvery = 500 * time.Millisecond

// Link is a host's way to one controller. It makes one call at a time.
type Link interface {
	// String is empty while it leads nowhere.
	fmt.Stringer
	// Sync is that of [hostapi.Controller].
	Sync(ctx context.Context, report hostapi.Report) (*hostapi.Assignment, error)
	// Route is how heartbeats reach the controller that has just answered.
	Route() heartbeat.Route
}

// Options is what a [Source] works with.
type Options struct {
	Instance string
	// Site has all intent but the load balancers. Each of its readings is usable.
	Site model.Source
	// Links has one for each controller, and is not empty.
	Links []Link
	Log   *slog.Logger
}

// FixedSite is a site that never changes.
type FixedSite model.Intent

func (FixedSite) String() string { return "the settings" }

func (f FixedSite) Watch(_ context.Context, _ <-chan os.Signal, deliver func(model.Reading)) error {
	deliver(model.Reading{Intent: model.Intent(f), Confirmed: true})
	return nil
}

// Source joins a site and an assignment.
type Source struct {
	o       Options
	host    model.BalancerHost
	beats   *heartbeat.Sender
	machine string
	poke    chan struct{} // there may be something to deliver or report
	news    chan struct{} // the report has changed

	mu       sync.Mutex
	site     *model.Reading      // nil until the first
	assigned *hostapi.Assignment // likewise
	heard    time.Time           // when a leader last answered, or the source began
	failures []error             // by link, since then
	report   hostapi.Report
}

// NewSource has asked nobody yet.
func NewSource(o Options) *Source {
	return &Source{
		o: o, machine: machine(), beats: heartbeat.NewSender(o.Log), poke: make(chan struct{}, 1), news: make(chan struct{}, 1), failures: make([]error, len(o.Links)),
	}
}

// machine is the boot and the network namespace, so that it differs between containers too.
func machine() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without these, a namesake only goes unnoticed.
	network, _ := os.Readlink("/proc/self/ns/net")
	return strings.TrimSpace(string(boot)) + " " + network
}

func (s *Source) String() string {
	var names []string
	for _, link := range s.o.Links {
		if name := link.String(); name != "" {
			names = append(names, name)
		}
	}
	return "the load balancer API, by " + strings.Join(names, " or ")
}

// Oversee is called before [Source.Watch], with the host that it delivers to.
func (s *Source) Oversee(host model.BalancerHost) { s.host = host }

// Passed is told that the host's progress may have changed.
func (s *Source) Passed() { wait.Nudge(s.poke) }

// Watch follows the controllers until ctx ends. It fails only if the site does.
func (s *Source) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	s.heard = time.Now()
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error {
		return s.o.Site.Watch(ctx, reload, func(r model.Reading) { s.change(func() { s.site = &r }) })
	})
	parts.Go(func() error {
		s.publish(ctx, deliver)
		return nil
	})
	parts.Go(func() error {
		s.converse(ctx)
		return nil
	})
	parts.Go(func() error {
		s.beats.Run(ctx, s.host.Status)
		return nil
	})
	return parts.Wait()
}

func (s *Source) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	wait.Nudge(s.poke)
}

// grounds is what a reading is made from.
type grounds struct {
	site     *model.Reading
	assigned *hostapi.Assignment
	outage   string // why no leader is heard, once that has lasted
}

func (s *Source) grounds() grounds {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := grounds{site: s.site, assigned: s.assigned}
	if time.Since(s.heard) < outageAfter {
		return g
	}
	var reasons []string
	for i, link := range s.o.Links {
		if name := link.String(); name != "" {
			reasons = append(reasons, fmt.Sprint(name, ": ", cmp.Or(s.failures[i], errors.New("no answer yet"))))
		}
	}
	g.outage = "no leader answers: " + strings.Join(reasons, "; ")
	return g
}

// publish delivers each new reading, and keeps the report up to date.
func (s *Source) publish(ctx context.Context, deliver func(model.Reading)) {
	cache, probes := cache{instance: s.o.Instance, log: s.o.Log}, newProbes(ctx, s.host, s.Passed)
	defer probes.close()
	var delivered grounds
	var unnamed []string
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.poke:
		case <-time.After(lookEvery):
		}
		began, g := time.Now(), s.grounds()
		if g.assigned != nil {
			g.assigned = cache.keep(g.assigned) // It comes first, so that a restart never brings back what has gone.
		} else if g.outage != "" {
			g.assigned = cache.recall()
		}
		if g.site == nil || g.assigned == nil && g.outage == "" {
			continue
		}
		now := s.unnamed(g.assigned)
		if !g.readsAs(delivered) || !slices.Equal(now, unnamed) {
			deliver(g.reading(now))
		}
		delivered, unnamed = g, now
		if g.assigned != nil {
			s.review(g, probes)
		}
		// A round costs more the more there are, so a burst of changes must share rounds.
		wait.For(ctx, 2*time.Since(began))
	}
}

// unnamed lists the scopes of the load balancers and spares that are here, and not in an assignment.
func (s *Source) unnamed(a *hostapi.Assignment) (scopes []string) {
	if a == nil {
		return nil
	}
	balancers, _ := s.host.Progress() // What a survey has missed is not touched, and is named once it is found.
	for _, lb := range a.LoadBalancers {
		delete(balancers, lb.ID)
	}
	for _, id := range slices.Concat(a.Remove, a.Leave, a.Clear, slices.Collect(maps.Keys(a.Unknown))) {
		delete(balancers, id)
	}
	for id := range balancers {
		scopes = append(scopes, model.LoadBalancerScope(id))
	}
	for id := range s.host.Spares() {
		if !slices.Contains(a.Spares, id) {
			scopes = append(scopes, model.SpareScope(id))
		}
	}
	slices.Sort(scopes)
	return scopes
}
