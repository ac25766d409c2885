package netns

import (
	"github.com/vishvananda/netlink/nl"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// Request sends a routing message that the netlink library cannot express, and
// returns the payloads of the replies. It acts in the calling thread's
// namespace, so call it only from a callback of this package. The kernel
// applies the filters of a dump, and explains its errors.
func Request(messageType, flags int, parts ...nl.NetlinkRequestData) ([][]byte, error) {
	socket, err := nl.GetNetlinkSocketAt(netns.None(), netns.None(), unix.NETLINK_ROUTE)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	timeout := unix.NsecToTimeval(socketTimeout.Nanoseconds())
	if err := socket.SetReceiveTimeout(&timeout); err != nil {
		return nil, err
	}
	for _, option := range []int{unix.NETLINK_EXT_ACK, unix.NETLINK_GET_STRICT_CHK} {
		if err := unix.SetsockoptInt(socket.GetFd(), unix.SOL_NETLINK, option, 1); err != nil {
			return nil, err
		}
	}
	request := nl.NewNetlinkRequest(messageType, flags)
	request.Sockets = map[int]*nl.SocketHandle{unix.NETLINK_ROUTE: {Socket: socket}}
	request.Data = parts
	return Dump(func() ([][]byte, error) { return request.Execute(unix.NETLINK_ROUTE, 0) })
}
