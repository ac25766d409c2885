package proxy

import (
	"errors"
	"net"
	"net/netip"
	"syscall"
	"unsafe"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

// Listeners lists where guests ask.
func (s Site) Listeners() []netip.AddrPort {
	all := []netip.AddrPort{netip.AddrPortFrom(model.MetadataAddress().Addr(), 80)}
	if s.IPv6 {
		all = append(all, netip.MustParseAddrPort("[fe80::a9fe:a9fe]:80"))
	}
	return all
}

// PlaceOf looks a site's interface up. It is zero if that or its namespace is missing.
func PlaceOf(s Site) (place Place, err error) {
	err = netns.Netlink(s.Netns, func(h *netlink.Handle) error {
		link, err := h.LinkByName(s.Interface)
		if _, missing := errors.AsType[netlink.LinkNotFoundError](err); missing {
			return nil
		} else if err != nil {
			return err
		}
		place.Index = link.Attrs().Index
		place.Netns, err = netns.IDAt("/proc/thread-self/ns/net")
		return err
	})
	return place, netns.IgnoreMissing(err)
}

// listen does without package net, which would look the zone up among the
// host's interfaces. The socket does not depend on its address being there.
func (s Site) listen(at netip.AddrPort) (socket int, err error) {
	family, address := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port()), ZoneId: uint32(s.Place.Index)})
	if at.Addr().Is4() {
		family, address = unix.AF_INET, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())}
	}
	if err := netns.Do(s.Netns, func() (err error) {
		socket, err = unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		return err
	}); err != nil {
		return 0, err
	}
	err = errors.Join(unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.SetsockoptInt(socket, unix.SOL_IP, unix.IP_FREEBIND, 1))
	if err == nil {
		err = unix.Bind(socket, address)
	}
	if err == nil {
		err = unix.Listen(socket, s.Backlog)
	}
	if err != nil {
		_ = unix.Close(socket)
	}
	return socket, err
}

// arpRequest is struct arpreq of arp(7).
type arpRequest struct {
	protocol unix.RawSockaddrInet4
	family   uint16
	hardware [14]byte
	flags    int32
	netmask  unix.RawSockaddrInet4
	device   [unix.IFNAMSIZ]byte
}

// macOf returns where a connection's packets go, or nil. That matters when the
// agent's pins are lost while it is away. For IPv6 the kernel has no such call.
func macOf(conn syscall.Conn, peer netip.Addr, device string) (mac net.HardwareAddr) {
	if peer.Is6() {
		return nil
	}
	request := arpRequest{protocol: unix.RawSockaddrInet4{Family: unix.AF_INET, Addr: peer.As4()}}
	copy(request.device[:], device)
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // It is answered in the socket's namespace, for anyone.
			if _, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, unix.SIOCGARP, uintptr(unsafe.Pointer(&request))); errno == 0 {
				mac = request.hardware[:6]
			}
		})
	}
	return mac
}
