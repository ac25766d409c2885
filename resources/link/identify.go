package link

import (
	"fmt"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// identify completes a sighting with what the host knows, and runs there. It
// returns nil if nothing of the scope's is at the key, or in its way.
func (h *handler) identify(s engine.Scope, at sighting) (*engine.Found[Link], error) {
	found := &engine.Found[Link]{Value: Link{Netns: at.key.Netns, Name: at.key.Name}}
	if at.inner != nil && mark.Claimable(at.inner, s) {
		return found, h.describe(s, at, &found.Value)
	}
	if at.inner != nil && at.want != nil {
		owner, _ := mark.OfLink(at.inner, s.Instance)
		found.Foreign = owner.ForeignTo(s)
		return found, h.recognise(s, at, found)
	}
	if at.want != nil && at.want.Internal != NoInternalPort {
		// After a reboot the switch makes it anew on the host, in a veth's way.
		found.Value.seen.internalFault = "not in the namespace"
		if found.Adoptable = at.want.Internal == StockInternalPort; found.Adoptable {
			found.Foreign = "is an internal port outside its namespace, and not ours"
		}
		return found, nil
	}

	// A namespace that lost its name lives on while a process is in it, and so
	// does the host end of its veth.
	end, err := h.findEnd(s, at)
	if end != nil {
		found.Value.Type, found.Value.HostEnd, found.Value.seen.stranded = Veth, end.Name, true
		return found, nil
	}
	if err != nil || at.want == nil || at.want.Type != Veth {
		return nil, err
	}
	if end, err = iface.ByName(at.want.hostEndIn(s)); end == nil || mark.Claimable(end, s) {
		return nil, err
	}
	found.Foreign = fmt.Sprintf("needs the name %s on the host, which %s", end.Name, engine.NotOurs)
	return found, nil
}

// endsAt reports whether an interface with the name of a key's host end is that.
func endsAt(end *iface.Interface, s engine.Scope, key engine.Key) bool {
	if !is(end, Veth) {
		return false
	}
	peer, noted := peerKey(end)
	return mark.Claimable(end, s) && (!noted || peer == key)
}

func (h *handler) describe(s engine.Scope, at sighting, l *Link) error {
	inner := at.inner
	l.Type, l.MAC, l.MTU, l.NoChecksumOffload = Type(inner.Type), inner.HardwareAddr, inner.MTU, at.noOffload
	l.seen = observed{down: !inner.Up(), stp: inner.STP, derivedMAC: derivedMAC(s, h.machine, at.key)}
	_, l.seen.unfinished = mark.OfLink(inner, s.Instance)

	var parent *iface.Interface
	var err error
	switch l.Type {
	case Veth:
		parent, err = h.describeHostEnd(s, at, l)
	case Macvlan:
		l.seen.otherMode = !inner.BridgeMode
		parent, err = iface.ByIndex(inner.ParentIndex)
	case Bridge:
	default:
		l.seen.internalFault, err = internalFault(at)
	}
	if err != nil {
		return err
	}
	if parent != nil {
		l.Detached = l.Type == Veth && isOpenVSwitch(parent)
		if !l.Detached {
			l.Parent = parent.Name
		}
	}
	if at.want == nil {
		return nil
	}
	if parent == nil || parent.Name != at.want.Parent {
		wanted, err := iface.ByName(at.want.Parent)
		if wanted != nil && parent != nil && wanted.Index == parent.Index {
			l.Parent = at.want.Parent // an alternative name
		}
		if parent = wanted; parent == nil {
			return err
		}
	}
	l.seen.parentMTU = parent.MTU
	return nil
}

func (h *handler) describeHostEnd(s engine.Scope, at sighting, l *Link) (master *iface.Interface, err error) {
	end := at.stockEnd
	if end == nil {
		end, err = h.findEnd(s, at)
	}
	if end != nil {
		l.HostEnd = end.Name
	}
	if !paired(at.inner, end) {
		l.seen.stranded = true
		return nil, err
	}
	if _, noted := peerKey(end); !noted && at.stockEnd == nil {
		l.seen.unfinished = true
	}
	noIPv6, err := end.Flag("ipv6", "disable_ipv6", true)
	if err != nil {
		return nil, err
	}
	l.seen.end = &observedEnd{derivedName: HostEnd(s.Instance, s.Name, l.Name), mtu: end.MTU, mac: end.HardwareAddr, wantMAC: hostEndMAC(s, l.Name), down: !end.Up(), ipv6: !noIPv6}
	return iface.ByIndex(end.MasterIndex)
}
