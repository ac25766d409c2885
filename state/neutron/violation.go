package neutron

import (
	"errors"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

// violationOf words the first rule that a VPN breaks, or is empty.
func violationOf(vpn model.VPN) string {
	violations := model.Intent{VPNs: []model.VPN{vpn}}.Validate()
	if len(violations) == 0 {
		return ""
	}
	_, text := word(violations[0])
	return text
}

// faultsOf gives the first rule that each connection breaks, by its name.
func faultsOf(vpn model.VPN) map[string]error {
	faults := map[string]error{}
	for _, v := range (model.Intent{VPNs: []model.VPN{vpn}}).Validate() {
		if connection, text := word(v); connection != "" && faults[connection] == nil {
			faults[connection] = errors.New(text)
		}
	}
	return faults
}

// word puts a violation in Neutron's terms, and names its connection if it has one.
func word(v model.Violation) (connection, text string) {
	path := v.Path[2:] // after vpns and the name
	if len(path) >= 2 && path[0] == "connections" {
		connection, path = path[1], path[2:]
	}
	// Neutron's policies hold one algorithm where ours hold a list.
	path = slices.DeleteFunc(path, func(step string) bool { return strings.Trim(step, "0123456789") == "" })
	return connection, strings.TrimPrefix(strings.Join(path, ".")+": "+v.Cause, ": ")
}
