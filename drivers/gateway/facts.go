package gateway

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/state/model"
)

const ethernetMTU = 1500

// facts is what compiling needs to know of a gateway's namespace.
type facts struct {
	missing   bool
	addresses []netip.Addr   // all of its own
	outer     []netip.Addr   // those that IKE and ESP may use
	subnets   []netip.Prefix // those behind an L3 agent's router
	mtu       int            // of the outer path, as far as we can see
	// Frames that only cross a bridge there pass through iptables too.
	bridgesFiltered bool
	scopeMarks      map[scopedPort]string // of an L3 agent's router
}

func declaredFacts(vpn model.VPN) (facts, error) {
	// A port without an MTU of its own has its parent's.
	parent, err := link.Lookup(cmp.Or(vpn.External.Bridge, vpn.External.Macvlan))
	f := facts{mtu: cmp.Or(vpn.External.MTU, min(parent.MTU, ethernetMTU), ethernetMTU)}
	for _, port := range vpn.Internal {
		for _, prefix := range port.Addresses {
			f.addresses = append(f.addresses, prefix.Addr())
		}
	}
	for _, prefix := range vpn.External.Addresses {
		f.outer = append(f.outer, prefix.Addr())
	}
	f.addresses = append(f.addresses, f.outer...)
	return f, err
}

func observedFacts(name, tun string, inRouter bool) (facts, error) {
	f := facts{mtu: ethernetMTU}
	err := netns.Netlink(name, func(h *netlink.Handle) error {
		addresses, err := netns.Dump(func() ([]netlink.Addr, error) { return h.AddrList(nil, netlink.FAMILY_ALL) })
		if err != nil {
			return err
		}
		for _, a := range addresses {
			addr, _ := netip.AddrFromSlice(a.IP)
			if !addr.IsGlobalUnicast() {
				continue
			}
			device, err := h.LinkByIndex(a.LinkIndex)
			if _, gone := errors.AsType[netlink.LinkNotFoundError](err); gone {
				continue
			} else if err != nil {
				return err
			}
			if attrs := device.Attrs(); attrs.Name != sinkName && attrs.Name != tun && attrs.Flags&net.FlagUp != 0 {
				f.addresses = append(f.addresses, addr.Unmap())
				f.mtu = min(f.mtu, attrs.MTU)
				if bits, _ := a.Mask.Size(); inRouter && isInnerPort(attrs.Name) {
					f.subnets = append(f.subnets, netip.PrefixFrom(addr.Unmap(), bits).Masked())
				}
			}
		}

		setting, err := os.ReadFile("/proc/sys/net/bridge/bridge-nf-call-iptables")
		f.bridgesFiltered = strings.TrimSpace(string(setting)) == "1"
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	slices.SortFunc(f.addresses, netip.Addr.Compare)
	f.outer = f.addresses
	return f, err
}
