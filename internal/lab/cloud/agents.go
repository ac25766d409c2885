package cloud

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// Agent is a host's VPN agent, as the server lists it.
type Agent struct {
	ID    string `json:"id"`
	Type  string `json:"agent_type"`
	Host  string `json:"host"`
	Alive bool   `json:"alive"`
}

// Agent asks the server for the host's VPN agent.
func (h *Host) Agent() (Agent, error) { return h.agent("VPN Agent") }

func (h *Host) agent(agentType string) (Agent, error) {
	var list struct{ Agents []Agent }
	if err := h.cloud.Call(http.MethodGet, "agents?host="+h.Name, nil, &list); err != nil {
		return Agent{}, err
	}
	for _, agent := range list.Agents {
		if agent.Type == agentType {
			return agent, nil
		}
	}
	return Agent{}, fmt.Errorf("the server lists no %s on %s", agentType, h.Name)
}

// Alive is the condition that the server lists the host's agent as alive.
func (h *Host) Alive() error { return h.alive("VPN Agent") }

func (h *Host) alive(agentType string) error {
	agent, err := h.agent(agentType)
	if err == nil && !agent.Alive {
		return errors.New("the server takes the agent on " + h.Name + " for dead")
	}
	return err
}

// Introduce waits until the host's agent has answered a roll call. Only by that
// does a process of the server learn of an agent that started before it, or of a
// stock agent at all.
func (h *Host) Introduce(t testing.TB) {
	t.Helper()
	Await(t, "the agent on "+h.Name, h.cloud.succeeds(`ovn-nbctl --wait=sb sync; ovn-sbctl --timeout=2 wait-until Chassis_Private `+h.Name+`-chassis \
		"external_ids:\"neutron:ovn-vpnagent-sb-cfg\"=$(ovn-nbctl get NB_Global . nb_cfg)"`))
	lab.Eventually(t, "a live agent", h.Alive)
}

// Schedule gives a router that has no agent to the host's.
func (h *Host) Schedule(t testing.TB, router string) {
	t.Helper()
	must(t, h.cloud.Call(http.MethodPost, h.routers(t), map[string]string{"router_id": router}, nil))
}

// Unschedule takes a router from the host's agent.
func (h *Host) Unschedule(t testing.TB, router string) {
	t.Helper()
	must(t, h.cloud.Call(http.MethodDelete, h.routers(t)+"/"+router, nil, nil))
}

func (h *Host) routers(t testing.TB) string {
	t.Helper()
	agent, err := h.Agent()
	must(t, err)
	return "agents/" + agent.ID + "/vpn-routers"
}
