package networks

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/state/model"
)

// Load reads the intent once. If the networks cannot be read, it says so as an unknown scope.
func (s *Source) Load(ctx context.Context) (intent model.Intent, warnings []string) {
	all, partial, err := s.list(ctx, *s.settings)
	if err == nil {
		s.remember(all)
		intent.Networks, warnings = s.settings.policies(all)
	}
	if s.cloud != nil {
		warnings = append(s.cloud.warnings(), warnings...)
	}
	if err := errors.Join(partial, err); err != nil {
		intent.Unknown = map[string]string{model.NetworksScope: "the networks cannot be read: " + err.Error()}
	}
	return intent, warnings
}

// Recent returns a network as it was last seen.
func (s *Source) Recent(id string) (n model.Network, seen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, seen = s.recent[id]
	return n, seen
}

// Read reads one network afresh. One that has gone has only its id.
func (s *Source) Read(ctx context.Context, id string) (model.Network, error) {
	db, err := s.Northbound()
	if err != nil {
		return model.Network{}, err
	}
	var found []model.Network
	n := model.Network{ID: id, Manager: model.PlainOVN}
	if s.cloud != nil {
		n.Manager = model.StockNeutron
		found, _, err = s.cloud.read(ctx, db, id)
	} else {
		var rows ovnnet.Rows
		rows, err = db.Network(ctx, id, id, model.NeutronSwitchName(id))
		found = plainNetworks(db, rows)
	}
	if err != nil {
		return n, err
	} else if i := slices.IndexFunc(found, func(n model.Network) bool { return n.ID == id }); i >= 0 {
		n = found[i]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent[id] = n // If it then goes back to what was listed, that is a change too.
	return n, nil
}

// list is sorted by id. Partial is why the ports are unknown although the switches are not.
func (s *Source) list(ctx context.Context, asked settings) (all []model.Network, partial, err error) {
	db, err := s.connect(asked.remote)
	switch {
	case db == nil:
		return nil, nil, err
	case s.cloud != nil:
		return s.cloud.read(ctx, db, "")
	}
	rows, err := db.All(ctx)
	return plainNetworks(db, rows), nil, err
}

// remember counts a change that a pass has already read: it may have done so
// only to check its writes, and planned from what came before.
func (s *Source) remember(all []model.Network) (changed []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range all {
		if !reflect.DeepEqual(n, s.listed[n.ID]) || !reflect.DeepEqual(n, s.recent[n.ID]) {
			changed = append(changed, n.ID)
		}
	}
	s.listed = index(all, func(n model.Network) string { return n.ID })
	s.recent = maps.Clone(s.listed)
	return changed
}
