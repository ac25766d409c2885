package ike

import (
	"errors"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// sweepXFRM removes what a dead daemon left in the kernel for a connection:
// the policies within its selectors, and the SAs that those refer to.
func sweepXFRM(c Connection) error {
	err := netns.Netlink(c.Netns, func(h *netlink.Handle) error {
		policies, err := netns.Dump(func() ([]netlink.XfrmPolicy, error) { return h.XfrmPolicyList(netlink.FAMILY_ALL) })
		if err != nil {
			return err
		}
		if policies = slices.DeleteFunc(policies, func(p netlink.XfrmPolicy) bool { return !c.installed(p) }); len(policies) == 0 {
			return nil
		}
		states, err := netns.Dump(func() ([]netlink.XfrmState, error) { return h.XfrmStateList(netlink.FAMILY_ALL) })
		if err != nil {
			return err
		}
		// The SAs go first, since only the policies lead to them.
		for _, state := range states {
			if state.Spi != 0 && slices.ContainsFunc(policies, func(p netlink.XfrmPolicy) bool { return refersTo(p, state) }) {
				if err := h.XfrmStateDel(&state); err != nil && !errors.Is(err, unix.ESRCH) {
					return err
				}
			}
		}
		for _, policy := range policies {
			if err := h.XfrmPolicyDel(&policy); err != nil && !errors.Is(err, unix.ENOENT) {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, netns.ErrMissing) || errors.Is(err, unix.EPROTONOSUPPORT) {
		return nil
	}
	return err
}

// installed reports whether a daemon may have installed a policy for c.
func (c Connection) installed(p netlink.XfrmPolicy) bool {
	local, remote := p.Src, p.Dst
	switch p.Dir {
	case netlink.XFRM_DIR_OUT:
	case netlink.XFRM_DIR_IN, netlink.XFRM_DIR_FWD:
		local, remote = remote, local
	default:
		return false
	}
	if p.Mark != nil || p.Ifid != 0 || p.Action != netlink.XFRM_POLICY_ALLOW || c.Passes() != (len(p.Tmpls) == 0) {
		return false
	}
	return slices.ContainsFunc(c.Children, func(ch Child) bool {
		// A bypass has a forward policy for each direction.
		return within(local, ch.Local) && within(remote, ch.Remote) || c.Passes() && within(remote, ch.Local) && within(local, ch.Remote)
	})
}

func within(network *net.IPNet, prefixes []netip.Prefix) bool {
	selector, err := netip.ParsePrefix(network.String())
	return err == nil && slices.ContainsFunc(prefixes, func(p netip.Prefix) bool {
		return p.Bits() <= selector.Bits() && p.Contains(selector.Addr())
	})
}

func refersTo(p netlink.XfrmPolicy, state netlink.XfrmState) bool {
	return slices.ContainsFunc(p.Tmpls, func(t netlink.XfrmPolicyTmpl) bool {
		return t.Reqid == state.Reqid && t.Proto == state.Proto && (t.Mode == netlink.XFRM_MODE_TRANSPORT || t.Dst.Equal(state.Dst))
	})
}
