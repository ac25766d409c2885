package agent

import (
	"maps"
	"slices"
	"time"

	"github.com/plumbline/plumbline/state/model"
)

// A change that removes at least this many scopes, and over half of all, waits
// that long for someone to notice.
const (
	massRemoval = 5
	holdFor     = 5 * time.Minute
)

// intake decides how much of each reading the daemon acts on. It is pure: the
// caller brings the time.
type intake struct {
	latest model.Reading
	// acting is the last good intent; nil until there is any.
	acting *model.Intent
	// vouched is set once acting goes back to a valid reading that a second one
	// confirmed. Until then what it lacks may only have been cut off.
	vouched bool
	// collect allows the removal of scopes that acting does not name.
	collect bool
	hold    *Hold
	// released is the removal that was last let through, and is not held again.
	released []string
}

// Hold is a change that is being kept back because of how much it removes.
type Hold struct {
	Scopes []string  `json:"scopes"`
	Until  time.Time `json:"until"`
}

// consider acts on the latest reading, given the scopes that the host has.
func (in *intake) consider(present []string, now time.Time) {
	// A router's rows go with its VPN, and are no second loss. A network that is no longer listed loses nothing.
	uncounted := func(scope string) bool { return in.moved(scope) || model.Hostless(scope) }
	in.followScheduler()
	in.weigh(slices.DeleteFunc(slices.Clone(present), uncounted), now)
	in.followScheduler()
}

func (in *intake) moved(scope string) bool { return slices.Contains(in.latest.Moved, scope) }

// followScheduler lets gateways go to other hosts and come from them, whatever
// else is in doubt or held.
func (in *intake) followScheduler() {
	if in.acting == nil {
		return
	}
	acting, next := *in.acting, in.latest.Intent
	acting.VPNs = slices.DeleteFunc(slices.Clone(acting.VPNs), func(vpn model.VPN) bool { return in.moved(model.VPNScope(vpn.Name)) })
	for _, vpn := range next.VPNs {
		known := func(other model.VPN) bool { return other.Name == vpn.Name || other.Router == vpn.Router }
		if vpn.Router != "" && !slices.ContainsFunc(acting.VPNs, known) {
			acting.VPNs = append(acting.VPNs, vpn)
		}
	}
	if next.Duty.Ledger != "" {
		acting.Cluster, acting.Duty = next.Cluster, next.Duty
	}
	in.acting = &acting
}

func (in *intake) weigh(present []string, now time.Time) {
	next, hold := in.latest.Intent, in.hold
	in.collect, in.hold = false, nil
	if in.latest.Err != nil {
		if in.latest.Usable {
			in.acting = in.withLastGood(next)
		}
		return
	}

	declared := partsOf(next)
	lost := slices.DeleteFunc(slices.Clone(present), func(scope string) bool { return declared[scope] != nil })
	for _, scope := range slices.Sorted(maps.Keys(in.latest.Elsewhere)) {
		if !in.latest.Elsewhere[scope] {
			lost = append(lost, scope)
		}
	}
	unreleased := slices.DeleteFunc(slices.Clone(lost), func(scope string) bool { return slices.Contains(in.released, scope) })
	switch {
	case len(unreleased) >= massRemoval && 2*len(lost) > len(present)+len(in.latest.Elsewhere):
		if in.hold = hold; hold == nil || !slices.Equal(hold.Scopes, lost) {
			in.hold = &Hold{Scopes: lost, Until: now.Add(holdFor)}
			// It does not begin again because other hosts have gone ahead.
			if hold != nil && in.latest.Elsewhere != nil && !slices.ContainsFunc(lost, func(scope string) bool { return !slices.Contains(hold.Scopes, scope) }) {
				in.hold.Until = hold.Until
			}
		}
		if in.latest.Independent && in.latest.Confirmed {
			in.acting, in.vouched = in.withHeld(next), true
		}
	case in.latest.Confirmed:
		in.acting, in.collect, in.vouched = &next, true, true
		in.released = slices.DeleteFunc(in.released, func(scope string) bool { return !slices.Contains(lost, scope) })
	case in.acting != nil && len(shrunk(*in.acting, next)) == 0:
		in.acting = &next
	}
	if in.acting == nil {
		in.acting = &next // What it does name is better kept in repair than not.
	}
}

// release lets the held change through at the next [intake.consider].
func (in *intake) release() {
	in.released, in.hold = in.hold.Scopes, nil
}

// withHeld follows the intent in all but the removal of whole scopes.
func (in *intake) withHeld(next model.Intent) *model.Intent {
	if in.acting != nil {
		next = next.Keeping(*in.acting, func(scope string) bool { return slices.Contains(in.hold.Scopes, scope) })
	}
	return &next
}

// withLastGood takes from a partly valid intent the edits that remove nothing.
func (in *intake) withLastGood(next model.Intent) *model.Intent {
	if in.acting == nil {
		return &next
	}
	last, kept := *in.acting, shrunk(*in.acting, next)
	// A new scope may be a kept one under another name, with the same addresses.
	before, after := partsOf(last), partsOf(next)
	renaming := slices.ContainsFunc(kept, func(scope string) bool { return after[scope] == nil && !slices.Contains(in.latest.Invalid, scope) })
	return new(next.Keeping(last, func(scope string) bool { return slices.Contains(kept, scope) || renaming && before[scope] == nil }))
}
