package iface

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// Address is an IP address of an interface.
type Address struct {
	Prefix netip.Prefix
	Peer   netip.Addr // of a point-to-point address
	Global bool
	Flags  uint8 // IFA_F_*
}

// Addresses has the kernel list only this interface's.
func (i *Interface) Addresses() ([]Address, error) {
	request := &nl.IfAddrmsg{IfAddrmsg: unix.IfAddrmsg{Index: uint32(i.Index)}}
	replies, err := netns.Request(unix.RTM_GETADDR, unix.NLM_F_DUMP, request)
	if err != nil && !errors.Is(err, unix.ENODEV) {
		return nil, fmt.Errorf("list the addresses of %s: %w", i.Name, err)
	}
	var all []Address
	for _, reply := range replies {
		head, attrs := nl.DeserializeIfAddrmsg(reply), reply[unix.SizeofIfAddrmsg:]
		if int(head.Index) != i.Index || head.Family != unix.AF_INET && head.Family != unix.AF_INET6 {
			continue
		}
		peer, _ := netip.AddrFromSlice(attribute(attrs, unix.IFA_ADDRESS))
		local, _ := netip.AddrFromSlice(attribute(attrs, unix.IFA_LOCAL))
		if !local.IsValid() || local == peer {
			local, peer = peer, netip.Addr{}
		}
		all = append(all, Address{netip.PrefixFrom(local, int(head.Prefixlen)), peer, head.Scope == unix.RT_SCOPE_UNIVERSE, head.Flags})
	}
	return all, nil
}

// AddAddress adds a permanent address that is usable at once, without IPv6's
// duplicate address detection.
func (i *Interface) AddAddress(prefix netip.Prefix) error {
	a := Address{Prefix: prefix}
	if prefix.Addr().Is6() {
		a.Flags = unix.IFA_F_NODAD
	}
	request := i.addressRequest(a)
	if prefix.Addr().Is4() && prefix.Bits() < 31 {
		broadcast := binary.BigEndian.Uint32(prefix.Addr().AsSlice()) | ^uint32(0)>>prefix.Bits()
		request = append(request, nl.NewRtAttr(unix.IFA_BROADCAST, binary.BigEndian.AppendUint32(nil, broadcast)))
	}
	_, err := netns.Request(unix.RTM_NEWADDR, unix.NLM_F_ACK|unix.NLM_F_CREATE|unix.NLM_F_REPLACE, request...)
	return err
}

// DeleteAddress removes an address, unless it has gone already.
func (i *Interface) DeleteAddress(a Address) error {
	_, err := netns.Request(unix.RTM_DELADDR, unix.NLM_F_ACK, i.addressRequest(a)...)
	if errors.Is(err, unix.EADDRNOTAVAIL) || errors.Is(err, unix.ENODEV) {
		return nil
	}
	return err
}

func (i *Interface) addressRequest(a Address) []Attr {
	local, peer := a.Prefix.Addr(), a.Peer
	if !peer.IsValid() {
		peer = local
	}
	head := unix.IfAddrmsg{Family: unix.AF_INET6, Prefixlen: uint8(a.Prefix.Bits()), Flags: a.Flags, Index: uint32(i.Index)}
	if local.Is4() {
		head.Family = unix.AF_INET
	}
	return []Attr{&nl.IfAddrmsg{IfAddrmsg: head}, nl.NewRtAttr(unix.IFA_LOCAL, local.AsSlice()), nl.NewRtAttr(unix.IFA_ADDRESS, peer.AsSlice())}
}
