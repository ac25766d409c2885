package netwatch

import (
	"encoding/binary"
	"errors"
	"os"
	"syscall"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

const (
	queueSize    = 16 << 20
	datagramSize = 64 << 10
)

// subscribe opens a socket that hears all namespaces. The netlink library has
// no such thing, and drops the control message that names the namespace.
func subscribe(family int, groups ...int) (*os.File, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, family)
	if err != nil {
		return nil, err
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, queueSize) // A short queue only overflows sooner.
	err = errors.Join(
		unix.Bind(fd, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}),
		unix.SetsockoptInt(fd, unix.SOL_NETLINK, unix.NETLINK_LISTEN_ALL_NSID, 1))
	for _, group := range groups {
		err = errors.Join(err, unix.SetsockoptInt(fd, unix.SOL_NETLINK, unix.NETLINK_ADD_MEMBERSHIP, group))
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "netlink"), nil
}

// read returns when the socket is closed.
func (w *Watcher) read(socket *os.File, routing bool) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return
	}
	data, control := make([]byte, datagramSize), make([]byte, unix.CmsgSpace(4))
	for {
		var n, controlLen int
		if raw.Read(func(fd uintptr) bool {
			n, controlLen, _, _, err = unix.Recvmsg(int(fd), data, control, 0)
			return !errors.Is(err, unix.EAGAIN)
		}) != nil {
			return
		}

		switch nsid, elsewhere := senderOf(control[:max(controlLen, 0)]); {
		case err != nil: // ENOBUFS: the queue overflowed.
			if routing {
				clear(w.links)
			}
			w.listener.Lost()
		case elsewhere && nsid != w.hostID.Load():
			w.mu.Lock()
			name, followed := w.byID[nsid]
			w.mu.Unlock()
			if followed {
				w.listener.NamespaceChanged(name)
			}
		case routing:
			w.hostEvent(data[:n])
		default:
			w.listener.NamespaceChanged(netns.Host)
		}
	}
}

func senderOf(control []byte) (nsid int32, given bool) {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil || len(messages) == 0 || len(messages[0].Data) < 4 {
		return 0, false
	}
	return int32(binary.NativeEndian.Uint32(messages[0].Data)), true
}

// linkState is all of a link that a plan can depend on.
type linkState struct {
	name, alias, mac string
	mtu, master      int
	up               bool
}

func (w *Watcher) hostEvent(datagram []byte) {
	messages, err := syscall.ParseNetlinkMessage(datagram)
	if err != nil {
		w.listener.Lost()
	}
	for _, m := range messages {
		switch {
		case m.Header.Type != unix.RTM_NEWLINK && m.Header.Type != unix.RTM_DELLINK:
			w.listener.NamespaceChanged(netns.Host)
		case len(m.Data) > 0 && m.Data[0] == unix.AF_UNSPEC: // A bridge repeats them under its own family.
			w.hostLinkEvent(m)
		}
	}
}

func (w *Watcher) hostLinkEvent(m syscall.NetlinkMessage) {
	link, err := netlink.LinkDeserialize((*unix.NlMsghdr)(&m.Header), m.Data)
	if err != nil {
		w.listener.Lost()
		return
	}
	attrs := link.Attrs()
	index := int32(attrs.Index)
	was, known := w.links[index]
	now := linkState{attrs.Name, attrs.Alias, string(attrs.HardwareAddr), attrs.MTU, attrs.MasterIndex, attrs.RawFlags&unix.IFF_UP != 0}
	if attrs.Alias == "" {
		now.mac = "" // A foreign bridge's follows its ports.
	}

	if m.Header.Type == unix.RTM_DELLINK {
		delete(w.links, index)
	} else if w.links[index] = now; was == now {
		return
	}
	w.listener.HostLinkChanged(now.name, now.alias)
	if known && (was.name != now.name || was.alias != now.alias) {
		w.listener.HostLinkChanged(was.name, was.alias)
	}
}
