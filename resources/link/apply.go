package link

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// build is one Apply: a wanted link with its defaults filled in.
type build struct {
	Link
	scope           engine.Scope
	hostEnd         string
	alias, endAlias string
	parent          *iface.Interface // nil without one
	parentMTU       int
}

// Apply returns once the link carries traffic, so that what is sent next, the
// announcement of an address, arrives.
func (h *handler) Apply(ctx context.Context, s engine.Scope, have *Link, want Link) error {
	if have != nil && have.IsInternal() {
		want.Type = have.Type
	}
	b, err := h.prepare(s, want)
	if err == nil && have != nil && have.seen.adoptable {
		err = b.adopt()
	}
	if err != nil {
		return err
	}
	h.unmarked.RLock()
	defer h.unmarked.RUnlock()

	name := want.Name
	err = netns.Do(netns.Host, func() (err error) {
		if have == nil {
			if name, err = b.create(); err != nil {
				return err
			}
		}
		if want.Type == Veth {
			return b.settleHostEnd()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return netns.Do(want.Netns, func() error {
		if err := b.settle(ctx, name, have != nil && have.NoChecksumOffload); err != nil {
			return err
		}
		if err := b.awaitCarrier(ctx); err != nil || have == nil {
			return err
		}
		return announceAll(want.Name)
	})
}

func (h *handler) prepare(s engine.Scope, want Link) (b *build, err error) {
	b = &build{Link: want, scope: s, hostEnd: want.hostEndIn(s)}
	if b.alias, err = mark.Of(s).Alias(); err != nil {
		return nil, err
	}
	if b.endAlias, err = mark.Of(s).Alias(peerNote + want.Netns + "/" + want.Name); err != nil {
		return nil, err
	}
	if b.parent, err = read(netns.Host, want.Parent); err != nil {
		return nil, err
	}
	switch {
	case want.master() != "" && b.parent == nil:
		return nil, engine.Waiting.Errorf("the host has no interface %s", want.Parent)
	case want.master() != "" && want.Type == Veth && !is(b.parent, Bridge):
		return nil, engine.Invalid.Errorf("%s is not a Linux bridge", want.Parent)
	case want.Type == Macvlan && b.parent != nil && want.MTU > b.parent.MTU:
		return nil, engine.Invalid.Errorf("its MTU of %d is above the %d of %s", want.MTU, b.parent.MTU, want.Parent)
	case b.parent != nil:
		b.parentMTU = b.parent.MTU
	}
	b.MAC, b.MTU = want.macOr(derivedMAC(s, h.machine, want.Key())), want.mtuUnder(b.parentMTU)
	return b, nil
}

// claim reads an interface that is about to be changed.
func (b *build) claim(name string) (*iface.Interface, error) {
	i, err := iface.ByName(name)
	switch {
	case err != nil:
		return nil, err
	case i == nil:
		return nil, fmt.Errorf("%s has gone", name)
	case !mark.Claimable(i, b.scope):
		return nil, engine.Conflict.Errorf("%s %s", name, engine.NotOurs)
	}
	return i, nil
}

// settleHostEnd attaches last, so that the bridge sees only the final MAC and MTU.
func (b *build) settleHostEnd() error {
	end, err := b.claim(b.hostEnd)
	if err != nil {
		return err
	}
	attrs := append(differing(end, hostEndMAC(b.scope, b.Name), hostEndMTU(b.MTU, b.parentMTU)), iface.Alias(b.endAlias))
	if err := end.Set(attrs...); err != nil {
		return fmt.Errorf("set up %s: %w", end.Name, err)
	}
	if err := end.SetFlag("ipv6", "disable_ipv6", true); err != nil {
		return err
	}
	master := 0
	if b.master() != "" {
		master = b.parent.Index
	} else if current, err := iface.ByIndex(end.MasterIndex); err != nil {
		return err
	} else if isOpenVSwitch(current) {
		master = current.Index
	}
	if err := end.SetUp(true, iface.Number(unix.IFLA_MASTER, master)); err != nil {
		return fmt.Errorf("attach %s: %w", end.Name, err)
	}
	return nil
}

// settle marks the link that has the given name for now, and brings it up.
func (b *build) settle(ctx context.Context, name string, noOffload bool) error {
	i, err := b.claim(name)
	if err != nil {
		return err
	}
	attrs := differing(i, b.MAC, b.MTU)
	if name != b.Name {
		attrs = append(attrs, iface.Name(b.Name))
	}
	if _, unfinished := mark.OfLink(i, b.scope.Instance); unfinished { // A bridge's alias also records its ports.
		attrs = append(attrs, iface.Alias(b.alias))
	}
	if i.STP {
		attrs = append(attrs, iface.Info(string(Bridge), iface.Number(unix.IFLA_BR_STP_STATE, 0)))
	}
	if err := i.Set(attrs...); err != nil {
		return err
	}
	i.Name = b.Name
	if b.Type == Veth && b.NoChecksumOffload != noOffload {
		if err := i.SetChecksumOffload(!b.NoChecksumOffload); err != nil {
			return err
		}
	}
	if i.Up() {
		return nil
	}
	// While its link-local address is tentative, a router cannot resolve the
	// neighbours that it forwards to.
	if err := i.SetFlag("ipv6", "accept_dad", false); err != nil {
		return err
	}
	// A macvlan's MAC stays taken until the kernel has torn down the deleted
	// namespace of its predecessor.
	return await(ctx, func() (bool, error) {
		err := i.SetUp(true)
		if errors.Is(err, unix.EADDRINUSE) {
			return false, engine.Conflict.Errorf("another interface on %s has the MAC %s", b.Parent, b.MAC)
		}
		return true, err
	})
}

// differing leaves out what is right already: setting a MAC, even the same one,
// empties the neighbour cache.
func differing(i *iface.Interface, mac []byte, mtu int) (attrs []iface.Attr) {
	if !bytes.Equal(i.HardwareAddr, mac) {
		attrs = append(attrs, iface.MAC(mac))
	}
	if mtu != 0 && mtu != i.MTU {
		attrs = append(attrs, iface.Number(unix.IFLA_MTU, mtu))
	}
	return attrs
}
