package doctor

import (
	"context"
	"errors"

	"github.com/plumbline/plumbline/drivers/keepalived"
	"github.com/plumbline/plumbline/resources/process"
)

// amphorae finds only notes, since a host may have no load balancer.
func amphorae(ctx context.Context, privileged bool) []Finding {
	_, noKeepalived := process.Program(keepalived.Program)
	findings := []Finding{check("keepalived", Note, noKeepalived, "for ACTIVE_STANDBY or UDP load balancers, apt-get install keepalived")}
	try := func(command ...string) error {
		return process.Try(ctx, process.Process{Command: command, Confined: &process.Confinement{}})
	}
	_, err := process.Program("haproxy")
	if privileged {
		findings = append(findings, check("IPVS", Note, keepalived.ProbeIPVS(), "UDP listeners of amphorae need a kernel with ip_vs, such as Debian's"))
		unconfined := try("true")
		findings = append(findings, check("confinement", Note, unconfined,
			"load balancers need PID, IPC and mount namespaces, util-linux's prlimit, and user IDs from 1879048192 up, which a container may lack"))
		if err == nil && unconfined == nil && try("haproxy", "-cc", "version_atleast(2.6)") != nil {
			err = errors.New("it is older than 2.6, or does not start")
		}
	}
	return append(findings, check("HAProxy", Note, err, "for load balancers, apt-get install haproxy"))
}
