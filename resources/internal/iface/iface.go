// Package iface reads and changes network interfaces, with the netlink messages
// that the library lacks. All of it acts in the calling thread's namespace, so
// call it from a callback of package netns.
package iface

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// Interface is a link as it was read.
type Interface struct {
	netlink.LinkAttrs
	Type       string // "veth", "bridge", or "device" for hardware
	STP        bool   // of a bridge
	BridgeMode bool   // of a macvlan
}

// Up reports whether it is administratively up.
func (i *Interface) Up() bool { return i.RawFlags&unix.IFF_UP != 0 }

// ByName returns nil if there is no such interface.
func ByName(name string) (*Interface, error) {
	if name == "" || len(name) >= unix.IFNAMSIZ {
		return nil, nil
	}
	return get(name, header(0), Name(name))
}

// ByIndex returns nil if there is no such interface.
func ByIndex(index int) (*Interface, error) {
	if index == 0 {
		return nil, nil
	}
	return get(index, header(index))
}

func get(which any, request ...nl.NetlinkRequestData) (*Interface, error) {
	replies, err := netns.Request(unix.RTM_GETLINK, 0, request...)
	if errors.Is(err, unix.ENODEV) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read link %v: %w", which, err)
	}
	return parse(replies[0])
}

// List returns every interface of the namespace.
func List() ([]*Interface, error) {
	replies, err := netns.Request(unix.RTM_GETLINK, unix.NLM_F_DUMP, header(0))
	if err != nil {
		return nil, fmt.Errorf("list links: %w", err)
	}
	all := make([]*Interface, len(replies))
	for i, reply := range replies {
		if all[i], err = parse(reply); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func parse(reply []byte) (*Interface, error) {
	link, err := netlink.LinkDeserialize(nil, reply)
	if err != nil {
		return nil, err
	}
	i := &Interface{LinkAttrs: *link.Attrs(), Type: link.Type()}
	switch link := link.(type) {
	case *netlink.Macvlan:
		i.BridgeMode = link.Mode == netlink.MACVLAN_MODE_BRIDGE
	case *netlink.Bridge:
		state := attribute(reply[unix.SizeofIfInfomsg:], unix.IFLA_LINKINFO, unix.IFLA_INFO_DATA, unix.IFLA_BR_STP_STATE)
		i.STP = len(state) == 4 && nl.NativeEndian().Uint32(state) != 0
	}
	return i, nil
}

// attribute follows a path of nested attributes, and returns nil off its end.
func attribute(data []byte, path ...uint16) []byte {
	if len(path) == 0 {
		return data
	}
	attributes, _ := nl.ParseRouteAttr(data)
	for _, a := range attributes {
		if a.Attr.Type&nl.NLA_TYPE_MASK == path[0] {
			return attribute(a.Value, path[1:]...)
		}
	}
	return nil
}

// Flag reads one of the interface's sysctls, such as "ipv6", "forwarding". If
// it lacks the protocol, absent is the answer.
func (i *Interface) Flag(protocol, name string, absent bool) (bool, error) {
	text, err := os.ReadFile(i.flagPath(protocol, name))
	if errors.Is(err, fs.ErrNotExist) {
		return absent, nil
	}
	return strings.TrimSpace(string(text)) != "0", err
}

// SetFlag writes one of the interface's sysctls, unless it lacks the protocol.
func (i *Interface) SetFlag(protocol, name string, on bool) error {
	value := "0"
	if on {
		value = "1"
	}
	if err := os.WriteFile(i.flagPath(protocol, name), []byte(value), 0); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (i *Interface) flagPath(protocol, name string) string {
	return fmt.Sprintf("/proc/sys/net/%s/conf/%s/%s", protocol, i.Name, name)
}
