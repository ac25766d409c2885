package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/plumbline/plumbline/drivers/gateway"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/state/model"
)

// secondLookAfter lets an agent that runs beside a dry run finish what it is doing.
const secondLookAfter = 400 * time.Millisecond

// Auditor is a source that knows more than intent, and can check it.
type Auditor interface {
	Load(ctx context.Context) (model.Intent, error)
	// Audit goes by the last Load.
	Audit(ctx context.Context, gateways map[string]model.VPNStatus) ([]model.Finding, error)
}

// Audit reports what is inconsistent around the intent that the auditor last
// loaded, and stays so. The stock agent keeps its gateways under stockDir.
func (a *Agent) Audit(ctx context.Context, auditor Auditor, intent model.Intent, stockDir string) []engine.Problem {
	first := a.audit(ctx, auditor, intent, stockDir)
	if len(first) == 0 || !wait.For(ctx, secondLookAfter) {
		return first
	}
	intent, err := auditor.Load(ctx)
	if err != nil {
		return first
	}
	second := a.audit(ctx, auditor, intent, stockDir)
	return slices.DeleteFunc(first, func(p engine.Problem) bool { return !slices.Contains(second, p) })
}

func (a *Agent) audit(ctx context.Context, auditor Auditor, intent model.Intent, stockDir string) (problems []engine.Problem) {
	unknown := func(scope string, err error) {
		if err != nil {
			problems = append(problems, engine.Problem{Type: engine.Unknown, Scope: scope, Message: err.Error()})
		}
	}
	foreign, err := namespace.Unmarked(model.GatewayPrefix)
	unknown(model.HostScope, err)

	gateways := map[string]model.VPNStatus{}
	for _, vpn := range intent.VPNs {
		scope := model.VPNScope(vpn.Name)
		vpn, role, err := gateway.Locate(vpn)
		if unknown(scope, err); err != nil || role.Standby != "" {
			continue
		}
		if stock := slices.Contains(foreign, vpn.Netns()) || vpn.InRouter() && namespace.Lessee(a.instance, vpn.Netns()) == ""; !stock {
			gateways[vpn.Name] = a.vpnStatus(ctx, scope)
		} else if status, err := a.ike.StockStatus(ctx, vpn, filepath.Join(stockDir, vpn.Name)); err == nil {
			gateways[vpn.Name] = status
		} else {
			unknown(scope, fmt.Errorf("its status in Neutron cannot be checked: %w", err))
		}
	}
	findings, err := auditor.Audit(ctx, gateways)
	unknown(model.HostScope, err)

	declared := partsOf(intent)
	for _, name := range foreign {
		if scope := model.VPNScope(strings.TrimPrefix(name, model.GatewayPrefix)); declared[scope] == nil {
			findings = append(findings, model.Finding{Scope: scope, Message: "the namespace " + name + " is a leftover: its router has no connection on this host"})
		}
	}
	for _, f := range findings {
		problems = append(problems, engine.Problem{Type: engine.Inconsistent, Scope: f.Scope, Message: f.Message})
	}
	return problems
}
