// Package cluster is the source for hosts that share VPNs on OVN without Neutron.
// It wraps the source of the whole cluster's intent, and yields this host's share.
//
// OVN's databases are the only coordination. Every host writes a heartbeat, and
// every host schedules: they come to the same result, and a compare-and-swap lets
// one of them write it. docs/ovn.md has the rules.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"reflect"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// Source passes its upstream's readings on unchanged while they name no cluster.
type Source struct {
	upstream model.Source
	instance string
	journal  *journal
	wake     chan struct{}

	// turn is held for a round or an operator's order.
	turn     sync.Mutex
	resident *resident // nil outside a cluster

	mu       sync.Mutex
	deliver  func(model.Reading)
	latest   model.Reading
	settings settings
	// gateways are those of the last valid reading, and wish of the last confirmed
	// one. Until there is such a reading, they are of what is sound in the latest.
	gateways []model.VPN
	wasValid bool
	wish     *wish
	parting  bool // the intent no longer names the cluster
	reports  map[string]report
	// ran has the router of each gateway that was this host's, by name.
	ran map[string]string

	standing *standing // nil until the first round has ended
	cutOff   error     // why the databases have not been heard from in time
	overdue  bool      // and that has lasted until others may take over
}

// NewSource returns a source that has contacted nothing yet.
func NewSource(upstream model.Source, instance string, log *slog.Logger) *Source {
	return &Source{
		upstream: upstream, instance: instance, journal: newJournal(log), wake: make(chan struct{}, 1),
		reports: map[string]report{}, ran: map[string]string{},
	}
}

func (s *Source) String() string { return s.upstream.String() }

// Watch delivers a reading for each of the upstream's, and for each change of placement.
func (s *Source) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	before := noted(s.instance)
	s.deliver, s.settings, s.ran = deliver, before.Settings, before.Gateways
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return s.upstream.Watch(ctx, reload, s.take) })
	parts.Go(func() error {
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-s.wake:
			}
			if err := s.reside(ctx); err != nil {
				return err
			}
		}
	})
	return parts.Wait()
}

// Report takes a gateway's status, for the next heartbeat to publish.
func (s *Source) Report(vpn string, status model.VPNStatus) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if router, routed := s.ran[vpn]; routed {
		s.reports[router] = reportOf(vpn, status)
	}
}

func (s *Source) hint() { wait.Nudge(s.wake) }

func (s *Source) take(r model.Reading) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = r
	if valid := r.Err == nil; valid || r.Usable && !s.wasValid {
		s.gateways, s.wasValid = r.Intent.RouterGateways(), valid
		named := settingsOf(r.Intent)
		// A file that was cut short may lack the settings that follow the endpoints.
		if !named.none() && (s.wish == nil || r.Confirmed) {
			s.settings = named
		}
		if valid && r.Confirmed {
			s.wish, s.parting = wishOf(r.Intent), named.none()
		} else if !valid {
			s.wish = partialWishOf(r.Intent)
		}
	}
	s.emit()
	s.hint()
}

// reside takes part in the cluster until the settings change or ctx ends.
func (s *Source) reside(ctx context.Context) error {
	now, _, _ := s.inputs()
	if now.none() {
		return nil
	}
	db, err := now.connect(s.instance, callBeats*now.interval(), s.hint)
	if err != nil {
		return err
	}
	defer db.Close()
	r := &resident{member: member{settings: now, instance: s.instance, db: db}, journal: s.journal, now: time.Now}
	s.seat(r)
	defer s.seat(nil)

	// It runs out one heartbeat before the others' patience can.
	lease := now.DeadAfter - now.interval()
	expiry := time.AfterFunc(lease, s.expire)
	defer expiry.Stop()
	for ticks := time.Tick(now.interval()); ; {
		current, w, reports := s.inputs()
		if ctx.Err() != nil {
			s.pause(ctx, r, w, reports)
			return nil
		} else if current != now {
			s.hint()
			return nil
		}
		began := time.Now()
		if s.round(ctx, r, w, reports) == nil {
			expiry.Reset(lease - time.Since(began))
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		case <-s.wake:
		}
	}
}

func (s *Source) inputs() (settings, *wish, map[string]report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settings, s.wish, maps.Clone(s.reports)
}

func (s *Source) seat(r *resident) {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.resident = r
}

func (s *Source) round(ctx context.Context, r *resident, w *wish, reports map[string]report) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	err := r.round(ctx, w, reports)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.journal.observed(r, w, err)
	s.mu.Lock()
	parting := s.parting && s.wish == w
	s.mu.Unlock()
	left := parting && err == nil && r.idle() && r.leave(ctx) == nil

	s.mu.Lock()
	defer s.mu.Unlock()
	st, before, wasCutOff := r.standing(r.retired), s.standing, s.cutOff
	if st.routers == nil && before != nil { // With new settings, what was known stands until more is.
		st = *before
	}
	s.standing = &st
	switch {
	case left && s.parting:
		s.settings, s.standing = settings{}, nil
		_ = rundir.Remove(notePath(s.instance)) // A reading may have written it again.
		fallthrough
	case err == nil:
		s.cutOff, s.overdue = nil, false
	case st.routers == nil || s.overdue:
		s.cutOff = err
	}
	if !reflect.DeepEqual(before, s.standing) || fmt.Sprint(wasCutOff) != fmt.Sprint(s.cutOff) {
		s.emit()
	}
	return err
}

// idle reports whether the cluster has no more need of a host that wants no router.
func (r *resident) idle() bool {
	return !r.holdsAny() && r.knowsOthers(r.census.lastContact)
}

func (s *Source) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cutOff, s.overdue = cmp.Or(s.cutOff, errors.New("no heartbeat has reached OVN's databases in time")), true
	if s.settings.Withdraws && len(s.ran) > 0 {
		s.journal.log.Error("cut off from OVN's databases: withdrawing every gateway on a router")
	}
	if s.standing == nil {
		s.standing = &standing{}
	}
	s.emit()
}

// pause asks the others for the grace that a restart needs.
func (s *Source) pause(ctx context.Context, r *resident, w *wish, reports map[string]report) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if r.chassis == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := r.stop(ctx, w, reports); err != nil {
		s.journal.log.Warn("the other hosts will take this stop for a death", "error", err)
	}
}
