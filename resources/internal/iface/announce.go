package iface

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

// Announce tells the neighbours that the addresses are at this interface's MAC.
// Without a carrier there is nobody to tell, which is no error.
func (i *Interface) Announce(addresses ...netip.Addr) error {
	if len(addresses) == 0 || len(i.HardwareAddr) != 6 {
		return nil
	}
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open a packet socket: %w", err)
	}
	// Closing a packet socket sleeps through an RCU grace period, which takes
	// longer than all else that an address needs.
	defer func() { go unix.Close(socket) }()
	for _, address := range addresses {
		if err := i.announce(socket, address); err != nil {
			return fmt.Errorf("announce %s: %w", address, err)
		}
	}
	return nil
}

func (i *Interface) announce(socket int, address netip.Addr) error {
	to := &unix.SockaddrLinklayer{Ifindex: i.Index, Halen: 6}
	var packet []byte
	if address.Is4() {
		to.Protocol, to.Addr = networkOrder(unix.ETH_P_ARP), [8]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}
		packet = gratuitousARP(i.HardwareAddr, address)
	} else {
		router, err := i.Flag("ipv6", "forwarding", false)
		if err != nil {
			return err
		}
		to.Protocol, to.Addr = networkOrder(unix.ETH_P_IPV6), [8]byte{0x33, 0x33, 0, 0, 0, 1}
		packet = neighbourAdvertisement(i.HardwareAddr, address, router)
	}
	err := unix.Sendto(socket, packet, unix.MSG_DONTWAIT, to)
	if errors.Is(err, unix.ENETDOWN) || errors.Is(err, unix.ENOBUFS) {
		return nil
	}
	return err
}

// gratuitousARP is the announcement of RFC 5227, section 2.3.
func gratuitousARP(mac net.HardwareAddr, address netip.Addr) []byte {
	ethernetIPv4Request := []byte{0, 1, 8, 0, 6, 4, 0, 1}
	return slices.Concat(ethernetIPv4Request, mac, address.AsSlice(), make([]byte, 6), address.AsSlice())
}

// neighbourAdvertisement is the IPv6 packet of RFC 4861, section 7.2.6. Without
// the router flag, hosts would drop their default routes through us.
func neighbourAdvertisement(mac net.HardwareAddr, address netip.Addr, router bool) []byte {
	const advertisement, routerFlag, overrideFlag, targetMACOption, hopLimit = 136, 0x80, 0x20, 2, 255
	flags := byte(overrideFlag)
	if router {
		flags |= routerFlag
	}
	message := slices.Concat([]byte{advertisement, 0, 0, 0, flags, 0, 0, 0}, address.AsSlice(), []byte{targetMACOption, 1}, mac)
	length := byte(len(message))
	fromTo := slices.Concat(address.AsSlice(), netip.IPv6LinkLocalAllNodes().AsSlice())
	binary.BigEndian.PutUint16(message[2:], checksum(slices.Concat(fromTo, []byte{0, length, 0, unix.IPPROTO_ICMPV6}, message)))
	return slices.Concat([]byte{6 << 4, 0, 0, 0, 0, length, unix.IPPROTO_ICMPV6, hopLimit}, fromTo, message)
}

func checksum(data []byte) uint16 {
	var sum uint32
	for word := range slices.Chunk(data, 2) {
		sum += uint32(binary.BigEndian.Uint16(word))
		sum = sum&0xffff + sum>>16
	}
	return ^uint16(sum)
}

func networkOrder(n uint16) uint16 {
	return binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, n))
}
