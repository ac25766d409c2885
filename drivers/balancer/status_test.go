package balancer

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

// situation is a load balancer with one listener, whose pool has the members a and b, and what is reported of it.
type situation struct {
	Provider
	lb       model.LoadBalancer
	report   Report
	problems []engine.Problem
}

func (s *situation) Capabilities() model.Capabilities { return s.lb.Provider.Capabilities() }

func (s *situation) Status(context.Context, engine.Scope, model.LoadBalancer) Report { return s.report }

func (s *situation) members(down bool, a, b model.OperatingStatus) {
	s.report.Pools["p"] = PoolReport{Down: down, Members: map[string]MemberReport{"a": {Status: a}, "b": {Status: b}}}
}

func healthy() *situation {
	s := &situation{
		lb: model.LoadBalancer{
			Provider: model.ProviderAmphora, AdminStateUp: true,
			Listeners: []model.Listener{{ID: "l", AdminStateUp: true, DefaultPool: "p"}},
			Pools: []model.Pool{{
				ID: "p", AdminStateUp: true, HealthMonitor: &model.HealthMonitor{AdminStateUp: true},
				Members: []model.Member{{ID: "a", AdminStateUp: true}, {ID: "b", AdminStateUp: true}},
			}},
		},
		report: Report{
			Listeners: map[string]ListenerReport{"l": {}}, Pools: map[string]PoolReport{},
			Amphorae: map[string]model.AmphoraStatus{"1": {Status: model.Active}, "2": {Status: model.Standby}},
		},
	}
	s.members(false, model.OperatingOnline, model.OperatingOnline)
	return s
}

func (s *situation) status(t *testing.T) model.LoadBalancerStatus {
	return New(s).Status(t.Context(), engine.Scope{}, s.lb, s.problems)
}

func TestOctaviasRulesForStatus(t *testing.T) {
	const online, failed = model.OperatingOnline, model.OperatingError
	for name, c := range map[string]struct {
		change func(*situation)
		want   string // the load balancer, listener, pool and member b; then what --wait and --check make of it
	}{
		"all is well":      {func(*situation) {}, "ACTIVE ONLINE ONLINE ONLINE ONLINE works well"},
		"a member is down": {func(s *situation) { s.members(false, online, failed) }, "ACTIVE DEGRADED ONLINE DEGRADED ERROR works"},
		"all are down":     {func(s *situation) { s.members(true, failed, failed) }, "ACTIVE ERROR ONLINE ERROR ERROR"},
		"one drains":       {func(s *situation) { s.members(false, online, model.OperatingDraining) }, "ACTIVE ONLINE ONLINE ONLINE DRAINING works well"},
		"one is disabled": {
			func(s *situation) { s.members(false, online, failed); s.lb.Pools[0].Members[1].AdminStateUp = false },
			"ACTIVE ONLINE ONLINE ONLINE OFFLINE works well",
		},
		"in OVN a listener inherits": {
			func(s *situation) { s.members(false, online, failed); s.lb.Provider = model.ProviderOVN },
			"ACTIVE DEGRADED DEGRADED DEGRADED ERROR works",
		},
		"the listener is full":    {func(s *situation) { s.report.Listeners["l"] = ListenerReport{Full: true} }, "ACTIVE DEGRADED DEGRADED ONLINE ONLINE works"},
		"the listener is missing": {func(s *situation) { s.report.Listeners, s.report.Pools = nil, nil }, "ACTIVE ERROR ERROR OFFLINE OFFLINE"},
		"the pool is unused and unmonitored": {
			func(s *situation) { s.report.Pools, s.lb.Pools[0].HealthMonitor = nil, nil }, "ACTIVE ONLINE ONLINE OFFLINE NO_MONITOR works well",
		},
		"it was never made":   {func(s *situation) { s.report, s.problems = Report{}, []engine.Problem{{Message: "no bridge"}} }, "ERROR OFFLINE OFFLINE OFFLINE OFFLINE"},
		"an edit was refused": {func(s *situation) { s.problems = []engine.Problem{{Message: "refused"}} }, "ERROR ONLINE ONLINE ONLINE ONLINE"},
		"it is disabled":      {func(s *situation) { s.report, s.lb.AdminStateUp = Report{}, false }, "ACTIVE OFFLINE OFFLINE OFFLINE OFFLINE works well"},
		"the standby is lost": {func(s *situation) { s.report.Amphorae["2"] = model.AmphoraStatus{Status: model.Down} }, "ACTIVE ONLINE ONLINE ONLINE ONLINE"},
		"it cannot be asked": {
			func(s *situation) {
				s.report, s.lb.Listeners[0].AdminStateUp = Report{Unknown: true, Reason: "away"}, false
			}, "ACTIVE ERROR OFFLINE OFFLINE OFFLINE",
		},
		"nobody has the VIP": {func(s *situation) { s.report.Amphorae["1"] = model.AmphoraStatus{Status: model.Standby} }, "ACTIVE ERROR ONLINE ONLINE ONLINE"},
	} {
		s := healthy()
		c.change(s)
		status := s.status(t)
		got := fmt.Sprintf("%s %s %s %s %s", status.ProvisioningStatus, status.OperatingStatus, status.Listeners["l"].OperatingStatus,
			status.Pools["p"].OperatingStatus, status.Pools["p"].Members["b"].OperatingStatus)
		got += map[bool]string{true: " works"}[status.Works()] + map[bool]string{true: " well"}[status.Well()]
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		if !status.Well() && status.Reason == "" {
			t.Errorf("%s: there is no reason", name)
		}
	}
}

func TestStatisticsAreTheSumOverListeners(t *testing.T) {
	s, each := healthy(), model.Statistics{ActiveConnections: 1, TotalConnections: 2, BytesIn: 3, BytesOut: 4, RequestErrors: 5}
	s.lb.Listeners = append(s.lb.Listeners, model.Listener{ID: "m", AdminStateUp: true})
	s.report.Listeners = map[string]ListenerReport{"l": {Stats: each}, "m": {Stats: each}}
	want := model.Statistics{ActiveConnections: 2, TotalConnections: 4, BytesIn: 6, BytesOut: 8, RequestErrors: 10}
	if status := s.status(t); *status.Stats != want || *status.Listeners["l"].Stats != each {
		t.Errorf("got %+v and %+v", status.Stats, status.Listeners["l"].Stats)
	}
}

func TestOutlineHasNoCertificates(t *testing.T) {
	lb, certificate := healthy().lb, &model.Certificate{Chain: "chain", Key: secret.New("key")}
	lb.Listeners[0].TLS, lb.Pools[0].TLS = &model.ListenerTLS{Default: certificate}, &model.PoolTLS{Certificate: certificate}
	if text, err := json.Marshal(Outline(lb)); err != nil || strings.Contains(string(text), "chain") || lb.Pools[0].TLS == nil {
		t.Errorf("got %s, %v", text, err)
	}
}
