package octavia

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/plumbline/plumbline/internal/octavia/hostapi"
	"github.com/plumbline/plumbline/internal/octavia/store"
	"github.com/plumbline/plumbline/state/model"
)

// sync is [hostapi.Controller.Sync].
func (l *leader) sync(ctx context.Context, name string, report hostapi.Report) (*hostapi.Assignment, error) {
	if err := l.roster.hear(name, report); err != nil {
		return nil, err
	} else if report.Stopping { // This controller may be about to stop too.
		return nil, l.roster.record(store.Under(ctx, l.term.number))
	}
	for held := time.After(hostapi.Hold); ; {
		a, revised, err := l.roster.answer(name, report)
		if !l.term.holds() {
			return nil, hostapi.Standby{}
		} else if revised == nil {
			return a, err
		}
		select {
		case <-revised:
		case <-l.term.over:
		case <-held:
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func notEnrolled(name string) error {
	return fmt.Errorf("the store has no host %s: it has been removed, or has not joined", name)
}

// hear takes a report, and wakes the keepers that it has news for.
func (r *roster) hear(name string, report hostapi.Report) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.hosts[name]
	switch {
	case h == nil:
		return notEnrolled(name)
	case h.report.Stopping && h.report.Run == report.Run: // The farewell has overtaken it.
		return nil
	case report.Machine != h.report.Machine && time.Since(h.called) < lateAfter: // Both would put its VIPs on the network.
		return fmt.Errorf("another machine is calling as host %s, and each needs a name of its own", name)
	}
	before, confirmed, wasPunctual := h.report, h.confirmed, h.condition().punctual
	if h.called, h.report, h.confirmed = time.Now(), report, 0; report.Run != before.Run {
		h.repute = repute{}
	}
	if number, ours := strings.CutPrefix(report.Version, r.edition+"."); ours {
		h.confirmed, _ = strconv.ParseInt(number, 10, 64)
	}
	if r.health.Called(name, report.Run); report.Stopping {
		r.health.Stopping(name)
		r.setLiveness(h, model.Stopped)
	} else {
		r.setLiveness(h, model.Alive)
	}

	if !wasPunctual || before.Unsurveyed != report.Unsurveyed {
		r.wakeAll()
	}
	for id, o := range h.orders {
		was, had := before.LoadBalancers[id]
		is, has := report.LoadBalancers[id]
		if confirmed < o.since && o.since <= h.confirmed || had != has || !reflect.DeepEqual(was, is) {
			r.wake(id)
		}
	}
	if confirmed < h.sparesSince || !reflect.DeepEqual(before.Spares, report.Spares) {
		r.wake("")
	}
	return nil
}

// answer returns what to tell a host now, or else what to wait for.
func (r *roster) answer(name string, report hostapi.Report) (_ *hostapi.Assignment, revised <-chan struct{}, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.hosts[name]
	if h == nil {
		return nil, nil, notEnrolled(name)
	} else if !r.begun {
		return nil, h.revised, nil
	}
	if beats := r.health.Orders(name); !beats.Equal(h.beats) {
		h.beats = beats
		r.revise(h)
	}
	if r.versionOf(h) != report.Version {
		return r.assignment(h), nil, nil
	} else if report.Wait {
		return nil, h.revised, nil
	}
	return nil, nil, nil
}
