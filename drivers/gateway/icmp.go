package gateway

import (
	"encoding/binary"
	"fmt"
	"net/netip"
)

// errorAboutPacketTo matches the ICMP errors that quote a packet to a prefix.
// It reads the bytes, since conntrack would cost the gateway a table of flows.
func errorAboutPacketTo(prefix netip.Prefix) string {
	// A test reads 32 bits at an offset from the start of the ICMP header.
	const afterIPv4Header = "0x0>>0x16&0x3c@"
	protocol, base, header, errorTypes, destination := "icmp", afterIPv4Header, 0, "0x3:0x5,0xb:0xc", 8+16
	if prefix.Addr().Is6() {
		protocol, base, header, errorTypes, destination = "ipv6-icmp", "", 40, "0x1:0x4", 8+24
	}
	tests := fmt.Sprintf("%s%#x>>0x18=%s", base, header, errorTypes)
	for i := 0; i*8 < prefix.Bits(); i += 4 {
		mask := ^uint32(0) << max(0, 32-(prefix.Bits()-i*8))
		tests += fmt.Sprintf("&&%s%#x&%#x=%#x", base, header+destination+i, mask, binary.BigEndian.Uint32(prefix.Addr().AsSlice()[i:]))
	}
	return fmt.Sprintf("-p %s -m u32 --u32 %q", protocol, tests)
}
