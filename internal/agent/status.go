package agent

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/state/model"
)

// Status is what runs on this host. Where two instances use one name, the
// later in the alphabet appears as INSTANCE/NAME.
type Status struct {
	VPNs          map[string]model.VPNStatus          `json:"vpns"`
	LoadBalancers map[string]model.LoadBalancerStatus `json:"loadbalancers"`
	Namespaces    map[string]NamespaceStatus          `json:"namespaces"`
	// Metadata has an entry for each instance that serves it.
	Metadata map[string]model.MetadataStatus `json:"metadata,omitempty"`
	// Daemons has an entry for each instance that one is running for. A further
	// one, for other services, appears as INSTANCE/SERVICE.
	Daemons map[string]DaemonStatus `json:"daemons"`
	// Clusters has an entry for each instance that shares VPNs with other hosts.
	Clusters map[string]model.ClusterStatus `json:"clusters,omitempty"`
	// Problems are those of each scope's last pass, and of the daemons.
	Problems []engine.Problem `json:"problems"`
}

// Well reports whether all is as it was declared, as far as health shows.
func (s Status) Well() bool {
	for _, vpn := range s.VPNs {
		for _, conn := range vpn.Connections {
			if !conn.Well() {
				return false
			}
		}
		if vpn.Status != model.Active && vpn.Status != model.Standby {
			return false
		}
	}
	for _, lb := range s.LoadBalancers {
		if !lb.Well() {
			return false
		}
	}
	for _, ns := range s.Namespaces {
		if ns.Status != model.Active {
			return false
		}
	}
	for _, m := range s.Metadata {
		if !m.Well() {
			return false
		}
	}
	return len(s.Problems) == 0
}

// Empty reports whether nothing at all runs.
func (s Status) Empty() bool {
	return len(s.VPNs)+len(s.LoadBalancers)+len(s.Namespaces)+len(s.Metadata)+len(s.Daemons)+len(s.Clusters) == 0
}

func newStatus() Status {
	return Status{
		VPNs: map[string]model.VPNStatus{}, LoadBalancers: map[string]model.LoadBalancerStatus{}, Namespaces: map[string]NamespaceStatus{},
		Metadata: map[string]model.MetadataStatus{},
		Daemons:  map[string]DaemonStatus{}, Clusters: map[string]model.ClusterStatus{}, Problems: []engine.Problem{},
	}
}

// Instances lists those that have left anything here, and the default one.
func Instances() ([]string, error) {
	names, err := rundir.List(rundir.Root)
	return sortedSet(append(names, DefaultInstance)), err
}

// SoleInstance is the only instance that has left anything here, or else the default one.
func SoleInstance() string {
	if names, _ := rundir.List(rundir.Root); len(names) == 1 {
		return names[0]
	}
	return DefaultInstance
}

// StatusOf asks the host how the instances are doing. It writes nothing.
func StatusOf(ctx context.Context, instances []string) (Status, error) {
	status := newStatus()
	for _, instance := range instances {
		for _, holder := range daemonsOf(instance) {
			addDaemonStatus(ctx, instance, holder, &status)
		}
		addClusterStatus(ctx, instance, &status)
		a := New(instance)
		err := a.addStatus(ctx, &status)
		if a.Close(); err != nil {
			return Status{}, err
		}
	}
	return status, ctx.Err()
}

func (a *Agent) addStatus(ctx context.Context, status *Status) error {
	noted, err := a.notedScopes()
	if err != nil {
		return err
	}
	marked, err := a.engine.Survey(ctx)
	if err != nil {
		status.Problems = append(status.Problems, engine.Problem{Type: engine.Unknown, Scope: model.HostScope, Message: err.Error()})
	}

	scopes := sortedSet(append(noted, marked...))
	for _, scope := range scopes {
		status.Problems = append(status.Problems, a.readNote(scope).Problems...)
	}
	a.addHealth(ctx, status, scopes)
	return nil
}

func (a *Agent) addHealth(ctx context.Context, status *Status, scopes []string) {
	var all sync.WaitGroup
	for _, f := range families() {
		own := slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool { return !f.has(scope) })
		if f.addHealth != nil && len(own) > 0 {
			all.Go(func() { f.addHealth(a, ctx, status, own) })
		}
	}
	all.Wait()
}

// askEach asks about many scopes at once, and enters each answer under the scope's own name.
func askEach[V any](byName map[string]V, instance string, scopes []string, ask func(scope, name string) V) {
	var mu sync.Mutex
	var all errgroup.Group
	all.SetLimit(32)
	for _, scope := range scopes {
		all.Go(func() error {
			_, name, _ := strings.Cut(scope, "/")
			answer := ask(scope, name)
			mu.Lock()
			defer mu.Unlock()
			if _, taken := byName[name]; taken {
				name = instance + "/" + name
			}
			byName[name] = answer
			return nil
		})
	}
	_ = all.Wait()
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
