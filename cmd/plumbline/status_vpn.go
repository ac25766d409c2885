package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/plumbline/plumbline/state/model"
)

func writeVPN(out *strings.Builder, name string, vpn model.VPNStatus) {
	details := []string{ownedBy(vpn.Instance), "namespace " + vpn.Namespace, vpn.Backend}
	if vpn.ESP != "" {
		details = append(details, vpn.ESP+" ESP")
	}
	writeHeading(out, labelled(model.VPNScope(name), vpn.Label), vpn.Status, vpn.Reason, details)

	for _, name := range slices.Sorted(maps.Keys(vpn.Connections)) {
		conn := vpn.Connections[name]
		writeHeading(out, "  "+labelled(name, conn.Label), conn.Status, conn.Reason, []string{"peer " + conn.Peer})
		if ike := conn.IKE; ike != nil {
			fmt.Fprintf(out, "    IKEv%d  %s, rekey in %s\n", ike.Version, ike.Algorithms, time.Duration(ike.RekeyIn)*time.Second)
		}
		for _, sa := range conn.Children {
			fmt.Fprintf(out, "    %-5s  %s, rekey in %s\n           %s === %s, %s in, %s out\n",
				sa.Protocol, sa.Algorithms, time.Duration(sa.RekeyIn)*time.Second,
				strings.Join(sa.LocalCIDRs, " "), strings.Join(sa.PeerCIDRs, " "), humanize.Bytes(sa.BytesIn), humanize.Bytes(sa.BytesOut))
		}
	}
	out.WriteByte('\n')
}
