package networks

import (
	"fmt"
	"maps"
	"slices"

	"github.com/plumbline/plumbline/internal/ovsdb"
	"github.com/plumbline/plumbline/state/model"
)

// settings is what is asked, and where. With no endpoints it is nothing.
type settings struct {
	remote   ovsdb.Remote
	metadata *model.Metadata // nil: remove what we have made
	assumed  bool
}

func (s settings) policy(n model.Network) model.NetworkPolicy {
	if s.metadata == nil || n.Neutrons || n.Manager == model.PlainOVN && n.Row == "" {
		return model.NetworkPolicy{Retired: true, Sync: model.SyncLog}
	}
	return model.NetworkPolicy{Default: s.metadata.Enabled, DefaultAssumed: s.assumed, Setting: s.metadata.Of(n.ID), Attribute: n.Attribute, Sync: s.metadata.Sync}
}

func (s settings) policies(all []model.Network) (policies map[string]model.NetworkPolicy, warnings []string) {
	policies, found := map[string]model.NetworkPolicy{}, map[string]bool{}
	neutrons := 0
	for _, n := range all {
		found[n.ID] = n.Row != ""
		if n.Neutrons && s.metadata != nil {
			if neutrons++; len(s.metadata.Of(n.ID).Addresses) > 0 {
				warnings = append(warnings, fmt.Sprintf("network %q: its addresses in the file are not used: it is Neutron's", n.ID))
			}
		}
		policy := s.policy(n)
		if policy.Retired && !n.HasTraceOfOurs() {
			continue
		}
		policies[n.ID] = policy
		for _, note := range policy.Judge(n).Notes {
			warnings = append(warnings, fmt.Sprintf("network %q: %s", n.ID, note))
		}
	}
	if neutrons > 0 {
		warnings = append(warnings, fmt.Sprintf("the logical switches of a Neutron (%d) are served where they have a metadata port, but a file changes nothing on them", neutrons))
	}
	if s.metadata != nil {
		for _, name := range slices.Sorted(maps.Keys(s.metadata.Networks)) {
			if !found[model.NetworkID(name)] {
				warnings = append(warnings, fmt.Sprintf("metadata.networks names %q, but OVN has no such logical switch", name))
			}
		}
	}
	return policies, warnings
}
