package agent

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/state/model"
)

// feed is one service's source, and what the daemon makes of it. Feeds are
// independent, so that one whose source is away holds up no other.
type feed struct {
	intake
	service    model.Service
	source     model.Source
	holdTimer  *time.Timer
	staleSince time.Time // since when the source has been unusable; zero if it is not
}

// feeds is in the order of [model.Services].
type feeds []*feed

func (d *daemon) newFeeds() (all feeds) {
	for _, service := range d.services {
		f := &feed{service: service, source: d.options.Sources[service], staleSince: time.Now()}
		f.holdTimer = time.AfterFunc(holdFor, func() { d.release(f, false) })
		f.holdTimer.Stop()
		all = append(all, f)
	}
	return all
}

// of returns an empty intake for a service that is not run.
func (all feeds) of(service model.Service) intake {
	if i := slices.IndexFunc(all, func(f *feed) bool { return f.service == service }); i >= 0 {
		return all[i].intake
	}
	return intake{}
}

// acting puts together what each service acts on.
func (all feeds) acting() (intent model.Intent) {
	for _, f := range all {
		if f.acting != nil {
			intent = intent.With(f.service, *f.acting)
		}
	}
	return intent
}

func (all feeds) moved() (scopes []string) {
	for _, f := range all {
		scopes = append(scopes, f.latest.Moved...)
	}
	return scopes
}

// complaints lists once each what the sources say, since several may read one file.
func (all feeds) complaints() (faults, warnings []string) {
	for _, f := range all {
		if err := f.latest.Fault(); err != nil && !slices.Contains(faults, err.Error()) {
			faults = append(faults, err.Error())
		}
		warnings = append(warnings, f.latest.Warnings...)
	}
	return faults, warnings
}

func (all feeds) String() string {
	var names []string
	for _, f := range all {
		if name := f.source.String(); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}

// watch follows every source until ctx ends or one fails.
func (d *daemon) watch(ctx context.Context) error {
	all, ctx := errgroup.WithContext(ctx)
	reloads := make([]chan os.Signal, len(d.feeds))
	for i, f := range d.feeds {
		reloads[i] = make(chan os.Signal, 1)
		all.Go(func() error {
			defer f.holdTimer.Stop()
			return f.source.Watch(ctx, reloads[i], func(r model.Reading) { d.take(f, r) })
		})
	}
	for {
		select {
		case <-ctx.Done():
			return all.Wait()
		case signal := <-d.options.Reload:
			for _, reload := range reloads {
				select {
				case reload <- signal:
				default:
				}
			}
		}
	}
}

// take is given each reading of a source.
func (d *daemon) take(f *feed, r model.Reading) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.Fault() == nil {
		f.staleSince = time.Time{}
	} else if f.staleSince.IsZero() {
		f.staleSince = time.Now()
	}
	f.latest = r
	d.journal.sources(d.feeds.complaints())
	d.reconsider(f)
}

// release lets a held change through, when asked to or when its time is up.
func (d *daemon) release(f *feed, asked bool) (scopes []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	hold := f.hold
	if hold == nil || !asked && time.Now().Before(hold.Until) {
		return nil
	}
	d.log.Warn("the held change goes ahead", "removes", len(hold.Scopes), "confirmed", asked)
	f.release()
	d.reconsider(f)
	return hold.Scopes
}

func (d *daemon) reconsider(f *feed) {
	before := f.hold
	present := slices.DeleteFunc(slices.Sorted(maps.Keys(d.loop.Standings())), func(scope string) bool { return model.ServiceOf(scope) != f.service })
	f.consider(present, time.Now())
	if hold := f.hold; hold != nil && hold != before {
		d.log.Error(hold.message(), "scopes", hold.Scopes)
		f.holdTimer.Reset(time.Until(hold.Until))
	}
	d.declare()
}
