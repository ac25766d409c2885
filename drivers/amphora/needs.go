package amphora

import (
	"fmt"
	"slices"

	"github.com/plumbline/plumbline/drivers/keepalived"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

// checkPrograms refuses what needs one that the host lacks. Without ping every
// member would fail its check, and without keepalived nobody would take a VIP.
func checkPrograms(lb model.LoadBalancer) error {
	pings := func(l model.Listener) bool {
		return slices.ContainsFunc(lb.PoolsOf(l), func(p model.Pool) bool { return p.Monitored() && p.HealthMonitor.Type == model.MonitorPing })
	}
	for _, need := range []struct {
		applies               bool
		what, program, debian string
	}{
		{lb.Topology == model.ActiveStandby, string(model.ActiveStandby), keepalived.Program, keepalived.Program},
		{carriesUDP(lb), "a UDP listener", keepalived.Program, keepalived.Program},
		{slices.ContainsFunc(lb.EnabledListeners(), pings), "a PING monitor", "ping", "iputils-ping"},
	} {
		if !need.applies {
			continue
		} else if _, err := process.Program(need.program); err != nil {
			return refusal{fmt.Errorf("%s needs %s, which this host lacks: install the package %s", need.what, need.program, need.debian)}
		}
	}
	return nil
}
