package ovn

import (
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

// LocalChassisName asks the host's Open vSwitch for the name of its chassis.
func LocalChassisName(ctx context.Context, ovs ovsdb.Remote) (string, error) {
	var roots []switchRow
	if err := readOnce(ctx, ovs, ovsdb.Database{Name: "Open_vSwitch", Tables: []ovsdb.Row{switchRow{}}}, ovsdb.Select(&roots)); err != nil {
		return "", err
	}
	if len(roots) == 0 || roots[0].ExternalIDs["system-id"] == "" {
		return "", fmt.Errorf("the Open_vSwitch database at %s has no external_ids:system-id, which names the chassis", ovs.Endpoints)
	}
	return roots[0].ExternalIDs["system-id"], nil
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
	if err := s.db.Transact(ctx, ovsdb.Select(&rows, named(name))); err != nil {
		return Chassis{}, err
	}
	if len(rows) == 0 {
		return Chassis{}, noChassis(name)
	}
	return Chassis{Name: name, Hostname: rows[0].Hostname}, nil
}

func noChassis(name string) error { return fmt.Errorf("%s: %w", name, ErrNoChassis) }

// chassisNamespace is where Neutron's VPN agent makes a UUID of a name that is none.
var chassisNamespace = uuid.MustParse("e1ce3b12-b1e0-4c81-ba27-07c0fec9c12b")

// AgentID is the id that Neutron's own agent takes on this chassis. Routers are
// scheduled to it, so they stay when one agent replaces the other.
func (c Chassis) AgentID(role string) string {
	// Python takes these for decoration wherever they stand.
	digits := strings.ReplaceAll(strings.ReplaceAll(c.Name, "urn:", ""), "uuid:", "")
	digits = strings.ReplaceAll(strings.Trim(digits, "{}"), "-", "")
	id, err := uuid.Parse(digits)
	if err != nil {
		id = uuid.NewSHA1(chassisNamespace, []byte(c.Name))
	}
	return uuid.NewSHA1(id, []byte(role)).String()
}
