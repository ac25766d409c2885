package metadataport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
)

const (
	siteKind        = "network"
	publicationKind = "ovn-metadata-switch"
	logicalPortKind = "ovn-metadata-port"
	neutronPortKind = "neutron-metadata-port"
	dhcpRouteKind   = "ovn-dhcp-route"
	hostRouteKind   = "neutron-host-route"
)

// Kinds returns the driver's kinds, in order: a route comes after its port, and goes before it.
func Kinds() []engine.Kind {
	kinds := []engine.Kind{engine.Register[site](siteKind, siteHandler{})}
	for _, name := range []string{publicationKind, logicalPortKind, neutronPortKind, dhcpRouteKind, hostRouteKind} {
		kinds = append(kinds, engine.Register[part](name, partHandler(name)))
	}
	return kinds
}

// site lets a scope see its network. It is never a step, and lasts exactly as
// long as the intent does: what is in OVN and Neutron is not this host's to
// take along when the controller leaves it.
type site struct {
	*view
	compiledOn footing
}

func (site) Key() engine.Key     { return engine.Key{Kind: siteKind} }
func (site) Needs() []engine.Dep { return nil }

type siteHandler struct{}

// Observe reads the network once for all the kinds.
func (siteHandler) Observe(ctx context.Context, _ engine.Scope, want []site) ([]engine.Found[site], error) {
	if len(want) == 0 {
		return nil, nil
	}
	s := want[0]
	switch err := s.refresh(ctx); {
	case err != nil:
		return nil, err
	case s.footing() != s.compiledOn:
		return nil, errChanged
	}
	return []engine.Found[site]{{Value: s}}, nil
}

func (siteHandler) Diff(_, _ site) []engine.Change                         { return nil }
func (siteHandler) Apply(context.Context, engine.Scope, *site, site) error { return nil }
func (siteHandler) Delete(context.Context, engine.Scope, site) error       { return nil }

// part is one thing that a network has for metadata.
type part interface {
	engine.Resource
	// fields has the same names for every part of a kind.
	fields() []field
	put(ctx context.Context, v *view) error
	remove(ctx context.Context, v *view) error
}

type field struct {
	name, value string
	effect      engine.Effect
}

func listed[T any](values []T) string {
	return strings.Join(lists.Map(values, func(value T) string { return fmt.Sprint(value) }), ", ")
}

// onSite is the dependency of every part.
type onSite struct{}

func (onSite) Needs() []engine.Dep { return []engine.Dep{engine.After(site{}.Key())} }

// partHandler is the name of its kind.
type partHandler string

func viewOf(s engine.Scope) *view {
	if sites := engine.Observed[site](s, siteKind); len(sites) > 0 {
		return sites[0].view
	}
	return nil
}

func (kind partHandler) Observe(_ context.Context, s engine.Scope, _ []part) ([]engine.Found[part], error) {
	v := viewOf(s)
	if v == nil {
		return nil, nil
	}
	parts := slices.DeleteFunc(v.found(), func(p part) bool { return p.Key().Kind != string(kind) })
	return lists.Map(parts, func(p part) engine.Found[part] { return engine.Found[part]{Value: p} }), nil
}

func (partHandler) Diff(have, want part) []engine.Change {
	var changes engine.Changes
	for i, f := range want.fields() {
		had := ""
		if have != nil {
			had = have.fields()[i].value
		}
		changes.Compare(f.name, had, f.value, f.effect)
	}
	return changes
}

func (partHandler) Apply(ctx context.Context, s engine.Scope, _ *part, want part) error {
	return write(ctx, s, want.put)
}

func (partHandler) Delete(ctx context.Context, s engine.Scope, have part) error {
	return write(ctx, s, have.remove)
}

// write is done too if another writer came between, or the thing has gone. The next round sees what is left.
func write(ctx context.Context, s engine.Scope, do func(context.Context, *view) error) error {
	v := viewOf(s)
	before := v.footing()
	if v.Manager != model.PlainOVN { // Neutron chooses ids, addresses and revisions, which the next write needs.
		if err := v.refresh(ctx); err != nil {
			return err
		} else if v.footing() != before {
			return errChanged
		}
	}
	err := do(ctx, v)
	v.stale = true
	switch refusal := openstack.RefusalOf(err); {
	case errors.Is(err, ovsdb.ErrUnmet), refusal.Status == http.StatusPreconditionFailed, refusal.Type == "MacAddressInUse":
		return nil
	case refusal.Status == http.StatusNotFound && refusal.Type != "":
		return nil
	}
	return err
}
