package link

import (
	"cmp"
	"net"

	"github.com/plumbline/plumbline/engine"
)

const defaultMTU = 1500

func (*handler) Diff(have, want Link) []engine.Change {
	var changes engine.Changes
	if have.seen.internalFault != "" {
		changes.Compare("internal port", have.seen.internalFault, "a veth", engine.Recreate)
		return changes
	}
	if have.IsInternal() && want.Internal != NoInternalPort {
		want.Type = have.Type
	}
	changes.Compare("type", have.Type, want.Type, engine.Recreate)
	exists := have.Name != ""
	if exists && len(changes) > 0 {
		return changes
	}
	drifted := func(wrong bool, field, was, now string, effect engine.Effect) {
		if wrong {
			changes.Compare(field, was, now, effect)
		}
	}
	if have.seen.stranded {
		changes.Compare("pair", "broken", "whole", engine.Recreate)
		return changes
	}

	switch want.Type {
	case Veth:
		// Only Open vSwitch itself can release one of its ports.
		drifted(have.Detached && !want.Detached, "master", "ovs-system", cmp.Or(want.master(), "none"), engine.Recreate)
		drifted(!have.Detached, "master", have.Parent, want.master(), engine.InPlace)
	case Macvlan:
		changes.Compare("parent", have.Parent, want.Parent, engine.Recreate)
		drifted(have.seen.otherMode, "mode", "other", "bridge", engine.Recreate)
	case Bridge:
		drifted(have.seen.stp, "stp", "on", "off", engine.InPlace)
	}
	changes.Compare("mac", have.MAC, want.macOr(have.seen.derivedMAC), engine.InPlace)
	mtu := want.MTU
	if exists {
		mtu = cmp.Or(want.mtuUnder(have.seen.parentMTU), have.MTU)
	}
	changes.Compare("mtu", have.MTU, mtu, engine.InPlace)
	drifted(want.Type == Veth, "checksum offload", onOff(!have.NoChecksumOffload), onOff(!want.NoChecksumOffload), engine.Convention)
	drifted(have.seen.down, "state", "down", "up", engine.InPlace)
	drifted(have.seen.unfinished, "mark", "unfinished", "set", engine.InPlace)

	if end := have.seen.end; end != nil {
		changes.Compare("host end", have.HostEnd, cmp.Or(want.HostEnd, end.derivedName), engine.Recreate)
		changes.Compare("host end mac", end.mac, end.wantMAC, engine.Convention)
		changes.Compare("host end mtu", end.mtu, hostEndMTU(mtu, have.seen.parentMTU), engine.InPlace)
		drifted(end.ipv6, "host end ipv6", "on", "off", engine.Convention)
		drifted(end.down, "host end state", "down", "up", engine.InPlace)
	}
	return changes
}

func (l Link) master() string {
	if l.Detached {
		return ""
	}
	return l.Parent
}

func (l Link) macOr(derived net.HardwareAddr) net.HardwareAddr {
	if len(l.MAC) == 0 {
		return derived
	}
	return l.MAC
}

// mtuUnder returns the MTU to set, or 0 to leave it alone. That of a parent
// that is missing is 0 too.
func (l Link) mtuUnder(parentMTU int) int {
	if l.Type == Veth && l.Parent == "" {
		parentMTU = defaultMTU
	}
	return cmp.Or(l.MTU, parentMTU)
}

// hostEndMTU is never below the bridge's, which sinks to that of its smallest port.
func hostEndMTU(mtu, parentMTU int) int { return max(mtu, parentMTU) }

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
