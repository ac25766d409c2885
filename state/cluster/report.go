package cluster

import (
	"encoding/json"
	"fmt"

	"github.com/plumbline/plumbline/state/model"
)

// undeclared is a host's report on a router that is placed on it and that its file lacks.
const undeclared = "undeclared"

// report is what a host tells the others of a gateway. All of them read it with
// each heartbeat, so it is brief.
type report struct {
	VPN    string      `json:"vpn"`
	Status model.State `json:"status"`
	Reason string      `json:"reason,omitempty"`
	// Connections has each one's state and cause.
	Connections map[string][2]string `json:"connections"`
}

func reportOf(vpn string, status model.VPNStatus) report {
	r := report{VPN: vpn, Status: status.Status, Reason: fmt.Sprintf("%.200s", status.Reason), Connections: map[string][2]string{}}
	for name, conn := range status.Connections {
		r.Connections[name] = [2]string{string(conn.Status), string(conn.Cause)}
	}
	return r
}

func (r report) String() string {
	text, _ := json.Marshal(r) // It holds only strings.
	return string(text)
}

// routerStatus goes by the last report of the router's host, which is nil if it has none.
func routerStatus(router string, h *host) model.RouterStatus {
	status := model.RouterStatus{Status: model.Down, Connections: map[string]model.ConnectionSummary{}}
	if h == nil {
		status.Reason = "no live host may take it"
		return status
	}
	status.Chassis = h.Chassis
	var r report
	switch text := h.Gateways[router]; {
	case h.dead:
		status.Reason = "its host is dead, and no other may take it"
	case text == undeclared:
		status.Reason = "the file of its host lacks it"
	case json.Unmarshal([]byte(text), &r) != nil:
		status.Reason = "its host has not reported on it"
	case h.liveness() == model.Silent:
		status.VPN, status.Reason = r.VPN, "its host is silent"
	default:
		status.VPN, status.Status, status.Reason = r.VPN, r.Status, r.Reason
		for name, conn := range r.Connections {
			status.Connections[name] = model.ConnectionSummary{Status: model.State(conn[0]), Cause: model.Cause(conn[1])}
		}
	}
	return status
}
