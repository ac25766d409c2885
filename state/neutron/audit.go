package neutron

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/plumbline/plumbline/state/model"
)

// Audit lists what is inconsistent around this host, by the last [Source.Load]
// and the gateways as they were seen. It judges no status of a gateway that is
// not among them. After an error some findings may be missing.
func (s *Source) Audit(ctx context.Context, gateways map[string]model.VPNStatus) ([]model.Finding, error) {
	var a audit
	for _, svc := range s.cloud.services {
		if gateway, seen := gateways[svc.RouterID]; seen {
			a.checkStatus(svc, gateway)
		}
		for _, conn := range svc.Connections {
			if strings.Contains(conn.PeerID+conn.LocalID, "/") {
				a.add(svc.RouterID, "connection %s has a / in an id, so the server fails every fetch by RPC for this host", conn.ID)
			}
		}
	}
	for _, p := range s.cloud.placements {
		if p.AgentID == "" {
			a.add(p.RouterID, "the router has a VPN service but no agent")
		}
	}
	err := s.flavour.audit(ctx, &a, s.cloud)
	slices.SortFunc(a.findings, func(x, y model.Finding) int {
		return cmp.Or(cmp.Compare(x.Scope, y.Scope), cmp.Compare(x.Message, y.Message))
	})
	return slices.Compact(a.findings), err
}

type audit struct{ findings []model.Finding }

func (a *audit) add(router, format string, args ...any) {
	a.findings = append(a.findings, model.Finding{Scope: model.VPNScope(router), Message: fmt.Sprintf(format, args...)})
}

// checkStatus asks only whether something works: agents differ in their words for why not.
func (a *audit) checkStatus(svc service, gateway model.VPNStatus) {
	compare := func(what, id, held string, truth model.State) {
		if (held == string(model.Active)) != (truth == model.Active) {
			a.add(svc.RouterID, "Neutron says that %s %s is %s, but it is %s", what, id, held, truth)
		}
	}
	truth := truthOf(svc, gateway)
	compare("VPN service", svc.ID, svc.Status, truth.Status)
	for _, conn := range svc.Connections {
		compare("connection", conn.ID, conn.Status, cmp.Or(truth.Connections[conn.ID].Status, model.Down))
	}
}
