package lab

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	portIKE  = 500
	portNATT = 4500
)

// exposure says what an onlooker learns from a packet.
type exposure int

const (
	inClear      exposure = iota // anything that is not known to be harmless
	protected                    // ESP or AH
	keyExchange                  // IKE, and its NAT keepalives
	housekeeping                 // neighbour discovery, multicast membership, ICMP errors about a tunnel
)

// datagram identifies the fragments that belong together.
type datagram struct {
	src, dst netip.Addr
	id       uint32
}

// packet is an IP packet without its IP and extension headers.
type packet struct {
	datagram
	protocol      uint8
	payload       []byte
	firstFragment bool
	laterFragment bool // has no transport header
}

// parsePacket reads an IP packet whose payload may be cut short.
func parsePacket(data []byte) (packet, bool) {
	switch {
	case len(data) >= 20 && data[0]>>4 == 4:
		return parseIPv4(data)
	case len(data) >= 40 && data[0]>>4 == 6:
		return parseIPv6(data)
	}
	return packet{}, false
}

func parseIPv4(data []byte) (p packet, ok bool) {
	const moreFragments, offsetMask = 0x2000, 0x1fff
	headerLength := int(data[0]&0xf) * 4
	if headerLength < 20 || headerLength > len(data) {
		return p, false
	}
	p.src, p.dst = netip.AddrFrom4([4]byte(data[12:])), netip.AddrFrom4([4]byte(data[16:]))
	p.id = uint32(binary.BigEndian.Uint16(data[4:]))
	p.protocol, p.payload = data[9], data[headerLength:]
	fragment := binary.BigEndian.Uint16(data[6:])
	p.laterFragment = fragment&offsetMask != 0
	p.firstFragment = !p.laterFragment && fragment&moreFragments != 0
	return p, true
}

func parseIPv6(data []byte) (p packet, ok bool) {
	p.src, p.dst = netip.AddrFrom16([16]byte(data[8:])), netip.AddrFrom16([16]byte(data[24:]))
	p.protocol, p.payload = data[6], data[40:]
	extensions := []uint8{unix.IPPROTO_HOPOPTS, unix.IPPROTO_ROUTING, unix.IPPROTO_DSTOPTS, unix.IPPROTO_FRAGMENT}
	for !p.laterFragment && slices.Contains(extensions, p.protocol) {
		if len(p.payload) < 8 {
			return p, false
		}
		length := 8
		if p.protocol == unix.IPPROTO_FRAGMENT {
			p.id = binary.BigEndian.Uint32(p.payload[4:])
			p.laterFragment = binary.BigEndian.Uint16(p.payload[2:])>>3 != 0
			p.firstFragment = !p.laterFragment
		} else {
			length += int(p.payload[1]) * 8
		}
		if length > len(p.payload) {
			return p, false
		}
		p.protocol, p.payload = p.payload[0], p.payload[length:]
	}
	return p, true
}

// exposure judges the packet by itself, so that a later fragment of anything
// but ESP or AH counts as clear.
func (p packet) exposure() exposure {
	switch {
	case p.protocol == unix.IPPROTO_ESP, p.protocol == unix.IPPROTO_AH:
		return protected
	case p.laterFragment, len(p.payload) < 8:
		return inClear
	case p.protocol == unix.IPPROTO_UDP:
		return p.udpExposure()
	case p.protocol == unix.IPPROTO_IGMP, p.isDiscovery(), p.isErrorAboutTunnel():
		return housekeeping
	}
	return inClear
}

func (p packet) udpExposure() exposure {
	src, dst := p.ports()
	switch body := p.payload[8:]; {
	case src == portNATT, dst == portNATT:
		// IKE on this port starts with four zero bytes where ESP has its SPI.
		if len(body) >= 8 && binary.BigEndian.Uint32(body) != 0 {
			return protected
		}
		return keyExchange
	case src == portIKE, dst == portIKE:
		return keyExchange
	}
	return inClear
}

func (p packet) ports() (src, dst uint16) {
	return binary.BigEndian.Uint16(p.payload), binary.BigEndian.Uint16(p.payload[2:])
}

func (p packet) isDiscovery() bool {
	const listenerQuery, redirect, listenerReportV2 = 130, 137, 143
	kind := p.payload[0]
	return p.protocol == unix.IPPROTO_ICMPV6 && (kind >= listenerQuery && kind <= redirect || kind == listenerReportV2)
}

func (p packet) isErrorAboutTunnel() bool {
	const unreachable, redirect, timeExceeded, parameterProblem, firstInformationalV6 = 3, 5, 11, 12, 128
	kind := p.payload[0]
	isError := p.protocol == unix.IPPROTO_ICMP && slices.Contains([]uint8{unreachable, redirect, timeExceeded, parameterProblem}, kind) ||
		p.protocol == unix.IPPROTO_ICMPV6 && kind < firstInformationalV6
	if !isError {
		return false
	}
	quoted, ok := parsePacket(p.payload[8:])
	return ok && quoted.exposure() != inClear
}

func (p packet) String() string {
	what := fmt.Sprintf("protocol %d", p.protocol)
	switch {
	case p.laterFragment, len(p.payload) < 4:
		what += ", a fragment"
	case p.protocol == unix.IPPROTO_ICMP, p.protocol == unix.IPPROTO_ICMPV6:
		what = fmt.Sprintf("ICMP type %d code %d", p.payload[0], p.payload[1])
	case p.protocol == unix.IPPROTO_TCP, p.protocol == unix.IPPROTO_UDP:
		src, dst := p.ports()
		what += fmt.Sprintf(", port %d to %d", src, dst)
	}
	return fmt.Sprintf("%v > %v: %s", p.src, p.dst, what)
}
