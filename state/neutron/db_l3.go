package neutron

import (
	"context"
	"encoding/json"
	"fmt"
)

const (
	l3AgentQuery = `SELECT id, configurations FROM agents WHERE agent_type = 'L3 agent' AND host = ?`
	l3Routers    = `SELECT router_id FROM routerl3agentbindings WHERE l3_agent_id = ?`

	l3PlacementsQuery = `
SELECT s.router_id, COALESCE(MIN(b.l3_agent_id), '')
FROM vpnservices s LEFT JOIN routerl3agentbindings b ON b.router_id = s.router_id
GROUP BY s.router_id ORDER BY s.router_id`
)

// l3Cloud reads for the L3 agent of the host that the snapshot names. Like the
// server, it gives nothing to one that serves only guests. Unlike it, it ignores
// whether the agent is disabled, since its routers may go on forwarding.
func (s snapshot) l3Cloud(ctx context.Context) (cloud, error) {
	c := cloud{services: []service{}}
	var id, configurations string
	if err := s.each(ctx, l3AgentQuery, []any{&id, &configurations}, func() {}); err != nil {
		return c, fmt.Errorf("read the L3 agent: %w", err)
	} else if id == "" {
		return c, fmt.Errorf("it has %w", noL3Agent(s.agentID))
	}
	var agent struct {
		Mode string `json:"agent_mode"`
	}
	err := json.Unmarshal([]byte(configurations), &agent)
	if s.agentID = id; err == nil && agent.Mode != "dvr" {
		c.services, err = s.services(ctx, l3Routers)
	}
	if err != nil {
		return c, fmt.Errorf("read the L3 agent's VPN services: %w", err)
	}
	if s.hostOnly {
		return c, nil
	}
	var p placement
	if err := s.each(ctx, l3PlacementsQuery, []any{&p.RouterID, &p.AgentID}, func() { c.placements = append(c.placements, p) }); err != nil {
		return c, fmt.Errorf("read where routers are placed: %w", err)
	}
	return c, nil
}
