package neutron

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestDatabase(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	server := lab.StartMariaDB(t)
	for _, check := range []func(*testing.T, dumpLab){
		dbGivesTheServersRecords, dbGivesPlacements, dbConfinesDamage, dbRefusesOtherSchemas,
		dbReadsOneMoment, dbOutlastsARestart, dbScales, dbWritesStatus, dbWritesAllOrNothing,
	} {
		check(t, loadDump(t, server))
	}
}

func dbGivesTheServersRecords(_ *testing.T, l dumpLab) {
	d, want := l.open(readerURL), l.replies()
	l.equals(want, l.fetch(d))
	l.equals(want, l.fetch(l.open("mysql://reader:p%40ss@/neutron?unix_socket="+lab.MariaDBSocket)))

	// The recorded policies come in pairs that agree, which would hide crossed columns.
	l.sql("UPDATE ipsecpolicies SET encryption_algorithm = 'aes-192', auth_algorithm = 'sha512', pfs = 'group19', lifetime_value = 60, " +
		"lifetime_units = 'kilobytes' WHERE name = 'ah-esp'")
	editConnections(want, func(c *connection) {
		if c.Name == "ah-esp" {
			c.IPsecPolicy.suite = suite{"aes-192", "sha512", "group19", 60, "kilobytes"}
		}
	})
	l.equals(want, l.fetch(d))

	// What the migration of 2026.2 does.
	for _, table := range []string{"ikepolicies", "ipsecpolicies"} {
		l.sql("UPDATE %s SET auth_algorithm = 'sha256' WHERE auth_algorithm = 'sha1'", table)
		l.sql("UPDATE %s SET encryption_algorithm = 'aes-256' WHERE encryption_algorithm = '3des'", table)
		for column, dropped := range map[string]string{"auth_algorithm": "'sha1',", "encryption_algorithm": "'3des',"} {
			enum := l.sql("SELECT column_type FROM information_schema.columns WHERE table_name = '%s' AND column_name = '%s'", table, column)
			l.sql("ALTER TABLE %s MODIFY %s %s NOT NULL", table, column, strings.Replace(enum, dropped, "", 1))
		}
	}
	l.sql("UPDATE alembic_version_vpnaas SET version_num = '842256a43ce2' WHERE version_num = 'b18aab30fddc'")
	editConnections(want, func(c *connection) {
		for _, s := range []*suite{&c.IKEPolicy.suite, &c.IPsecPolicy.suite} {
			if s.Hash == "sha1" {
				s.Hash = "sha256"
			}
			if s.Cipher == "3des" {
				s.Cipher = "aes-256"
			}
		}
	})
	l.equals(want, l.fetch(d))
}

func dbGivesPlacements(t *testing.T, l dumpLab) {
	d := l.open(readerURL)
	// A binding in waiting, an unbound port, a port that has gone, and a router whose set-up failed.
	l.sql(`INSERT INTO ml2_port_bindings (port_id, host, vif_type, status)
		SELECT gw_port_id, 'next', 'ovs', 'INACTIVE' FROM vpn_ext_gws`)
	l.sql(`UPDATE ml2_port_bindings JOIN vpn_ext_gws ON port_id = transit_port_id SET host = '' WHERE router_id = '%s'`, l.id("routers", "router-2"))
	l.sql(`UPDATE vpn_ext_gws SET transit_port_id = NULL WHERE router_id = '%s'`, l.id("routers", "router-3"))
	l.sql(`DELETE FROM vpn_ext_gws WHERE router_id = '%s'`, l.id("routers", "router-5"))
	want := []placement{
		{l.id("routers", "router-1"), d.agentID, []string{"lab", "lab"}},
		{l.id("routers", "router-2"), d.agentID, []string{"lab", ""}},
		{l.id("routers", "router-3"), d.agentID, []string{"lab"}},
		{l.id("routers", "router-4"), l.agentOf("router-4"), []string{"other", "other"}},
		{l.id("routers", "router-5"), "", nil},
	}
	slices.SortFunc(want, func(a, b placement) int { return strings.Compare(a.RouterID, b.RouterID) })
	if diff := cmp.Diff(want, l.fetch(d).placements); diff != "" {
		t.Error(diff)
	}

	d.agentID = l.agentOf("router-4")
	if c := l.fetch(d); len(c.services) != 1 || c.services[0].Name != "elsewhere" || len(c.links) != 1 {
		t.Errorf("the other agent gets %+v", c)
	}
	d.agentID = "' OR ''='"
	if c := l.fetch(d); len(c.services) != 0 {
		t.Errorf("an agent with no routers gets %+v", c.services)
	}
	d.agentID = ""
	l.fetchFails(d, "the agent's id")
}

// For most of these rows the server would fail the whole host's call.
func dbConfinesDamage(t *testing.T, l dumpLab) {
	router := l.id("routers", "router-2")
	l.sql(`UPDATE ipsec_site_connections SET peer_address = 'gw.example.com', peer_id = 'a/b', local_id = NULL, name = NULL WHERE name = 'plain';
		INSERT INTO vpn_endpoints SELECT 'gone', local_ep_group_id FROM ipsec_site_connections WHERE name = 'groups';
		UPDATE vpn_ext_gws SET gw_port_id = NULL WHERE router_id = '%s'`, router)
	want := l.replies()
	delete(want.links, router)
	editConnections(want, func(c *connection) {
		switch c.Name {
		case "plain":
			c.Name, c.PeerAddress, c.PeerID, c.ExternalIP = "", "gw.example.com", "@a/b", ""
		case "groups":
			c.LocalCIDRs = append(c.LocalCIDRs, "gone")
		}
	})
	got := l.fetch(l.open(readerURL))
	if got.unknown[router] == nil {
		t.Error("a router without a gateway port is not unknown")
	}
	delete(got.unknown, router)
	l.equals(want, got)
}

func dbRefusesOtherSchemas(_ *testing.T, l dumpLab) {
	d := l.open(readerURL)
	l.fetchFails(l.open(strings.Replace(readerURL, "@", "!@", 1)), "database neutron at 127.0.0.1:3306: Error 1045")
	for _, step := range [][2]string{
		{"ALTER TABLE ipsec_site_connections DROP psk", "Unknown column 'c.psk'"},
		{"INSERT INTO alembic_version_vpnaas VALUES ('f00')", "at revision b18aab30fddc and e50641731f1a and f00, and only those of 2025.1 to 2026.2"},
		{"DELETE FROM alembic_version_vpnaas WHERE version_num <> 'e50641731f1a'", "at revision e50641731f1a,"},
		{"DELETE FROM alembic_version_vpnaas", "it has no VPN schema"},
		{"DROP TABLE alembic_version_vpnaas", "it has no VPN schema"},
	} {
		l.sql("%s", step[0])
		l.fetchFails(d, step[1])
	}
}

func TestServerIDs(t *testing.T) {
	for _, c := range [][4]string{
		{"192.0.2.1", "", "192.0.2.1", ""},
		{"2001:db8::1", "::ffff:192.0.2.2", "2001:db8::1", "::ffff:192.0.2.2"},
		{"192.0.2.1", "gw.example.com", "@192.0.2.1", "@gw.example.com"},
		{"@gw.example.com", "192.0.2.2", "@@gw.example.com", "@192.0.2.2"},
		{"192.0.2.01", "", "@192.0.2.01", ""},
		{"fe80::1%eth0", "", "@fe80::1%eth0", ""},
		{"", "", "@", ""},
	} {
		if peer, local := serverIDs(c[0], c[1]); peer != c[2] || local != c[3] {
			t.Errorf("%q: got %q and %q", c, peer, local)
		}
	}
}
