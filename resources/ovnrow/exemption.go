package ovnrow

import (
	"context"
	"fmt"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovsdb"
)

const (
	exemptionKind = "ovn-nat-exemption"
	exemptColumn  = "exempted_ext_ips"
)

// NAT is a router's rule, which is never ours.
type NAT struct {
	UUID       string  `ovsdb:"_uuid"`
	Type       string  `ovsdb:"type"`
	LogicalIP  string  `ovsdb:"logical_ip"`
	ExternalIP string  `ovsdb:"external_ip"`
	Allowed    *string `ovsdb:"allowed_ext_ips"`
	Exempted   *string `ovsdb:"exempted_ext_ips"`
}

func (NAT) Table() string { return "NAT" }

func (n NAT) String() string { return fmt.Sprintf("%s of %s to %s", n.Type, n.LogicalIP, n.ExternalIP) }

// Exemption keeps NAT rules off the traffic to the prefixes of an [AddressSet].
// It is one column of others' rows, and is ours where it names a set of ours.
type Exemption struct {
	Set   string
	Rules []NAT

	setUUID string // only of an observed one
}

// Key implements [engine.Resource].
func (e Exemption) Key() engine.Key { return engine.Key{Kind: exemptionKind, Name: e.Set} }

// Needs implements [engine.Resource].
func (e Exemption) Needs() []engine.Dep {
	return []engine.Dep{engine.On(Row[AddressSet]{Columns: AddressSet{Name: e.Set}}.Key())}
}

type exemptionHandler struct{}

func (exemptionHandler) Observe(ctx context.Context, s engine.Scope, _ []Exemption) ([]engine.Found[Exemption], error) {
	access, _ := accessOf(s) // Without it there are no sets.
	var found []engine.Found[Exemption]
	for _, set := range engine.Observed[Row[AddressSet]](s, AddressSet{}.layout().kind) {
		e := Exemption{Set: set.Columns.Name, setUUID: set.uuid}
		if err := access.db.Transact(ctx, ovsdb.Select(&e.Rules, ovsdb.Equal(exemptColumn, &set.uuid))); err != nil {
			return nil, err
		} else if len(e.Rules) > 0 {
			found = append(found, engine.Found[Exemption]{Value: e})
		}
	}
	return found, nil
}

func (exemptionHandler) Diff(have, want Exemption) []engine.Change {
	rules := func(e Exemption) (texts []string) {
		for _, rule := range e.Rules {
			texts = append(texts, rule.String())
		}
		slices.Sort(texts)
		return texts
	}
	var changes engine.Changes
	changes.Compare("rules", rules(have), rules(want), engine.InPlace)
	return changes
}

func (exemptionHandler) Apply(ctx context.Context, s engine.Scope, _ *Exemption, want Exemption) error {
	access, granted := accessOf(s)
	if !granted {
		return errNoAccess
	}
	var sets []AddressSet
	if err := access.db.Transact(ctx, ovsdb.Select(&sets, ovsdb.Named(want.Set), markOf(s))); err != nil {
		return err
	} else if err := Sole(len(sets), "address set", want.Set); err != nil {
		return err
	}
	ops := []ovsdb.Op{withdrawal(sets[0].UUID)}
	for _, rule := range want.Rules {
		this := ovsdb.UUID(rule.UUID)
		ops = append(ops,
			ovsdb.Require[NAT](this, ovsdb.Equal(exemptColumn, (*string)(nil))),
			ovsdb.Set[NAT](exemptColumn, &sets[0].UUID, this))
	}
	return write(ctx, s, ops...)
}

func (exemptionHandler) Delete(ctx context.Context, s engine.Scope, have Exemption) error {
	return write(ctx, s, withdrawal(have.setUUID))
}

func withdrawal(setUUID string) ovsdb.Op {
	return ovsdb.Set[NAT](exemptColumn, (*string)(nil), ovsdb.Equal(exemptColumn, &setUUID))
}
