package neutron

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The revisions of neutron-vpnaas's migrations whose tables the queries know.
// A database holds one of each branch.
var (
	expandRevisions   = []string{"b18aab30fddc" /* 2025.1 to 2026.1 */, "842256a43ce2" /* 2026.2 */}
	contractRevisions = []string{"e50641731f1a"}
)

// fetch reads links anew even if they are known: that costs two queries
// however many routers there are, and keeps all of the answer of one moment.
func (d *database) fetch(ctx context.Context, _ map[string]routerLinks) (cloud, error) {
	if d.agentID == "" {
		return cloud{}, errors.New("the agent's id is not known yet")
	}
	var c cloud
	err := d.transact(ctx, true, func(tx *sql.Tx) (err error) {
		s := snapshot{tx, d.agentID, d.hostOnly}
		if err = s.checkSchema(ctx); err != nil {
			return err
		}
		if d.l3 {
			c, err = s.l3Cloud(ctx)
		} else {
			c, err = s.ovnCloud(ctx)
		}
		return err
	})
	if err != nil {
		return cloud{}, err
	}
	return c, nil
}

const ovnRouters = `SELECT router_id FROM routervpnagentbindings WHERE vpn_agent_id = ?`

func (s snapshot) ovnCloud(ctx context.Context) (c cloud, err error) {
	if c.services, err = s.services(ctx, ovnRouters); err != nil {
		return c, fmt.Errorf("read VPN services: %w", err)
	}
	if c.links, c.unknown, err = s.links(ctx, c.services); err != nil {
		return c, fmt.Errorf("read VPN ports: %w", err)
	}
	if s.hostOnly {
		return c, nil
	} else if c.placements, err = s.placements(ctx); err != nil {
		return c, fmt.Errorf("read where routers are placed: %w", err)
	}
	return c, nil
}

// snapshot is the database at the moment of the transaction's first query.
type snapshot struct {
	tx       *sql.Tx
	agentID  string
	hostOnly bool
}

// each scans every row of a query into columns, and then calls take.
func (s snapshot) each(ctx context.Context, query string, columns []any, take func()) error {
	// The agent is the only parameter of any query.
	agent := slices.Repeat([]any{s.agentID}, strings.Count(query, "?"))
	return eachRow(ctx, s.tx, query, agent, columns, take)
}

func eachRow(ctx context.Context, tx *sql.Tx, query string, parameters, columns []any, take func()) error {
	rows, err := tx.QueryContext(ctx, query, parameters...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		take()
	}
	return rows.Err()
}

func (s snapshot) checkSchema(ctx context.Context) error {
	var revision string
	var found []string
	expands, others := 0, 0
	err := s.each(ctx, "SELECT version_num FROM alembic_version_vpnaas ORDER BY 1", []any{&revision}, func() {
		found = append(found, revision)
		if slices.Contains(expandRevisions, revision) {
			expands++
		} else if !slices.Contains(contractRevisions, revision) {
			others++
		}
	})
	switch {
	case errnoOf(err) == errnoNoSuchTable || (err == nil && len(found) == 0):
		return errors.New("it has no VPN schema: it is not Neutron's, or neutron-db-manage has not run with neutron-vpnaas installed")
	case err != nil:
		return err
	case expands != 1 || others > 0:
		return fmt.Errorf("its VPN schema is at revision %s, and only those of 2025.1 to 2026.2 are known (%s)",
			strings.Join(found, " and "), strings.Join(expandRevisions, ", "))
	}
	return nil
}

const placementsQuery = `
SELECT r.router_id, COALESCE(b.vpn_agent_id, ''),
       g.gw_port_id IS NOT NULL, COALESCE(gw.host, ''), g.transit_port_id IS NOT NULL, COALESCE(transit.host, '')
FROM (SELECT DISTINCT router_id FROM vpnservices) r
LEFT JOIN routervpnagentbindings b ON b.router_id = r.router_id
LEFT JOIN vpn_ext_gws g ON g.router_id = r.router_id
LEFT JOIN ml2_port_bindings gw ON gw.port_id = g.gw_port_id AND gw.status = 'ACTIVE'
LEFT JOIN ml2_port_bindings transit ON transit.port_id = g.transit_port_id AND transit.status = 'ACTIVE'
ORDER BY r.router_id`

func (s snapshot) placements(ctx context.Context) ([]placement, error) {
	var (
		all                      []placement
		router, agent            string
		hasGateway, hasTransit   bool
		gatewayHost, transitHost string
	)
	err := s.each(ctx, placementsQuery, []any{&router, &agent, &hasGateway, &gatewayHost, &hasTransit, &transitHost}, func() {
		p := placement{RouterID: router, AgentID: agent}
		if hasGateway {
			p.PortHosts = append(p.PortHosts, gatewayHost)
		}
		if hasTransit {
			p.PortHosts = append(p.PortHosts, transitHost)
		}
		all = append(all, p)
	})
	return all, err
}
