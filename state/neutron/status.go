package neutron

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/plumbline/plumbline/state/model"
)

const pendingCreate = "PENDING_CREATE"

// truthOf is what the server should hold of a service, given its gateway. It
// leaves out the connections that the gateway has not acted on yet.
func truthOf(s service, gateway model.VPNStatus) serviceReport {
	truth := serviceReport{ID: s.ID, report: report{model.Down, true}, Connections: map[string]report{}}
	for _, conn := range s.Connections {
		enabled := s.AdminStateUp && conn.AdminStateUp
		if seen, known := gateway.Connections[conn.ID]; known || !enabled {
			truth.Connections[conn.ID] = report{cmp.Or(seen.Status, model.Down), true}
		}
		if enabled {
			truth.Status = gateway.Status
		}
	}
	return truth
}

// unbuildable stands in for the gateway of a router that gives none. It fails
// only what is new, because what was running is left as it is.
func unbuildable(s service) model.VPNStatus {
	gateway := model.VPNStatus{Status: model.State(s.Status), Connections: map[string]model.ConnectionStatus{}}
	if s.Status != string(model.Active) && s.Status != string(model.Down) {
		gateway.Status = model.Error
	}
	for _, conn := range s.Connections {
		if conn.Status == pendingCreate {
			gateway.Connections[conn.ID] = model.ConnectionStatus{Status: model.Error}
		}
	}
	return gateway
}

// sendStatus tells the server whatever differs from what it last said itself.
func (s *Source) sendStatus(ctx context.Context) error {
	var reports []serviceReport
	for _, svc := range s.cloud.services {
		gateway, observed := s.observed[svc.RouterID]
		if s.unusable[svc.RouterID] {
			gateway, observed = unbuildable(svc), true
		}
		truth := truthOf(svc, gateway)
		if !observed || gateway.Status == model.Standby || len(truth.Connections) == 0 {
			continue
		}
		for _, conn := range svc.Connections {
			if string(truth.Connections[conn.ID].Status) == conn.Status {
				delete(truth.Connections, conn.ID)
			}
		}
		if len(truth.Connections) > 0 || string(truth.Status) != svc.Status {
			reports = append(reports, truth)
		}
	}
	if len(reports) == 0 {
		return nil
	}
	err := s.server.updateStatus(ctx, reports)
	s.cloud.remember(reports, err == nil)
	if err != nil {
		return fmt.Errorf("report status: %w", err)
	}
	return nil
}

// forgetStatus has all that is true of a router sent, whatever the server last said.
func (c cloud) forgetStatus(router string) {
	for i, svc := range c.services {
		if svc.RouterID == router {
			c.services[i].Status = ""
			for j := range svc.Connections {
				svc.Connections[j].Status = ""
			}
		}
	}
}

// remember records what the server now holds. After a failure nobody knows, so
// that whatever is true next is sent.
func (c cloud) remember(reports []serviceReport, delivered bool) {
	held := func(r report) string {
		if !delivered {
			return ""
		}
		return string(r.Status)
	}
	for _, r := range reports {
		svc := &c.services[slices.IndexFunc(c.services, func(s service) bool { return s.ID == r.ID })]
		svc.Status = held(r.report)
		for i, conn := range svc.Connections {
			if sent, was := r.Connections[conn.ID]; was {
				svc.Connections[i].Status = held(sent)
			}
		}
	}
}
