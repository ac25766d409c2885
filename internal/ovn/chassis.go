package ovn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// ErrNoChassis means that ovn-controller has not registered the chassis, or has
// withdrawn it, as it does when it stops.
var ErrNoChassis = errors.New("the chassis is not registered in the Southbound database")

// Chassis is a host as OVN knows it.
type Chassis struct {
	Name     string // Open vSwitch's system-id
	Hostname string // what Neutron goes by
}

// Local is what the host's Open vSwitch says of its chassis.
type Local struct {
	Name   string
	Bridge string // that ovn-controller uses
}

// LocalChassis asks the host's Open vSwitch.
func LocalChassis(ctx context.Context, ovs ovsdb.Remote) (Local, error) {
	var roots []switchRow
	if err := readOnce(ctx, ovs, ovsdb.Database{Name: "Open_vSwitch", Tables: []ovsdb.Row{switchRow{}}}, ovsdb.Select(&roots)); err != nil {
		return Local{}, err
	}
	if len(roots) == 0 || roots[0].ExternalIDs["system-id"] == "" {
		return Local{}, fmt.Errorf("the Open_vSwitch database at %s has no external_ids:system-id, which names the chassis", ovs.Endpoints)
	}
	ids := roots[0].ExternalIDs
	return Local{Name: ids["system-id"], Bridge: cmp.Or(ids["ovn-bridge-"+ids["system-id"]], ids["ovn-bridge"], "br-int")}, nil
}

// LocalChassisName is [Local.Name].
func LocalChassisName(ctx context.Context, ovs ovsdb.Remote) (string, error) {
	local, err := LocalChassis(ctx, ovs)
	return local.Name, err
}

func readOnce(ctx context.Context, remote ovsdb.Remote, database ovsdb.Database, selects ...ovsdb.Op) error {
	db, err := ovsdb.New(remote, database, nil)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Transact(ctx, selects...)
}

// Chassis looks a chassis up, or fails with [ErrNoChassis]. Either way its
// changes give [Hints.Presence] from now on.
func (s *Southbound) Chassis(ctx context.Context, name string) (Chassis, error) {
	if err := s.follow(ctx, name); err != nil {
		return Chassis{}, err
	}
	var rows []chassisRow
	if err := s.db.Transact(ctx, ovsdb.Select(&rows, ovsdb.Named(name))); err != nil {
		return Chassis{}, err
	}
	if len(rows) == 0 {
		return Chassis{}, noChassis(name)
	}
	return Chassis{Name: name, Hostname: rows[0].Hostname}, nil
}

func noChassis(name string) error { return fmt.Errorf("%s: %w", name, ErrNoChassis) }

// AgentID is the id that Neutron's own agent takes on this chassis. Routers are
// scheduled to it, so they stay when one agent replaces the other.
func (c Chassis) AgentID(agent Agent) string {
	// Python takes these for decoration wherever they stand.
	digits := strings.ReplaceAll(strings.ReplaceAll(c.Name, "urn:", ""), "uuid:", "")
	digits = strings.ReplaceAll(strings.Trim(digits, "{}"), "-", "")
	id, err := uuid.Parse(digits)
	if err != nil {
		id = uuid.NewSHA1(uuid.MustParse(agent.namespace), []byte(c.Name))
	}
	return uuid.NewSHA1(id, []byte(agent.role)).String()
}
