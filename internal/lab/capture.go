package lab

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

const (
	captureBuffer  = 64 << 20
	captureLength  = 512 // the headers of a packet and of one that it quotes
	offendersShown = 20
)

// Capture watches an interface for packets in clear. Its verdicts cover all
// that it has seen since it started.
type Capture struct {
	t               testing.TB
	namespace, link string
	tapped          tap
	socket          syscall.RawConn

	mu         sync.Mutex
	offenders  map[string]int
	protected  int
	fragmented map[datagram]exposure
	lost       error
}

// tap tells an interface from a later one of the same name.
type tap struct {
	namespace netns.ID
	index     int
}

// StartCapture captures on an interface until the test ends; on a Linux bridge
// it sees what the bridge forwards too. The lab's own namespace is "". A capture
// keeps its namespace alive, so to watch one that gets deleted, capture outside.
func StartCapture(t testing.TB, namespace, link string) *Capture {
	t.Helper()
	Need(t)
	c := &Capture{t: t, namespace: namespace, link: link, offenders: map[string]int{}, fragmented: map[datagram]exposure{}}
	var err error
	c.tapped, err = c.findTap()
	must(t, err)

	var fd int
	must(t, netns.Do(namespace, func() (err error) {
		fd, err = unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
		return err
	}))
	file := os.NewFile(uintptr(fd), "capture on "+link)
	var reader sync.WaitGroup
	t.Cleanup(func() {
		_ = file.Close()
		reader.Wait()
	})
	must(t, errors.Join(
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, captureBuffer),
		// A bridge shows the frames that it forwards only while it is promiscuous.
		unix.SetsockoptPacketMreq(fd, unix.SOL_PACKET, unix.PACKET_ADD_MEMBERSHIP,
			&unix.PacketMreq{Ifindex: int32(c.tapped.index), Type: unix.PACKET_MR_PROMISC}),
		unix.Bind(fd, &unix.SockaddrLinklayer{Protocol: networkOrder(unix.ETH_P_ALL), Ifindex: c.tapped.index}),
	))
	c.socket, err = file.SyscallConn()
	must(t, err)
	reader.Go(func() {
		// Should this end early, the verdict still reads the queue and counts drops.
		_ = c.socket.Read(func(fd uintptr) bool {
			c.drain(fd)
			return false
		})
	})
	return c
}

// Sealed fails the test if any IP packet was other than IKE, ESP, AH, neighbour
// discovery, multicast membership or an ICMP error about those, or if the
// capture may have missed one.
func (c *Capture) Sealed() {
	c.t.Helper()
	c.judge(func() error {
		if now, err := c.findTap(); err == nil && now != c.tapped {
			return errors.Join(c.leaks(), errors.New("the interface was replaced, and the new one went unwatched"))
		}
		return errors.Join(c.leaks(), c.lost)
	})
}

// Tunnelled is [Capture.Sealed], and fails too if there was no ESP or AH at all.
func (c *Capture) Tunnelled() {
	c.t.Helper()
	c.Sealed()
	c.judge(func() error {
		if c.protected == 0 {
			return errors.New("no ESP or AH packet passed")
		}
		return nil
	})
}

// Clear fails the test unless some packet passed in clear. It shows that the
// capture is where a leak would be seen.
func (c *Capture) Clear() {
	c.t.Helper()
	c.judge(func() error {
		if len(c.offenders) == 0 {
			return errors.New("no packet passed in clear")
		}
		return nil
	})
}

func (c *Capture) judge(verdict func() error) {
	c.t.Helper()
	must(c.t, c.socket.Control(c.drain))
	c.mu.Lock()
	err := verdict()
	c.mu.Unlock()
	if err != nil {
		c.t.Fatalf("capture on %s in %s: %v", c.link, label(c.namespace), err)
	}
}

func (c *Capture) leaks() error {
	if len(c.offenders) == 0 {
		return nil
	}
	var list strings.Builder
	for _, offender := range slices.Sorted(maps.Keys(c.offenders))[:min(len(c.offenders), offendersShown)] {
		fmt.Fprintf(&list, "\n%6d  %s", c.offenders[offender], offender)
	}
	return fmt.Errorf("packets passed in clear:%s", &list)
}

// drain judges every packet that is queued, and notes any that were dropped.
func (c *Capture) drain(fd uintptr) {
	c.mu.Lock()
	defer c.mu.Unlock()
	buffer := make([]byte, captureLength)
	for {
		n, from, err := unix.Recvfrom(int(fd), buffer, 0)
		if errors.Is(err, unix.ENETDOWN) { // said once; the socket resumes with the link
			continue
		} else if err != nil {
			if !errors.Is(err, unix.EAGAIN) {
				c.lost = err
			}
			break
		}
		if link, ok := from.(*unix.SockaddrLinklayer); ok &&
			(link.Protocol == networkOrder(unix.ETH_P_IP) || link.Protocol == networkOrder(unix.ETH_P_IPV6)) {
			c.record(buffer[:n])
		}
	}
	if stats, err := unix.GetsockoptTpacketStats(int(fd), unix.SOL_PACKET, unix.PACKET_STATISTICS); err != nil {
		c.lost = err
	} else if stats.Drops > 0 {
		c.lost = errors.New("packets came faster than they were read, and some went unseen")
	}
}

func (c *Capture) record(data []byte) {
	p, ok := parsePacket(data)
	if !ok {
		c.offenders[fmt.Sprintf("malformed: %.40x", data)]++
		return
	}
	exposure := p.exposure()
	if p.firstFragment {
		c.fragmented[p.datagram] = exposure
	} else if p.laterFragment && exposure == inClear {
		exposure = c.fragmented[p.datagram]
	}
	switch exposure {
	case inClear:
		c.offenders[p.String()]++
	case protected:
		c.protected++
	}
}

func (c *Capture) findTap() (found tap, err error) {
	if found.namespace, err = netns.IDOf(c.namespace); err != nil {
		return found, err
	}
	err = netns.Netlink(c.namespace, func(handle *netlink.Handle) error {
		link, err := handle.LinkByName(c.link)
		if err != nil {
			return fmt.Errorf("%s in %s: %w", c.link, label(c.namespace), err)
		}
		found.index = link.Attrs().Index
		return nil
	})
	return found, err
}

func networkOrder(n uint16) uint16 {
	return binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, n))
}
