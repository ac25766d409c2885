package ike

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// XFRM is the kernel's IPsec in one namespace, without the policies of sockets.
type XFRM struct {
	Policies []netlink.XfrmPolicy
	States   []netlink.XfrmState
}

// withXFRM does not call use where there is no such namespace, or no IPsec.
func withXFRM(name string, use func(*netlink.Handle, XFRM) error) error {
	err := netns.Netlink(name, func(h *netlink.Handle) (err error) {
		var x XFRM
		if x.Policies, err = readPolicies(h); err != nil {
			return err
		}
		if x.States, err = netns.Dump(func() ([]netlink.XfrmState, error) { return h.XfrmStateList(netlink.FAMILY_ALL) }); err != nil {
			return err
		}
		return use(h, x)
	})
	if errors.Is(err, netns.ErrMissing) || errors.Is(err, unix.EPROTONOSUPPORT) {
		return nil
	}
	return err
}

// readPolicies reads the selectors a second time. The library takes an IPv6
// address that ends in 96 zero bits, such as fd00:1::, for an IPv4 one.
func readPolicies(h *netlink.Handle) ([]netlink.XfrmPolicy, error) {
	listed, err := netns.Dump(func() ([]netlink.XfrmPolicy, error) { return h.XfrmPolicyList(netlink.FAMILY_ALL) })
	if err != nil {
		return nil, err
	}
	messages, err := netns.Dump(func() ([][]byte, error) {
		request := nl.NewNetlinkRequest(nl.XFRM_MSG_GETPOLICY, unix.NLM_F_DUMP)
		request.AddData(nl.NewIfInfomsg(netlink.FAMILY_ALL))
		return request.Execute(unix.NETLINK_XFRM, nl.XFRM_MSG_NEWPOLICY)
	})
	selectors := map[int]nl.XfrmSelector{}
	for _, message := range messages {
		info := nl.DeserializeXfrmUserpolicyInfo(message)
		selectors[int(info.Index)] = info.Sel
	}
	var policies []netlink.XfrmPolicy
	for _, p := range listed {
		if sel, still := selectors[p.Index]; still && p.Dir <= netlink.XFRM_DIR_FWD {
			size := net.IPv6len
			if sel.Family == unix.AF_INET {
				size = net.IPv4len
			}
			p.Src = &net.IPNet{IP: sel.Saddr[:size], Mask: net.CIDRMask(int(sel.PrefixlenS), 8*size)}
			p.Dst = &net.IPNet{IP: sel.Daddr[:size], Mask: net.CIDRMask(int(sel.PrefixlenD), 8*size)}
			policies = append(policies, p)
		}
	}
	return policies, err
}

// ReadXFRM reads a namespace's policies and SAs.
func ReadXFRM(netns string) (x XFRM, err error) {
	err = withXFRM(netns, func(_ *netlink.Handle, read XFRM) error {
		x = read
		return nil
	})
	return x, err
}

// RemoveXFRM removes the policies that are ours, and the SAs that those refer to.
func RemoveXFRM(netns string, ours func(netlink.XfrmPolicy) bool) error {
	return withXFRM(netns, func(h *netlink.Handle, x XFRM) error {
		policies := slices.DeleteFunc(x.Policies, func(p netlink.XfrmPolicy) bool { return !ours(p) })
		// The SAs go first, since only the policies lead to them.
		for _, state := range x.States {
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
}

// state finds an SA by its SPI, which is in hex. Each end chooses the SPIs that
// it receives on, so two peers may choose the same: also tells them apart.
func (x XFRM) state(spi string, also func(netlink.XfrmState) bool) *netlink.XfrmState {
	number, err := strconv.ParseUint(spi, 16, 32)
	i := slices.IndexFunc(x.States, func(s netlink.XfrmState) bool { return uint32(s.Spi) == uint32(number) && also(s) })
	if i < 0 || err != nil {
		return nil
	}
	return &x.States[i]
}

// inbound returns nil unless the SA is there, and a policy takes its traffic in.
func (x XFRM) inbound(spi string) *netlink.XfrmState {
	return x.state(spi, func(s netlink.XfrmState) bool { return x.leads(netlink.XFRM_DIR_IN, s) })
}

func (x XFRM) leads(dir netlink.Dir, state netlink.XfrmState) bool {
	return slices.ContainsFunc(x.Policies, func(p netlink.XfrmPolicy) bool { return p.Dir == dir && refersTo(p, state) })
}

// Bytes is how much a pair of SAs has carried.
func (x XFRM) Bytes(spiIn, spiOut string) (received, sent uint64) {
	in := x.inbound(spiIn)
	if in == nil {
		return 0, 0
	}
	if out := x.state(spiOut, func(s netlink.XfrmState) bool { return s.Dst.Equal(in.Src) }); out != nil {
		sent = out.Statistics.Bytes
	}
	return in.Statistics.Bytes, sent
}

// installed reports whether a daemon has installed a policy for c: it is for
// exactly one of the pairs, or for a part of one and leads to the peer.
func (c Connection) installed(p netlink.XfrmPolicy) bool {
	local, remote := sidesOf(p)
	if p.Mark != nil || p.Ifid != 0 || c.Passes() && len(p.Tmpls) > 0 {
		return false
	}
	toPeer := slices.ContainsFunc(p.Tmpls, func(t netlink.XfrmPolicyTmpl) bool {
		return !c.Remote.IsValid() || t.Src.Equal(c.Remote.AsSlice()) || t.Dst.Equal(c.Remote.AsSlice()) || remote.Addr() == c.Remote
	})
	return slices.ContainsFunc(c.Children, func(ch Child) bool {
		return slices.Contains(ch.Local, local) && slices.Contains(ch.Remote, remote) ||
			toPeer && within(local, ch.Local) && within(remote, ch.Remote) ||
			c.Passes() && slices.Contains(ch.Local, remote) && slices.Contains(ch.Remote, local) // It forwards both ways.
	})
}

// replaces reports whether the kernel takes p for the same policy as one of c's.
func (c Connection) replaces(p netlink.XfrmPolicy) bool {
	local, remote := sidesOf(p)
	return p.Mark == nil && p.Ifid == 0 && p.Proto == 0 && p.Ifindex == 0 &&
		slices.ContainsFunc(c.Children, func(ch Child) bool { return slices.Contains(ch.Local, local) && slices.Contains(ch.Remote, remote) })
}

func sidesOf(p netlink.XfrmPolicy) (local, remote netip.Prefix) {
	if p.Dir == netlink.XFRM_DIR_OUT {
		return prefixOf(p.Src), prefixOf(p.Dst)
	}
	return prefixOf(p.Dst), prefixOf(p.Src)
}

func prefixOf(network *net.IPNet) netip.Prefix {
	prefix, _ := netip.ParsePrefix(network.String())
	return prefix
}

func within(selector netip.Prefix, prefixes []netip.Prefix) bool {
	return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Bits() <= selector.Bits() && p.Contains(selector.Addr()) })
}

func refersTo(p netlink.XfrmPolicy, state netlink.XfrmState) bool {
	return slices.ContainsFunc(p.Tmpls, func(t netlink.XfrmPolicyTmpl) bool {
		if t.Reqid == 0 || t.Reqid != state.Reqid || t.Proto != state.Proto {
			return false
		} else if t.Mode == netlink.XFRM_MODE_TRANSPORT {
			return p.Src.Contains(state.Src) && p.Dst.Contains(state.Dst)
		}
		return t.Src.Equal(state.Src) && t.Dst.Equal(state.Dst)
	})
}
