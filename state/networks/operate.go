package networks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/internal/ovnnet"
	"github.com/plumbline/plumbline/state/model"
)

// Status is how a network stands, for an operator.
type Status struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Switch is nil where it is unset.
	Switch  *bool `json:"metadata_enabled"`
	Enabled bool  `json:"effective"`
	// Source is what decides: "default", "file", "ovn", "tags" or "attribute".
	Source    string       `json:"source"`
	Port      string       `json:"port,omitempty"`
	Addresses []netip.Addr `json:"addresses"`
	Notes     []string     `json:"notes"`
}

func (s *Source) status(n model.Network) Status {
	policy := s.settings.policy(n)
	verdict := policy.Judge(n)
	status := Status{ID: n.ID, Name: n.Name, Enabled: verdict.Enabled, Source: "default", Addresses: []netip.Addr{}, Notes: append([]string{}, verdict.Notes...)}
	if verdict.Switch != model.SwitchUnset {
		status.Switch, status.Source = &verdict.Enabled, string(n.Manager)
	}
	if policy.Setting.Switch != model.SwitchUnset {
		status.Source = "file"
	}
	if len(n.Ports) > 0 {
		status.Port, status.Addresses = n.Ports[0].ID, lists.Map(n.Ports[0].Addresses, func(a model.PortAddress) netip.Addr { return a.Addr })
	}
	if n.Fault != "" {
		status.Notes = append(status.Notes, n.Fault)
	}
	return status
}

// find returns the networks that have these ids or names, or with none all.
func (s *Source) find(ctx context.Context, names []string) ([]model.Network, error) {
	all, partial, err := s.list(ctx, *s.settings)
	if err := errors.Join(partial, err); err != nil {
		return nil, err
	}
	for _, n := range all {
		if n.Neutrons && slices.ContainsFunc(names, func(name string) bool { return model.NetworkID(name) == n.ID }) {
			return nil, fmt.Errorf("the network %q is Neutron's: name the server's files with --config-file, in place of -f", n.ID)
		}
	}
	all = slices.DeleteFunc(all, func(n model.Network) bool { return s.settings.policy(n).Retired })
	if len(names) == 0 {
		return all, nil
	}
	var found []model.Network
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Clone(all), func(n model.Network) bool { return n.ID != model.NetworkID(name) })
		if len(matches) == 0 && name != "" {
			matches = slices.DeleteFunc(slices.Clone(all), func(n model.Network) bool { return n.Name != name })
		}
		switch {
		case len(matches) == 0:
			return nil, fmt.Errorf("there is no network %q", name)
		case len(matches) > 1:
			return nil, fmt.Errorf("%d networks are named %q: give one's id (%s)", len(matches), name,
				strings.Join(lists.Map(matches, func(n model.Network) string { return n.ID }), ", "))
		}
		found = append(found, matches[0])
	}
	return found, nil
}

// List reports on the networks that have these ids or names, or with none on all.
func (s *Source) List(ctx context.Context, names ...string) ([]Status, error) {
	found, err := s.find(ctx, names)
	return lists.Map(found, s.status), err
}

// Set moves the switch of some networks. It changes none unless all can be found.
func (s *Source) Set(ctx context.Context, position model.Switch, names ...string) ([]Status, error) {
	found, err := s.find(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, n := range found {
		if n.Fault != "" {
			return nil, fmt.Errorf("network %q: %s", n.ID, n.Fault)
		} else if s.settings.policy(n).Setting.Switch != model.SwitchUnset {
			return nil, fmt.Errorf("the file sets metadata_enabled of %q, and wins: change it there", cmp.Or(n.Name, n.ID))
		}
	}
	for i, n := range found {
		if err = s.set(ctx, n, position); err == nil {
			found[i], err = s.Read(ctx, n.ID)
		}
		if err != nil {
			return nil, fmt.Errorf("network %q: %w", n.ID, err)
		}
	}
	return lists.Map(found, s.status), nil
}

func (s *Source) set(ctx context.Context, n model.Network, position model.Switch) error {
	switch api := s.Neutron(); {
	case n.Manager == model.PlainOVN:
		db, err := s.Northbound()
		if err != nil {
			return err
		}
		return db.Publish(ctx, ovnnet.Publication{Row: n.Row, Key: model.SwitchKey, Value: string(position)})
	case n.Manager == model.StockNeutron:
		return s.retag(ctx, n.ID, position)
	case position == model.SwitchUnset:
		return api.SetMetadataEnabled(ctx, n.ID, nil)
	default:
		return api.SetMetadataEnabled(ctx, n.ID, new(position == model.SwitchOn))
	}
}

// retag adds before it removes, and removes off last, so that the network is
// never in a state that is neither its old one nor its new.
func (s *Source) retag(ctx context.Context, id string, position model.Switch) error {
	api := s.Neutron()
	if position != model.SwitchUnset {
		if err := api.Tag(ctx, "networks", id, position.Tag()); err != nil {
			return err
		}
	}
	found, err := api.Networks(ctx, id)
	if err != nil || len(found) == 0 {
		return err
	}
	for _, other := range []model.Switch{model.SwitchOn, model.SwitchOff} {
		for _, tag := range found[0].Tags {
			if other != position && strings.EqualFold(tag, other.Tag()) {
				err = errors.Join(err, api.Untag(ctx, "networks", id, tag))
			}
		}
	}
	return err
}
