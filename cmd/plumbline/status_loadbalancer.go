package main

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/plumbline/plumbline/state/model"
)

func writeLoadBalancer(out *strings.Builder, id string, lb model.LoadBalancerStatus) {
	details := slices.Concat([]string{ownedBy(lb.Instance), string(lb.Provider), lb.VIPAddress}, lb.AdditionalVIPs)
	if lb.ProvisioningStatus != model.ProvisioningActive {
		details = append(details, "not as declared")
	}
	writeHeading(out, labelled(model.LoadBalancerScope(id), lb.Name), lb.OperatingStatus, lb.Reason, details)
	if lb.Unknown {
		lb.Listeners, lb.Pools = nil, nil
	}

	for _, id := range slices.Sorted(maps.Keys(lb.Amphorae)) {
		a := lb.Amphorae[id]
		writeHeading(out, "  amphora "+id, a.Status, a.Reason, []string{"namespace " + a.Namespace})
	}
	for _, id := range slices.Sorted(maps.Keys(lb.Listeners)) {
		l := lb.Listeners[id]
		details := []string{fmt.Sprint(l.Protocol, " ", l.ProtocolPort)}
		if s := l.Stats; s != nil {
			details = append(details, fmt.Sprintf("%s open, %d in all, %s in, %s out",
				count(int(s.ActiveConnections), "connection"), s.TotalConnections, humanize.Bytes(s.BytesIn), humanize.Bytes(s.BytesOut)))
		}
		writeHeading(out, "  listener "+labelled(id, l.Name), l.OperatingStatus, "", details)
	}
	for _, id := range slices.Sorted(maps.Keys(lb.Pools)) {
		pool := lb.Pools[id]
		writeHeading(out, "  pool "+labelled(id, pool.Name), pool.OperatingStatus, "", nil)
		for _, id := range slices.Sorted(maps.Keys(pool.Members)) {
			m := pool.Members[id]
			writeHeading(out, "    "+labelled(id, m.Name), m.OperatingStatus, m.Reason, []string{net.JoinHostPort(m.Address, strconv.Itoa(m.ProtocolPort))})
		}
	}
	out.WriteByte('\n')
}

// gistOfLoadBalancer is its status without the counters.
func gistOfLoadBalancer(lb model.LoadBalancerStatus) string {
	listeners := map[string]model.OperatingStatus{}
	for id, l := range lb.Listeners {
		listeners[id] = l.OperatingStatus
	}
	return fmt.Sprint(lb.ProvisioningStatus, lb.OperatingStatus, lb.Reason, lb.Amphorae, listeners, lb.Pools)
}
