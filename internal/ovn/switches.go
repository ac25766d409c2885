package ovn

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/plumbline/plumbline/internal/ovsdb"
)

// spareWatches is how many switches may be watched that have left the chassis.
const spareWatches = 64

// Switches follows the logical switches that have a port on one chassis. The
// server sends it nothing of the cloud's others, and after a change it reads
// only the switch that has changed. One goroutine uses it.
//
// It takes two connections, because the watches of one must not overlap: a scout
// hears of the chassis's ports, and the other of all ports on their switches.
type Switches struct {
	remote  ovsdb.Remote
	name    string
	changed func()

	db, scout *ovsdb.Client
	followed  map[string]bool   // by datapath, as are the other maps
	known     map[string]Switch // as last read

	mu      sync.Mutex
	chassis string // its row's UUID
	fresh   bool   // nothing has changed but what is dirty
	dirty   map[string]bool
	claims  map[string]claims // absent while the switch is being read
}

// NewSwitches has connected to nothing yet. Changed, unless it is nil, is a hint
// to call [Switches.Read] again, and must not block.
func NewSwitches(southbound ovsdb.Remote, chassis string, changed func()) *Switches {
	return &Switches{remote: southbound, name: chassis, changed: changed, dirty: map[string]bool{}, claims: map[string]claims{}}
}

// Close ends the connections and the hints, until the next read.
func (s *Switches) Close() {
	for _, client := range []**ovsdb.Client{&s.db, &s.scout} {
		if *client != nil {
			(*client).Close()
			*client = nil
		}
	}
}

// Forget makes the next read a whole one.
func (s *Switches) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fresh = false
}

// Read returns the switches by name, and what tells this life of the chassis from
// its next. It fails with [ErrNoChassis] while nothing can be bound here.
func (s *Switches) Read(ctx context.Context) (switches []Switch, life string, err error) {
	if len(s.followed) > 2*len(s.known)+spareWatches { // A watch ends only with its connection.
		s.Close()
	}
	s.mu.Lock()
	fresh, dirty := s.fresh && s.db != nil, s.dirty
	s.fresh, s.dirty = true, map[string]bool{}
	s.mu.Unlock()

	if !fresh {
		dirty, err = s.survey(ctx)
	}
	if err == nil {
		err = s.read(ctx, slices.Collect(maps.Keys(dirty)))
	}
	if err != nil {
		s.Forget()
		return nil, "", err
	}
	return slices.SortedFunc(maps.Values(s.known), func(a, b Switch) int { return cmp.Compare(a.Name, b.Name) }), s.chassis, nil
}

func (s *Switches) connect(tables []ovsdb.Row, watched ovsdb.Selection) (*ovsdb.Client, error) {
	var watch *ovsdb.Watch
	if s.changed != nil {
		watch = &ovsdb.Watch{Selections: []ovsdb.Selection{watched}, Changed: s.hear, Interrupted: func() { s.Forget(); s.changed() }}
	}
	return ovsdb.New(s.remote, ovsdb.Database{Name: "OVN_Southbound", Tables: tables}, watch)
}

// survey starts afresh, and returns the datapaths that have a port here.
func (s *Switches) survey(ctx context.Context) (datapaths map[string]bool, err error) {
	if s.db == nil {
		ours := ovsdb.Selection{Table: chassisRow{}, AnyOf: []ovsdb.Condition{ovsdb.Named(s.name)}}
		if s.db, err = s.connect([]ovsdb.Row{chassisRow{}, datapathRow{}, portRow{}}, ours); err != nil {
			return nil, err
		}
		s.followed = map[string]bool{}
	}
	var rows []chassisRow
	if err := s.db.Transact(ctx, ovsdb.Select(&rows, ovsdb.Named(s.name))); err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, noChassis(s.name)
	}
	chassis := rows[0].UUID
	here := []ovsdb.Condition{ovsdb.Equal("chassis", &chassis), ovsdb.Includes("additional_chassis", []string{chassis})}
	if s.scout != nil && s.chassis != chassis {
		s.scout.Close()
		s.scout = nil
	}
	s.mu.Lock()
	s.chassis = chassis
	s.mu.Unlock()
	if s.scout == nil {
		if s.scout, err = s.connect([]ovsdb.Row{placeRow{}}, ovsdb.Selection{Table: placeRow{}, AnyOf: here}); err != nil {
			return nil, err
		}
	}

	var places []placeRow
	err = s.scout.Transact(ctx, ovsdb.Gather(&places, here[0]), ovsdb.Gather(&places, here[1]))
	s.known, datapaths = map[string]Switch{}, map[string]bool{}
	for _, place := range places {
		datapaths[place.Datapath] = true
	}
	return datapaths, err
}

// read watches each datapath before it reads it, so that no change is missed.
func (s *Switches) read(ctx context.Context, datapaths []string) error {
	if len(datapaths) == 0 {
		return nil
	}
	var chassis []chassisRow
	names, rows := make([][]datapathRow, len(datapaths)), make([][]portRow, len(datapaths))
	ops := []ovsdb.Op{ovsdb.Select(&chassis, ovsdb.UUID(s.chassis))}
	var unheard []ovsdb.Selection
	s.mu.Lock()
	for i, datapath := range datapaths {
		this, its := ovsdb.UUID(datapath), ovsdb.Equal("datapath", datapath)
		if ops = append(ops, ovsdb.Select(&names[i], this), ovsdb.Select(&rows[i], its)); !s.followed[datapath] {
			unheard = append(unheard, ovsdb.Selection{Table: datapathRow{}, AnyOf: []ovsdb.Condition{this}}, ovsdb.Selection{Table: portRow{}, AnyOf: []ovsdb.Condition{its}})
		}
		delete(s.claims, datapath)
	}
	s.mu.Unlock()
	if len(unheard) > 0 {
		if err := s.db.Follow(ctx, unheard...); err != nil {
			return err
		}
		for _, datapath := range datapaths {
			s.followed[datapath] = true
		}
	}
	if err := s.db.Transact(ctx, ops...); err != nil {
		return err
	} else if len(chassis) == 0 { // Its ports were released with it, which says nothing of the guests.
		return noChassis(s.name)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for i, datapath := range datapaths {
		var ports []Port
		delete(s.known, datapath)
		if ports, s.claims[datapath] = portsOf(rows[i], s.chassis); len(ports) > 0 && len(names[i]) > 0 {
			s.known[datapath] = Switch{Name: names[i][0].ExternalIDs["name"], Ports: ports}
		}
	}
	return nil
}

// hear passes over other hosts' ports, which come and go all day on a shared network.
func (s *Switches) hear(was, is ovsdb.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, row := range []ovsdb.Row{was, is} {
		switch row := row.(type) {
		case chassisRow:
			s.fresh = false
		case datapathRow:
			s.dirty[row.UUID] = true
		case placeRow:
			s.dirty[row.Datapath] = true
		case portRow:
			if local, known := s.claims[row.Datapath]; !known || local.concern(row, s.chassis) {
				s.dirty[row.Datapath] = true
			}
		}
	}
	if !s.fresh || len(s.dirty) > 0 {
		s.changed()
	}
}
