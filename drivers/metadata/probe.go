package metadata

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

// One probe asks so often, and waits so many milliseconds for an answer each time.
const probeRounds, probePatience = 10, 20

// Probe fails until OVN carries a served network's traffic. ovn-controller does
// not say when it has installed a localport, but from then on it answers for the
// IPv4 addresses of the guests, whether or not they run. So each call asks for
// those, and a network that has none passes.
func Probe(ctx context.Context, instance, network string) error {
	site, err := proxyOf(instance).Describe(ctx, network)
	if err != nil {
		return err
	} else if site == nil {
		return errNotListening
	}
	var asked []netip.Addr
	for _, g := range site.Guests {
		if i := slices.IndexFunc(g.Addresses, netip.Addr.Is4); i >= 0 && !g.AnyMAC {
			asked = append(asked, g.Addresses[i])
		}
	}
	if len(asked) == 0 {
		return nil
	}
	return netns.Do(site.Netns, func() error { return awaitARP(site.Interface, asked) })
}

// awaitARP has a socket of its own, since the kernel never asks for a pinned neighbour.
func awaitARP(device string, asked []netip.Addr) error {
	link, err := net.InterfaceByName(device)
	if err != nil {
		return err
	}
	arp := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ARP))
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, int(arp))
	if err != nil {
		return fmt.Errorf("open a packet socket: %w", err)
	}
	defer unix.Close(socket)

	const opcode, request, reply = 7, 1, 2
	everyone := &unix.SockaddrLinklayer{Ifindex: link.Index, Protocol: arp, Halen: 6, Addr: [8]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}}
	question := slices.Concat([]byte{0, 1, 8, 0, 6, 4, 0, request}, link.HardwareAddr, model.MetadataAddress().Addr().AsSlice(), make([]byte, 6))
	for round := range probeRounds {
		if err := unix.Sendto(socket, slices.Concat(question, asked[round%len(asked)].AsSlice()), 0, everyone); err != nil {
			return fmt.Errorf("ask for a guest's address: %w", err)
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: unix.POLLIN}}, probePatience) // The read tells.
		var heard [opcode + 1]byte
		if n, _ := unix.Read(socket, heard[:]); n == len(heard) && heard[opcode] == reply {
			return nil
		}
	}
	return errors.New("OVN has not installed its port yet")
}
