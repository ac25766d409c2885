package rule

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// entry is a rule in the kernel that has our protocol number.
type entry struct {
	Rule
	alien bool // it selects by something that we never do, so it is not ours
}

func (r Rule) normalised() Rule {
	r.From, r.Table, r.surplus = r.From.Masked(), cmp.Or(r.Table, unix.RT_TABLE_MAIN), 0
	if r.From.Bits() == 0 {
		r.From = netip.Prefix{}
	}
	return r
}

// list keeps the kernel's order.
func list(h *netlink.Handle, namespace string, protocol uint8) ([]entry, error) {
	rules, err := netns.Dump(func() ([]netlink.Rule, error) { return h.RuleList(netlink.FAMILY_ALL) })
	if err != nil {
		return nil, fmt.Errorf("list rules: %w", err)
	}
	var entries []entry
	for _, k := range rules {
		if k.Protocol != protocol || k.Family != unix.AF_INET && k.Family != unix.AF_INET6 {
			continue
		}
		r := Rule{Netns: namespace, IPv6: k.Family == unix.AF_INET6, Priority: k.Priority, Mark: k.Mark, Table: k.Table}
		if k.Src != nil {
			from, _ := netip.AddrFromSlice(k.Src.IP)
			bits, _ := k.Src.Mask.Size()
			r.From = netip.PrefixFrom(from, bits)
		}
		entries = append(entries, entry{r, isAlien(k) || r != r.normalised()})
	}
	return entries, nil
}

func isAlien(k netlink.Rule) bool {
	return k.Invert || k.Dst != nil || k.Tos != 0 || k.IifName != "" || k.OifName != "" || k.IPProto != 0 ||
		k.Sport != nil || k.Dport != nil || k.UIDRange != nil || k.SuppressPrefixlen >= 0 ||
		k.Mask != nil && (*k.Mask != math.MaxUint32 || k.Mark == 0)
}

// add does without NLM_F_EXCL, under which a rule "from all" counts as existing
// if one from some prefix does.
func add(r Rule, protocol uint8) error { return send(unix.RTM_NEWRULE, unix.NLM_F_CREATE, r, protocol) }

// deleteFirst removes the first rule that r [Rule.covers].
func deleteFirst(r Rule, protocol uint8) error { return send(unix.RTM_DELRULE, 0, r, protocol) }

// covers reports whether a request to delete r matches the other rule: to the
// kernel, a selector that is left out matches any.
func (r Rule) covers(other Rule) bool {
	return r.IPv6 == other.IPv6 && r.Priority == other.Priority && r.Table == other.Table &&
		(r.From == other.From || !r.From.IsValid()) && (r.Mark == other.Mark || r.Mark == 0)
}

func send(messageType, flags int, r Rule, protocol uint8) error {
	head := &nl.RtMsg{RtMsg: unix.RtMsg{Family: unix.AF_INET, Type: unix.FR_ACT_TO_TBL}} // laid out as fib_rule_hdr
	if r.IPv6 {
		head.Family = unix.AF_INET6
	}
	request := []nl.NetlinkRequestData{
		head,
		nl.NewRtAttr(unix.FRA_PRIORITY, nl.Uint32Attr(uint32(r.Priority))),
		nl.NewRtAttr(unix.FRA_TABLE, nl.Uint32Attr(uint32(r.Table))),
		nl.NewRtAttr(unix.FRA_PROTOCOL, []byte{protocol}),
	}
	if r.From.IsValid() {
		head.Src_len = uint8(r.From.Bits())
		request = append(request, nl.NewRtAttr(unix.FRA_SRC, r.From.Addr().AsSlice()))
	}
	if r.Mark != 0 {
		request = append(request, nl.NewRtAttr(unix.FRA_FWMARK, nl.Uint32Attr(r.Mark)))
	}
	_, err := netns.Request(messageType, unix.NLM_F_ACK|flags, request...)
	return err
}
