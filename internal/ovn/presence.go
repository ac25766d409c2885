package ovn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// Agent is a type of Neutron agent, with its keys in the external_ids of
// Chassis_Private.
type Agent struct {
	idKey, cfgKey string
	// Bridge, if set, is noted on the chassis, as the metadata agents do.
	Bridge string

	role      string
	namespace string    // in which it makes a UUID of a chassis name that is none
	rival     [3]string // the keys of the agent that it takes the place of
}

const bridgeKey = "neutron:ovn-bridge"

// The agents that Neutron lists as "VPN Agent", "OVN Metadata agent" and "OVN Neutron agent".
var (
	VPN = Agent{
		idKey: "neutron:ovn-vpnagent-id", cfgKey: "neutron:ovn-vpnagent-sb-cfg",
		role: "vpn_agent", namespace: "e1ce3b12-b1e0-4c81-ba27-07c0fec9c12b",
	}
	MetadataAgent = Agent{
		idKey: "neutron:ovn-metadata-id", cfgKey: "neutron:ovn-metadata-sb-cfg",
		role: "metadata_agent", namespace: "d34bf9f6-da32-4871-9af8-15a4626b41ab",
		rival: [...]string{"neutron:ovn-neutron-agent-id", "neutron:ovn-neutron-agent-sb-cfg", "neutron:description-neutron-agent"},
	}
	NeutronAgent = Agent{
		idKey: "neutron:ovn-neutron-agent-id", cfgKey: "neutron:ovn-neutron-agent-sb-cfg",
		role: "ovn_agent", namespace: "fd7e0970-7164-11ed-80f0-00000003158a",
		rival: [...]string{"neutron:ovn-metadata-id", "neutron:ovn-metadata-sb-cfg", "neutron:description-metadata"},
	}
)

// registration is one life of a chassis: the UUIDs of its two rows.
type registration struct{ private, chassis string }

// Announce tells Neutron that the agent is alive: it gives the chassis the
// agent's id unless it has one, and echoes nb_cfg. It fails with [ErrNoChassis]
// while there is nowhere to write. Call it at the start and at each
// [Hints.Presence]. The first call always writes, a later one only if it must.
//
// Neutron takes note of an agent only when the echo changes while the id is
// there. Keys that are already right prove nothing, since it may have dropped
// the agent or marked it down with its chassis. So where the echo is right, but
// not by our doing, it is moved and put back: upwards, which never reads as dead.
func (s *Southbound) Announce(ctx context.Context, chassis Chassis, agent Agent) (wrote bool, err error) {
	if err := s.follow(ctx, chassis.Name); err != nil {
		return false, err
	}
	s.announcing.Lock()
	defer s.announcing.Unlock()

	row, nbCfg, err := s.presence(ctx, chassis.Name)
	if err != nil {
		return false, err
	}
	current := registration{row.UUID, *row.Chassis}
	echoes := []int{nbCfg}
	if echo, err := strconv.Atoi(row.ExternalIDs[agent.cfgKey]); err == nil && echo == nbCfg {
		if row.ExternalIDs[agent.idKey] != "" && s.announced[agent] == current {
			return false, nil
		}
		echoes = []int{nbCfg + 1, nbCfg}
	}
	_, again := s.announced[agent]
	delete(s.announced, agent)
	for _, echo := range echoes {
		ops := row.announcement(agent, chassis.AgentID(agent), echo)
		if !again && agent.rival[0] != "" { // Only once, so that two agents do not fight.
			ops = append(ops, ovsdb.Remove[privateRow]("external_ids", agent.rival[:], ovsdb.UUID(row.UUID)))
		}
		err := s.db.Transact(ctx, ops...)
		if errors.Is(err, ovsdb.ErrUnmet) { // The change that came between gives a hint.
			return wrote, noChassis(chassis.Name)
		} else if err != nil {
			return wrote, fmt.Errorf("write to the Chassis_Private row of %s: %w", chassis.Name, err)
		}
		wrote = true
	}
	s.announced[agent] = current
	return true, nil
}

// AgentID is the id that the agent has on the chassis, or else the one that it would get.
func (s *Southbound) AgentID(ctx context.Context, chassis Chassis, agent Agent) (string, error) {
	var rows []privateRow
	if err := s.db.Transact(ctx, ovsdb.Select(&rows, ovsdb.Named(chassis.Name))); err != nil {
		return "", err
	} else if len(rows) == 0 {
		return "", noChassis(chassis.Name)
	}
	return cmp.Or(rows[0].ExternalIDs[agent.idKey], chassis.AgentID(agent)), nil
}

// Forget makes the agent's next announcement a first one, for a server that has
// started since and so knows no agent.
func (s *Southbound) Forget(agent Agent) {
	s.announcing.Lock()
	defer s.announcing.Unlock()
	delete(s.announced, agent)
}

// presence reads the private row of a registered chassis, and nb_cfg.
func (s *Southbound) presence(ctx context.Context, name string) (row privateRow, nbCfg int, err error) {
	var rows []privateRow
	var globals []globalRow
	switch err := s.db.Transact(ctx, ovsdb.Select(&rows, ovsdb.Named(name)), ovsdb.Select(&globals)); {
	case err != nil:
		return row, 0, err
	case len(rows) == 0 || rows[0].Chassis == nil: // Neutron would revive an agent that has no host.
		return row, 0, noChassis(name)
	case len(globals) == 0:
		return row, 0, errors.New("the Southbound database has no SB_Global row: ovn-northd has not run yet")
	}
	return rows[0], globals[0].NbCfg, nil
}

// announcement changes single keys, since other agents share the map.
func (row privateRow) announcement(agent Agent, id string, echo int) []ovsdb.Op {
	this := ovsdb.Equal("_uuid", row.UUID)
	replaced := []string{agent.cfgKey}
	if old, there := row.ExternalIDs[agent.idKey]; there && old == "" { // To Neutron that is no id.
		replaced = append(replaced, agent.idKey)
	}
	keys := map[string]string{agent.idKey: id, agent.cfgKey: strconv.Itoa(echo)}
	if agent.Bridge != "" {
		replaced, keys[bridgeKey] = append(replaced, bridgeKey), agent.Bridge
	}
	return []ovsdb.Op{
		ovsdb.Require[privateRow](this, ovsdb.Equal("chassis", row.Chassis)),
		ovsdb.Remove[privateRow]("external_ids", replaced, this),
		ovsdb.Add[privateRow]("external_ids", keys, this),
	}
}
