// Package metadataport publishes a network's switch, and keeps its metadata port
// and the guests' route to it: through Neutron's API in a cloud, and in the
// Northbound database on plain OVN.
//
// The traps that it guards against:
//   - A stock Neutron whose own switch is on makes the port again at any update of
//     a subnet. So no subnet is updated there, and what keeps a network off is
//     the published switch, which is written first.
//   - Neutron rewrites the route only at an update of the port, not when the port
//     is made or deleted. A route that is left leads to a free address, which the
//     next guest may get.
//   - Several hosts write at once, from listings of different ages.
package metadataport

import (
	"context"
	"maps"
	"slices"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/openstack"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/state/model"
)

// Networks is where networks are read and written.
type Networks interface {
	// Recent returns a network as it was last seen, at no cost.
	Recent(id string) (n model.Network, seen bool)
	Read(ctx context.Context, id string) (model.Network, error)
	Northbound() (*ovnnet.DB, error)
	Neutron() *openstack.Networking
}

// Compile returns what a network is to have. One that was last seen with nothing
// to do costs no request; any other is read again first.
func Compile(ctx context.Context, networks Networks, id string, policy model.NetworkPolicy) (*engine.Desired, error) {
	v := &view{networks: networks, policy: policy}
	n, seen := networks.Recent(id)
	if v.take(n); !seen || !v.settled() {
		v.ID, v.stale = id, true
		if err := v.refresh(ctx); err != nil {
			return nil, err
		}
	}
	if v.Fault != "" {
		return nil, engine.Conflict.Errorf("%s", v.Fault)
	}
	d := &engine.Desired{}
	d.Add(site{v, v.footing()})
	wanted, obstacles := v.wanted()
	for _, p := range wanted {
		d.Add(p)
	}
	for _, obstacle := range obstacles {
		d.Report(obstacle)
	}
	return d, nil
}

// view is a network as one pass last read it.
type view struct {
	model.Network
	model.Verdict
	networks Networks
	policy   model.NetworkPolicy
	stale    bool // something may have been written since
}

func (v *view) take(n model.Network) { v.Network, v.Verdict = n, v.policy.Judge(n) }

func (v *view) refresh(ctx context.Context) error {
	if !v.stale {
		return nil
	}
	n, err := v.networks.Read(ctx, v.ID)
	if err == nil {
		v.take(n)
		v.stale = false
	}
	return err
}

// footing is what a pass must not outlive: with another, it would want other things.
type footing struct {
	row                       string
	position                  model.Switch
	tendsPorts, othersProvide bool
	routedByOthers            int // rows of DHCP options that another network shares, and has given its route
}

func (v *view) footing() footing {
	f := footing{row: v.Row, position: v.Switch, tendsPorts: v.TendsPorts, othersProvide: v.othersProvide()}
	for _, row := range v.DHCP {
		if row.RouteOwner == model.RouteOfAnother {
			f.routedByOthers++
		}
	}
	return f
}

// othersProvide means that on plain OVN the port is an operator's, and is used as it is.
func (v *view) othersProvide() bool {
	return v.Manager == model.PlainOVN && v.Enabled && v.Keeper != nil && !v.Keeper.Ours
}

// wanted also returns what keeps the port from being all that it should.
func (v *view) wanted() (parts []part, obstacles []error) {
	if v.Row != "" {
		parts = append(parts, v.wantedPublication())
	}
	switch {
	case !v.TendsPorts || !v.Enabled || v.Row == "":
		return parts, nil
	case v.Manager != model.PlainOVN:
		return append(parts, v.wantedInNeutron()...), nil
	}
	inOVN, obstacles := v.wantedInOVN()
	return append(parts, inOVN...), obstacles
}

// found lists what is ours to change or remove.
func (v *view) found() (parts []part) {
	if v.Row != "" {
		parts = append(parts, v.foundPublication())
	}
	switch {
	case !v.TendsPorts:
		return parts
	case v.Manager != model.PlainOVN:
		return append(parts, v.foundInNeutron()...)
	}
	return append(parts, v.foundInOVN()...)
}

func (v *view) settled() bool {
	byKey := func(parts []part) map[engine.Key][]field {
		fields := map[engine.Key][]field{}
		for _, p := range parts {
			fields[p.Key()] = p.fields()
		}
		return fields
	}
	wanted, _ := v.wanted()
	return maps.EqualFunc(byKey(wanted), byKey(v.found()), slices.Equal)
}

var errChanged = engine.Waiting.Errorf("the network has changed meanwhile")
