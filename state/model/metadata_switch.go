package model

import (
	"slices"
	"strings"
)

// Switch is a network's metadata_enabled: true, false or unset.
type Switch string

// The positions. They are spelt as in OVN, where unset is the absence of [SwitchKey].
const (
	SwitchUnset Switch = ""
	SwitchOn    Switch = "True"
	SwitchOff   Switch = "False"
)

// SwitchKey is where the switch is published, in the external_ids of a logical
// switch and of its metadata port.
const SwitchKey = "neutron:metadata_enabled"

// SwitchOf is the position for a value that is set.
func SwitchOf(enabled bool) Switch {
	if enabled {
		return SwitchOn
	}
	return SwitchOff
}

// PublishedSwitch reads the switch from a row's external_ids.
func PublishedSwitch(externalIDs map[string]string) Switch {
	for _, position := range []Switch{SwitchOn, SwitchOff} {
		if strings.EqualFold(externalIDs[SwitchKey], string(position)) {
			return position
		}
	}
	return SwitchUnset
}

// metadataEnabled is the rule of precedence: the first switch that is set
// wins, in either direction, and only then the default.
func metadataEnabled(byDefault bool, switches ...Switch) bool {
	for _, position := range switches {
		if position != SwitchUnset {
			return position == SwitchOn
		}
	}
	return byDefault
}

// Tag is how a stock Neutron's network holds a position that is set.
func (s Switch) Tag() string { return "metadata_enabled=" + strings.ToLower(string(s)) }

// TaggedSwitch reads the switch from a network's tags, in any case. Of both, off wins.
func TaggedSwitch(tags []string) (position Switch, contradicted bool) {
	has := func(s Switch) bool {
		return slices.ContainsFunc(tags, func(tag string) bool { return strings.EqualFold(tag, s.Tag()) })
	}
	switch {
	case has(SwitchOff):
		return SwitchOff, has(SwitchOn)
	case has(SwitchOn):
		return SwitchOn, false
	}
	return SwitchUnset, false
}
