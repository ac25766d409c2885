package ike

import (
	"net"
	"testing"

	"github.com/vishvananda/netlink"
)

func TestPeersThatChooseOneSPIKeepTheirOwnCounters(t *testing.T) {
	us := net.IPv4(192, 0, 2, 1)
	var x XFRM
	for n := 2; n <= 3; n++ {
		peer := net.IPv4(192, 0, 2, byte(n))
		in := netlink.XfrmState{Src: peer, Dst: us, Spi: n, Reqid: n, Mode: netlink.XFRM_MODE_TUNNEL}
		out := netlink.XfrmState{Src: us, Dst: peer, Spi: 3, Reqid: n, Mode: netlink.XFRM_MODE_TUNNEL}
		in.Statistics.Bytes, out.Statistics.Bytes = uint64(10*n), uint64(100*n)
		x.States = append(x.States, out, in)
		x.Policies = append(x.Policies, netlink.XfrmPolicy{
			Dir: netlink.XFRM_DIR_IN, Tmpls: []netlink.XfrmPolicyTmpl{{Src: peer, Dst: us, Reqid: n, Mode: netlink.XFRM_MODE_TUNNEL}},
		})
	}
	for spi, want := range map[string][2]uint64{"2": {20, 200}, "3": {30, 300}, "4": {}} {
		if received, sent := x.Bytes(spi, "3"); [2]uint64{received, sent} != want {
			t.Errorf("SPI %s: %d and %d bytes, want %d", spi, received, sent, want)
		}
	}
}
