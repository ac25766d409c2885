package agent

import (
	"context"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/state/model"
)

// Report is told how a gateway is doing once it has acted on its latest intent,
// but never of one that is still the stock agent's. It must not block.
type Report func(vpn string, status model.VPNStatus)

// Report tells of each gateway that a run has converged.
func (a *Agent) Report(ctx context.Context, intent model.Intent, results []engine.Result, report Report) {
	vpns := vpnsByScope(intent)
	each(results, func(_ int, r *engine.Result) {
		if vpn, declared := vpns[r.Scope]; declared && !r.Yielded {
			report(vpn.Name, a.gatewayStatus(ctx, vpn))
		}
	})
}

// gatewayStatus gives a problem with the router's rows as the reason, since the
// gateway's own problems follow from it.
func (a *Agent) gatewayStatus(ctx context.Context, vpn model.VPN) model.VPNStatus {
	status := a.vpnStatus(ctx, model.VPNScope(vpn.Name))
	if vpn.Router != "" {
		if problems := a.readNote(model.RouterScope(vpn.Router)).Problems; len(problems) > 0 {
			status.Reason = problems[0].Message
		}
	}
	return status
}
