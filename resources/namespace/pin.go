package namespace

import (
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/internal/mark"
)

// pinningLink is the [engine.Found.Pinned] of a namespace: it names a link
// that someone else would lose with it.
func pinningLink(s engine.Scope, name string) (pinned string, err error) {
	err = netns.Netlink(name, func(h *netlink.Handle) error {
		links, err := netns.Dump(h.LinkList)
		if i := slices.IndexFunc(links, func(l netlink.Link) bool { return !expendable(s, l) }); i >= 0 {
			pinned = "holds the foreign link " + links[i].Attrs().Name
		}
		return err
	})
	return pinned, err
}

func expendable(s engine.Scope, l netlink.Link) bool {
	if tun, ok := l.(*netlink.Tuntap); ok && tun.NonPersist {
		return true // it stands or falls with its process
	}
	attrs := l.Attrs()
	owner, _ := mark.ParseAlias(attrs.Alias)
	return attrs.Index == loopbackIndex || isFallbackTunnel(l) ||
		owner.Instance == s.Instance || attrs.Group == mark.Group(s.Instance)
}

// isFallbackTunnel knows the devices that a tunnel module puts in every namespace.
func isFallbackTunnel(l netlink.Link) bool {
	switch l.Attrs().Name {
	case "tunl0", "sit0", "ip6tnl0", "gre0", "gretap0", "erspan0", "ip6gre0", "ip_vti0", "ip6_vti0":
		switch l.Type() {
		case "ipip", "sit", "ip6tnl", "gre", "gretap", "erspan", "ip6gre", "vti", "vti6":
			return true
		}
	}
	return false
}
