package agent

import (
	"github.com/plumbline/plumbline/state/model"
)

func (m *metrics) measureVPNs(out samples, health Status) {
	traffic := map[connectionID]*odometer{}
	for name, vpn := range health.VPNs {
		out.add("plumbline_vpn_up", "Whether the gateway is as declared and its IKE daemon answers.", number(vpn.Status == model.Active), "vpn", name)
		for connection, status := range vpn.Connections {
			id := connectionID{name, connection}
			traffic[id] = m.traffic[id].advance(status.Children)
			add := func(metric, help string, value float64, labels ...string) {
				out.add(metric, help, value, append([]string{"vpn", name, "connection", connection}, labels...)...)
			}
			add("plumbline_vpn_connection_up", "Whether the connection has a child SA.", number(status.Status == model.Active))
			add("plumbline_vpn_connection_enabled", "Whether the connection is meant to be up.", number(status.Cause != model.CauseDisabled && status.Cause != model.CauseStandby))
			const bytesHelp = "Bytes through the connection, summed over its SAs as far as scrapes saw them."
			add("plumbline_vpn_connection_bytes_total", bytesHelp, float64(traffic[id].in), "direction", "in")
			add("plumbline_vpn_connection_bytes_total", bytesHelp, float64(traffic[id].out), "direction", "out")
			if status.Cause != "" {
				add("plumbline_vpn_connection_cause", "Why the connection is down or lacks an SA for some pair.", 1, "cause", string(status.Cause))
			}
		}
	}
	m.traffic = traffic
}

// odometer keeps a connection's bytes counting across rekeys.
type odometer struct {
	in, out uint64
	bySPI   map[string]model.ChildSA
}

func (o *odometer) advance(sas []model.ChildSA) *odometer {
	if o == nil {
		o = &odometer{}
	}
	if len(sas) == 0 {
		return o // They may be there still, behind a daemon that did not answer.
	}
	next := &odometer{in: o.in, out: o.out, bySPI: map[string]model.ChildSA{}}
	for _, sa := range sas {
		was := o.bySPI[sa.SPIIn]
		next.in, next.out = next.in+sa.BytesIn-min(was.BytesIn, sa.BytesIn), next.out+sa.BytesOut-min(was.BytesOut, sa.BytesOut)
		next.bySPI[sa.SPIIn] = sa
	}
	return next
}
