package link

import (
	"errors"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/iface"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// create makes the link, down and in the instance's group. It runs on the host,
// and returns the name that the link has for now.
func (b *build) create() (name string, err error) {
	target, err := netns.Open(b.Netns)
	if err != nil {
		return "", err
	}
	defer target.Close()
	inTarget := iface.Number(unix.IFLA_NET_NS_FD, target.FD())
	group := iface.Number(unix.IFLA_GROUP, int(mark.Group(b.scope.Instance)))

	name = b.Name
	switch b.Type {
	case Bridge:
		noDelay := iface.Info(string(Bridge), iface.Number(unix.IFLA_BR_FORWARD_DELAY, 0))
		err = target.Do(func() error { return iface.Create(iface.Name(name), group, iface.MAC(b.MAC), noDelay) })
	case Macvlan:
		// Older kernels refuse a name that is taken on the host, as eth0 often is.
		name = b.hostEnd
		err = iface.Create(iface.Name(name), group, inTarget, iface.MAC(b.MAC), iface.Number(unix.IFLA_LINK, b.parent.Index),
			iface.Info(string(Macvlan), iface.Number(unix.IFLA_MACVLAN_MODE, nl.MACVLAN_MODE_BRIDGE)))
	case Veth:
		if err := b.removeOldHostEnd(); err != nil {
			return "", err
		}
		// The kernel's default of a queue for each CPU costs memory and time.
		tx, rx := iface.Number(unix.IFLA_NUM_TX_QUEUES, 1), iface.Number(unix.IFLA_NUM_RX_QUEUES, 1)
		err = iface.Create(iface.Name(b.hostEnd), group, tx, rx, iface.MAC(hostEndMAC(b.scope, name)),
			iface.Info(string(Veth), iface.Peer(iface.Name(name), group, tx, rx, inTarget, iface.MAC(b.MAC))))
	}
	if errors.Is(err, unix.EEXIST) {
		return "", engine.Conflict.Errorf("its name was taken in the meantime")
	}
	return name, err
}

// removeOldHostEnd does not wait for the kernel, which takes the links of a
// deleted namespace down in its own time.
func (b *build) removeOldHostEnd() error {
	end, err := iface.ByName(b.hostEnd)
	if !is(end, Veth) || !mark.Claimable(end, b.scope) {
		return err
	}
	return end.Delete()
}
