package ovnrow

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/internal/rundir"
)

const (
	anchorKind = "ovn-anchor"
	anchorArea = "ovn"
)

// Anchor is a file on this host that says where a scope has rows. It makes the
// scope an orphan once no intent names it, and then stands in for its [Access].
// Like the rows, it outlasts a reboot.
type Anchor struct {
	Northbound, Southbound ovsdb.Remote

	db *ovsdb.Client // only of an observed one
}

// Key implements [engine.Resource].
func (Anchor) Key() engine.Key { return engine.Key{Kind: anchorKind, Name: databaseName} }

// Needs implements [engine.Resource].
func (Anchor) Needs() []engine.Dep { return nil }

// AnchorKind comes before [Kinds].
func AnchorKind(northbound *ovsdb.Clients) engine.Kind {
	return engine.Register[Anchor](anchorKind, anchorHandler{northbound})
}

// Anchored lists the scopes that have an anchor.
func Anchored(instance string) ([]string, error) {
	return rundir.Lasting{Instance: instance, Area: anchorArea}.Scopes()
}

func anchorsOf(s engine.Scope) rundir.Lasting {
	return rundir.Lasting{Instance: s.Instance, Area: anchorArea}
}

// AnchorOf reads a scope's anchor.
func AnchorOf(s engine.Scope) (a Anchor, err error) {
	err = rundir.ReadJSON(anchorsOf(s).Path(s.Name), &a)
	return a, err
}

type anchorHandler struct{ northbound *ovsdb.Clients }

func (anchorHandler) Survey(_ context.Context, instance string) ([]engine.Mark, error) {
	scopes, err := Anchored(instance)
	return lists.Map(scopes, func(scope string) engine.Mark { return engine.Mark{Scope: scope, Key: Anchor{}.Key()} }), err
}

func (h anchorHandler) Observe(_ context.Context, s engine.Scope, _ []Anchor) ([]engine.Found[Anchor], error) {
	if len(s.Marked(anchorKind)) == 0 {
		return nil, nil
	}
	a, err := AnchorOf(s)
	if rundir.Lost(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	} else if a.db, err = h.northbound.At(a.Northbound); err != nil {
		return nil, fmt.Errorf("%s: %w", anchorsOf(s).Path(s.Name), err)
	}
	return []engine.Found[Anchor]{{Value: a}}, nil
}

func (anchorHandler) Diff(have, want Anchor) []engine.Change {
	var changes engine.Changes
	changes.Compare("northbound", have.Northbound.Endpoints, want.Northbound.Endpoints, engine.InPlace)
	changes.Compare("southbound", have.Southbound.Endpoints, want.Southbound.Endpoints, engine.InPlace)
	changes.Compare("tls", have.Northbound.TLS, want.Northbound.TLS, engine.InPlace)
	return changes
}

func (anchorHandler) Apply(_ context.Context, s engine.Scope, _ *Anchor, want Anchor) error {
	data, err := json.Marshal(want)
	if err != nil {
		return err
	}
	return anchorsOf(s).Write(s.Name, data)
}

func (anchorHandler) Delete(_ context.Context, s engine.Scope, _ Anchor) error {
	return anchorsOf(s).Remove(s.Name)
}
