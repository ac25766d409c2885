package octavia

import (
	"context"
	"log/slog"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"github.com/plumbline/plumbline/state/model"
	"github.com/plumbline/plumbline/state/octavia/record"
	"github.com/plumbline/plumbline/state/octavia/store"
	"github.com/plumbline/plumbline/state/octavia/tenant"
)

// surroundings stand in for the networks and the host of one keeper, which the test steps.
type surroundings struct {
	*testing.T
	tenant.Networks
	k      *keeper
	outage error
}

func (s *surroundings) Plug(context.Context, tenant.Needs) (tenant.Plugs, error) {
	return tenant.Plugs{VIP: model.VIP{Address: netip.MustParsePrefix("10.1.0.5/24"), Switch: "lan"}}, s.outage
}

func (*surroundings) Status(context.Context, string) model.LoadBalancerStatus {
	return model.LoadBalancerStatus{OperatingStatus: model.OperatingOffline}
}

func (s *surroundings) Progress() (map[string]model.Progress, error) { return nil, s.outage }

// whileRenaming has a load balancer that is ONLINE, with an update pending.
func whileRenaming(t *testing.T) *surroundings {
	stored, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store.db")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stored.Close() })
	lb := &record.LoadBalancer{Object: record.NewObject(), Provider: model.ProviderOVN, Shape: record.Shape{Topology: model.Single}}
	lb.OperatingStatus = model.OperatingOnline
	record.Edit(lb)
	lb.Name = "new"
	lb.Begin()
	if err := stored.Update(t.Context(), func(tx *store.Tx) error { return tx.Put(lb) }); err != nil {
		t.Fatal(err)
	}
	s := &surroundings{T: t}
	s.k = &keeper{Source: NewSource(Options{Store: stored, Networks: s}), id: lb.ID, log: slog.New(slog.DiscardHandler), secrets: map[string]record.Secret{}}
	s.k.host = s
	return s
}

func (s *surroundings) step(want record.Status) {
	s.Helper()
	if _, err := s.k.step(s.Context()); err != nil || s.k.entry.ProvisioningStatus != want {
		s.Fatalf("it is %s, want %s: %v %s", s.k.entry.ProvisioningStatus, want, err, s.k.entry.Failure)
	}
}

func (s *surroundings) hostSays(p model.Progress) { s.k.seen = sighting{s.k.wish, true, p} }

func TestWaitingForAServiceLeavesTheHostItsTime(t *testing.T) {
	s := whileRenaming(t)
	s.outage = tenant.ErrUnavailable
	s.step(record.PendingUpdate)
	s.k.attempt.troubled[servicePatience] = time.Now().Add(-2 * hostPatience)

	s.outage, s.k.outdated = nil, true
	s.step(record.PendingUpdate)
	s.hostSays(model.Progress{Revision: 1, Problem: "the port is not bound yet"})
	s.step(record.PendingUpdate)

	s.k.attempt.troubled[hostPatience] = time.Now().Add(-hostPatience)
	s.step(record.Error)
}

func TestTheStatusOfAFailedChangeIsNotStored(t *testing.T) {
	s := whileRenaming(t)
	s.step(record.PendingUpdate)
	refusal := model.Progress{Revision: 1, Problem: "refused", Hopeless: true}
	s.hostSays(refusal)
	s.step(record.Error)

	s.step(record.Error)
	s.hostSays(refusal) // It has the old load balancer again, and has made no pass yet.
	s.step(record.Error)
	if e := s.k.entry; e.OperatingStatus != model.OperatingOnline || e.Obstacle != "" {
		t.Errorf("it is %s, with the obstacle %q", e.OperatingStatus, e.Obstacle)
	}

	s.hostSays(model.Progress{Revision: s.k.wish.lb.Revision})
	s.step(record.Error)
	if got := s.k.entry.OperatingStatus; got != model.OperatingOffline {
		t.Errorf("after the pass it is %s", got)
	}
}

func TestASlowLoadBalancerDelaysTheStartOnlySoLong(t *testing.T) {
	s := NewSource(Options{})
	s.site, s.read, s.dirty, s.hosted["slow"] = &model.Reading{}, true, true, true
	s.keepers = map[string]*keeper{"slow": {}, "quick": {wish: &wish{lb: &model.LoadBalancer{ID: "quick"}}}}
	s.made = time.Now().Add(time.Hour)
	if _, _, due := s.nextReading(); due {
		t.Error("it did not wait")
	}
	s.made = time.Now().Add(-startPatience)
	if r, _, due := s.nextReading(); !due || len(r.Intent.LoadBalancers) != 1 || r.Intent.Unknown[model.LoadBalancerScope("slow")] == "" {
		t.Errorf("due: %t, with %+v", due, r.Intent)
	}
}

// A later survey would find it undeclared, and the host would remove it.
func TestWhatAFailedSurveyMayHaveMissedIsLeftAlone(t *testing.T) {
	s := NewSource(Options{})
	s.Oversee(&surroundings{outage: tenant.ErrUnavailable})
	s.site, s.read, s.dirty = &model.Reading{}, true, true
	s.keepers = map[string]*keeper{"web": {wish: &wish{unknown: "Neutron is away"}}}
	if r, _, _ := s.nextReading(); r.Intent.Unknown[model.LoadBalancerScope("web")] == "" {
		t.Errorf("got %+v", r.Intent)
	}
}

func (*surroundings) Spares() map[string]model.Progress { return nil }
