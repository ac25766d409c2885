package nftables

import (
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/internal/netns"
)

// forgetTranslated makes the kernel judge anew each exempt flow whose source it
// is translating. Other flows keep their entries.
func forgetTranslated(e Exemption) error {
	return netns.Netlink(e.Netns, func(h *netlink.Handle) error {
		_, err := h.ConntrackDeleteFilters(netlink.ConntrackTable, netlink.FAMILY_V4, translated(e.Paths))
		return err
	})
}

type translated []Path

func (paths translated) MatchConntrackFlow(flow *netlink.ConntrackFlow) bool {
	sent, answer := flow.Forward, flow.Reverse
	if sent.SrcIP.Equal(answer.DstIP) && sent.SrcPort == answer.DstPort || !sent.DstIP.Equal(answer.SrcIP) {
		return false
	}
	from, _ := netip.AddrFromSlice(sent.SrcIP.To4())
	to, _ := netip.AddrFromSlice(sent.DstIP.To4())
	return slices.ContainsFunc(paths, func(p Path) bool { return p.From.Contains(from) && p.To.Contains(to) })
}
