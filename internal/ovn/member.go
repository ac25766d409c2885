package ovn

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// Member is what a host says of itself, as keys in the external_ids of its
// Chassis_Private row. That table exists so that a write wakes no other chassis,
// and OVN's access control lets a chassis write its own row.
type Member struct {
	Chassis string `json:"-"`
	// Heartbeat differs with each write.
	Heartbeat string `json:"-"`
	// Gateways has a report for each router that the host answers for.
	Gateways map[string]string `json:"-"`

	// Hostname and Zones are copied from the Chassis row, which others then need not read.
	Hostname string   `json:"hostname"`
	Zones    []string `json:"availability_zones,omitempty"`
	// Patience is for how many seconds the host may be silent.
	Patience float64 `json:"dead_after"`
	Stopped  bool    `json:"stopped,omitempty"`
	// Routers and Prefixes are digests of those in its file.
	Routers  string `json:"routers,omitempty"`
	Prefixes string `json:"prefixes,omitempty"`
	// Balancers has a digest of each load balancer of the OVN provider in its file.
	Balancers map[string]string `json:"loadbalancers,omitempty"`
}

// The keys of a member, after the instance's prefix. A condition cannot ask for
// a key alone, so one has a fixed value.
const (
	memberKey    = "member"
	heartbeatKey = "heartbeat"
	hostKey      = "host"
)

func (c *Cluster) selectMembers(into *[]privateRow) ovsdb.Op {
	return ovsdb.Select(into, ovsdb.Includes("external_ids", map[string]string{keyPrefix(c.instance) + memberKey: "true"}))
}

func (c *Cluster) membersIn(rows []privateRow) []Member {
	prefix := keyPrefix(c.instance)
	members := make([]Member, len(rows))
	for i, row := range rows {
		m := Member{Chassis: row.Name, Heartbeat: row.ExternalIDs[prefix+heartbeatKey], Gateways: map[string]string{}}
		_ = json.Unmarshal([]byte(row.ExternalIDs[prefix+hostKey]), &m) // The next heartbeat mends what is garbled.
		for key, report := range row.ExternalIDs {
			if router, is := strings.CutPrefix(key, prefix+routerSection); is {
				m.Gateways[router] = report
			}
		}
		members[i] = m
	}
	return members
}

// Members lists the hosts that have joined, dead or alive.
func (c *Cluster) Members(ctx context.Context) ([]Member, error) {
	var rows []privateRow
	err := c.south.Transact(ctx, c.selectMembers(&rows))
	return c.membersIn(rows), err
}

// Describe fills in what OVN knows of a member, or fails with [ErrNoChassis].
func (c *Cluster) Describe(ctx context.Context, m *Member) error {
	_, err := c.describe(ctx, m)
	return err
}

func (c *Cluster) describe(ctx context.Context, m *Member) (privateRow, error) {
	var public []zonedChassisRow
	var private []privateRow
	if err := c.south.Transact(ctx, ovsdb.Select(&public, ovsdb.Named(m.Chassis)), ovsdb.Select(&private, ovsdb.Named(m.Chassis))); err != nil {
		return privateRow{}, err
	} else if len(public) == 0 || len(private) == 0 {
		return privateRow{}, noChassis(m.Chassis)
	}
	m.Hostname, m.Zones = public[0].Hostname, nil
	for option := range strings.SplitSeq(public[0].OtherConfig["ovn-cms-options"], ",") {
		if zones, is := strings.CutPrefix(strings.TrimSpace(option), "availability-zones="); is {
			m.Zones = strings.Split(zones, ":")
		}
	}
	return private[0], nil
}

// Publish writes what differs of this host's entry, and lists the members in the
// same transaction, so that a server which lags cannot make one look silent. It
// fails with [ErrNoChassis] while there is nowhere to write.
func (c *Cluster) Publish(ctx context.Context, m Member) ([]Member, error) {
	own, err := c.describe(ctx, &m)
	if err != nil {
		return nil, err
	}
	host, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	prefix := keyPrefix(c.instance)
	keys := map[string]string{prefix + memberKey: "true", prefix + heartbeatKey: m.Heartbeat, prefix + hostKey: string(host)}
	for router, report := range m.Gateways {
		keys[prefix+routerSection+router] = report
	}

	var rows []privateRow
	this := ovsdb.UUID(own.UUID)
	ops := append([]ovsdb.Op{ovsdb.Require[privateRow](this)}, rewrite[privateRow](this, own.ExternalIDs, prefix, keys)...)
	if err = c.south.Transact(ctx, append(ops, c.selectMembers(&rows))...); errors.Is(err, ovsdb.ErrUnmet) {
		err = noChassis(m.Chassis)
	}
	return c.membersIn(rows), err
}

// Leave removes a host's entry.
func (c *Cluster) Leave(ctx context.Context, chassis string) error {
	var rows []privateRow
	if err := c.south.Transact(ctx, ovsdb.Select(&rows, ovsdb.Named(chassis))); err != nil || len(rows) == 0 {
		return err
	}
	return c.south.Transact(ctx, rewrite[privateRow](ovsdb.UUID(rows[0].UUID), rows[0].ExternalIDs, keyPrefix(c.instance), nil)...)
}
