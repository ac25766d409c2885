package iface

import (
	"errors"
	"net"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// Attr is one attribute of a link message.
type Attr = nl.NetlinkRequestData

// Name is the attribute that names an interface.
func Name(name string) Attr { return nl.NewRtAttr(unix.IFLA_IFNAME, nl.ZeroTerminated(name)) }

// Alias is the attribute that describes an interface. [Create] ignores it.
func Alias(alias string) Attr { return nl.NewRtAttr(unix.IFLA_IFALIAS, []byte(alias)) }

// MAC is the attribute of the hardware address.
func MAC(mac net.HardwareAddr) Attr { return nl.NewRtAttr(unix.IFLA_ADDRESS, mac) }

// Number is any 32-bit attribute.
func Number(attrType, value int) Attr { return nl.NewRtAttr(attrType, nl.Uint32Attr(uint32(value))) }

// Info is the attribute of an interface's type, and of what only that type has.
func Info(linkType string, data ...Attr) Attr {
	return nest(unix.IFLA_LINKINFO, nl.NewRtAttr(unix.IFLA_INFO_KIND, []byte(linkType)), nest(unix.IFLA_INFO_DATA, data...))
}

// Peer describes, in a veth's [Info], its other end.
func Peer(attrs ...Attr) Attr { return nest(nl.VETH_INFO_PEER, append([]Attr{header(0)}, attrs...)...) }

func nest(attrType int, children ...Attr) Attr {
	parent := nl.NewRtAttr(attrType, nil)
	for _, child := range children {
		parent.AddChild(child)
	}
	return parent
}

func header(index int) *nl.IfInfomsg {
	return &nl.IfInfomsg{IfInfomsg: unix.IfInfomsg{Index: int32(index)}}
}

func send(flags int, head *nl.IfInfomsg, attrs []Attr) error {
	_, err := netns.Request(unix.RTM_NEWLINK, unix.NLM_F_ACK|flags, append([]Attr{head}, attrs...)...)
	return err
}

// Create makes an interface, which is down.
func Create(attrs ...Attr) error { return send(unix.NLM_F_CREATE|unix.NLM_F_EXCL, header(0), attrs) }

// Set changes attributes, if any are given.
func (i *Interface) Set(attrs ...Attr) error {
	if len(attrs) == 0 {
		return nil
	}
	return send(0, header(i.Index), attrs)
}

// SetUp brings the interface up or down, in one call with other attributes.
func (i *Interface) SetUp(up bool, attrs ...Attr) error {
	head := header(i.Index)
	head.Change = unix.IFF_UP
	if up {
		head.Flags = unix.IFF_UP
	}
	return send(0, head, attrs)
}

// Delete removes the interface, unless it has gone already.
func (i *Interface) Delete() error {
	if _, err := netns.Request(unix.RTM_DELLINK, unix.NLM_F_ACK, header(i.Index)); !errors.Is(err, unix.ENODEV) {
		return err
	}
	return nil
}
