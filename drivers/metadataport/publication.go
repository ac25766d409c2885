package metadataport

import (
	"context"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/state/model"
)

// publication is the switch, as the logical switch and the metadata ports show it.
// Unset is a value, so it is only ever updated.
type publication struct {
	onSite
	network          string
	onSwitch, onPort model.Switch
}

func (p publication) Key() engine.Key { return engine.Key{Kind: publicationKind, Name: p.network} }

func (p publication) fields() []field {
	return []field{{name: "logical_switch", value: string(p.onSwitch)}, {name: "metadata_port", value: string(p.onPort)}}
}

func (v *view) wantedPublication() publication {
	return publication{network: v.ID, onSwitch: v.Switch, onPort: v.OnPort}
}

// outdated spares a value that somebody else has put where we have none to put.
func outdated(have model.Publication, want model.Switch) bool {
	return have.Value != want && (want != model.SwitchUnset || have.Ours)
}

func (v *view) foundPublication() publication {
	found := v.wantedPublication()
	if outdated(v.Published, v.Switch) {
		found.onSwitch = v.Published.Value
	}
	for _, port := range v.Ports {
		if port.Row != "" && outdated(port.Published, v.OnPort) {
			found.onPort = port.Published.Value
		}
	}
	return found
}

func (p publication) put(ctx context.Context, v *view) error {
	db, err := v.networks.Northbound()
	if err != nil {
		return err
	}
	var writes []ovnnet.Publication
	add := func(row string, onPort bool, have model.Publication, want model.Switch) {
		if row != "" && outdated(have, want) {
			writes = append(writes, ovnnet.Publication{Row: row, OnPort: onPort, Key: model.SwitchKey, Value: string(want), Marked: v.Manager == model.PlainOVN})
		}
	}
	add(v.Row, false, v.Published, p.onSwitch)
	for _, port := range v.Ports {
		add(port.Row, true, port.Published, p.onPort)
	}
	return db.Publish(ctx, writes...)
}

func (publication) remove(context.Context, *view) error { return nil }
