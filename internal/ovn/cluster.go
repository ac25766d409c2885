package ovn

import (
	"github.com/plumbline/plumbline/internal/ovsdb"
)

// Cluster is one instance's access to what its hosts share without Neutron: the
// [Ledger] in the Northbound database, and each [Member] in the Southbound.
type Cluster struct {
	instance     string
	north, south *ovsdb.Client
}

// NewCluster returns a client without waiting for the servers. Changed, unless
// it is nil, is a hint that the ledger may have changed, and must not block.
func NewCluster(instance string, northbound, southbound ovsdb.Remote, changed func()) (*Cluster, error) {
	var watch *ovsdb.Watch
	if changed != nil {
		watch = &ovsdb.Watch{Tables: []ovsdb.Row{northGlobalRow{}}, Changed: func(_, _ ovsdb.Row) { changed() }, Interrupted: changed}
	}
	south, err := ovsdb.New(southbound, ovsdb.Database{Name: "OVN_Southbound", Tables: []ovsdb.Row{zonedChassisRow{}, privateRow{}}}, nil)
	if err != nil {
		return nil, err
	}
	north, err := ovsdb.New(northbound, ovsdb.Database{Name: "OVN_Northbound", Tables: []ovsdb.Row{northGlobalRow{}}}, watch)
	if err != nil {
		south.Close()
		return nil, err
	}
	return &Cluster{instance: instance, north: north, south: south}, nil
}

// Close ends the connections and the hints.
func (c *Cluster) Close() {
	c.north.Close()
	c.south.Close()
}
