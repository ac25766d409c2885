package neutron

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/lab"
)

const (
	readerURL = "mysql+pymysql://reader:p%40ss@127.0.0.1/neutron"
	writerURL = "mysql+pymysql://writer:p%40ss@127.0.0.1/neutron"
)

var sameCloud = cmp.AllowUnexported(cloud{}, connection{}, routerLinks{}, ikePolicy{}, ipsecPolicy{})

// dumpLab is MariaDB with the recorded dump, and the accounts that the docs give.
type dumpLab struct {
	t      *testing.T
	server *lab.MariaDB
}

func loadDump(t *testing.T, server *lab.MariaDB) dumpLab {
	t.Helper()
	dump, err := os.ReadFile("testdata/recorded/neutron.sql")
	if err != nil {
		t.Fatal(err)
	}
	server.SQL(`DROP DATABASE IF EXISTS neutron; CREATE DATABASE neutron; USE neutron;` + string(dump) + `
		CREATE OR REPLACE USER reader IDENTIFIED BY 'p@ss', writer IDENTIFIED BY 'p@ss';
		GRANT SELECT ON neutron.* TO reader, writer;
		GRANT UPDATE (status) ON neutron.vpnservices TO writer;
		GRANT UPDATE (status) ON neutron.ipsec_site_connections TO writer`)
	return dumpLab{t, server}
}

func (l dumpLab) sql(format string, arguments ...any) string {
	l.t.Helper()
	return l.server.SQL("USE neutron; " + fmt.Sprintf(format, arguments...))
}

func (l dumpLab) id(table, name string) string {
	l.t.Helper()
	return l.sql("SELECT id FROM %s WHERE name = '%s'", table, name)
}

func (l dumpLab) agentOf(router string) string {
	l.t.Helper()
	return l.sql("SELECT vpn_agent_id FROM routervpnagentbindings WHERE router_id = '%s'", l.id("routers", router))
}

// open gives the database as the recorded host's agent has it.
func (l dumpLab) open(url string) *database {
	l.t.Helper()
	d, err := openDatabase(mustSettings(l.t, ovnProgram, "[database]\nconnection = "+url))
	if err != nil {
		l.t.Fatal(err)
	}
	l.t.Cleanup(func() { _ = d.Close() })
	d.agentID = l.agentOf("router-1")
	return d
}

func (l dumpLab) fetch(d *database) cloud {
	l.t.Helper()
	c, err := d.fetch(l.t.Context(), nil)
	if err != nil {
		l.t.Fatal(err)
	}
	return c
}

func (l dumpLab) fetchFails(d *database, want string) {
	l.t.Helper()
	c, err := d.fetch(l.t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "p@ss") || c.services != nil {
		l.t.Errorf("got %d services and %v, want %q", len(c.services), err, want)
	}
}

// equals demands the records of want, whatever the placements.
func (l dumpLab) equals(want, got cloud) {
	l.t.Helper()
	got.placements = nil
	if diff := cmp.Diff(want, got, sameCloud); diff != "" {
		l.t.Errorf("-server +database:\n%s", diff)
	}
}

// replies is the cloud that the real server's answers make, in the order of ids.
func (l dumpLab) replies() cloud {
	l.t.Helper()
	decode := func(name string, into any) {
		data, err := os.ReadFile("testdata/recorded/" + name + ".json")
		if err == nil {
			err = json.Unmarshal(data, into)
		}
		if err != nil {
			l.t.Fatal(err)
		}
	}
	c := cloud{links: map[string]routerLinks{}, unknown: map[string]error{}}
	decode("services", &c.services)
	slices.SortFunc(c.services, func(a, b service) int { return strings.Compare(a.ID, b.ID) })
	for _, svc := range c.services {
		slices.SortFunc(svc.Connections, func(a, b connection) int { return strings.Compare(a.ID, b.ID) })
		links := routerLinks{subnets: map[string]subnet{}}
		decode("transit-"+svc.RouterID, &links)
		for _, ip := range links.Gateway.FixedIPs {
			var s subnet
			decode("subnet-"+ip.SubnetID, &s)
			links.subnets[ip.SubnetID] = s
		}
		c.links[svc.RouterID] = links
	}
	return c
}

// editConnections calls edit on each connection of c.
func editConnections(c cloud, edit func(*connection)) {
	for _, svc := range c.services {
		for i := range svc.Connections {
			edit(&svc.Connections[i])
		}
	}
}
