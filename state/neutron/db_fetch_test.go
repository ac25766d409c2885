package neutron

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/lab"
)

// interruptFetch holds a fetch at its last query, and calls meanwhile with the id of its connection.
func interruptFetch(ctx context.Context, l dumpLab, d *database, meanwhile func(connection string)) (c cloud, err error) {
	holder, err := l.open("mysql://root@/neutron?unix_socket=" + lab.MariaDBSocket).pool.Conn(ctx)
	if err == nil {
		_, err = holder.ExecContext(ctx, "LOCK TABLES ml2_port_bindings WRITE")
	}
	if err != nil {
		l.t.Fatal(err)
	}
	defer holder.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		c, err = d.fetch(ctx, nil)
	}()
	var waiting string
	lab.Eventually(l.t, "the fetch to wait", func() error {
		if waiting = l.sql("SELECT id FROM information_schema.processlist WHERE user = 'reader' AND state LIKE 'Waiting for table%%'"); waiting == "" {
			return errors.New("it does not")
		}
		return nil
	})
	meanwhile(waiting)
	if _, err := holder.ExecContext(l.t.Context(), "UNLOCK TABLES"); err != nil {
		l.t.Fatal(err)
	}
	<-done
	return c, err
}

func dbReadsOneMoment(t *testing.T, l dumpLab) {
	d := l.open(readerURL)
	before := l.fetch(d)
	if c, err := interruptFetch(t.Context(), l, d, func(id string) { l.sql("KILL %s", id) }); err == nil || c.services != nil {
		t.Errorf("a broken connection gives %d services and %v", len(c.services), err)
	}

	during, err := interruptFetch(t.Context(), l, d, func(string) {
		l.sql("DELETE FROM routervpnagentbindings WHERE router_id = '%s'", l.id("routers", "router-2"))
	})
	if diff := cmp.Diff(before, during, sameCloud); err != nil || diff != "" {
		t.Errorf("a change during the fetch shows: %v\n%s", err, diff)
	}
	if after := l.fetch(d); len(after.services) != len(before.services)-1 {
		t.Errorf("the next fetch gives %d services of %d", len(after.services), len(before.services))
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := interruptFetch(ctx, l, d, func(string) { cancel() }); err == nil {
		t.Error("a cancelled fetch succeeds")
	}
}

func dbOutlastsARestart(t *testing.T, l dumpLab) {
	d := l.open(readerURL + "\nmysql_wsrep_sync_wait = 1")
	l.fetch(d)
	l.server.Stop()
	l.fetchFails(d, "database neutron at 127.0.0.1:3306: ")
	l.server.Start()
	l.equals(l.replies(), l.fetch(d))
	var syncWait int
	if err := d.pool.QueryRowContext(t.Context(), "SELECT @@wsrep_sync_wait").Scan(&syncWait); err != nil || syncWait != 1 {
		t.Errorf("the new connection's wsrep_sync_wait is %d: %v", syncWait, err)
	}
}

func dbScales(t *testing.T, l dumpLab) {
	const routers = 3000
	d := l.open(readerURL)
	queries := func() (cloud, int) {
		count := func() int {
			n, _ := strconv.Atoi(l.sql("SHOW GLOBAL STATUS LIKE 'Com_select'")[len("Com_select\t"):])
			return n
		}
		first, start := count(), time.Now()
		c := l.fetch(d)
		t.Logf("%d services took %v", len(c.services), time.Since(start))
		return c, count() - first
	}
	l.fetch(d) // Connecting is not counted.
	small, few := queries()

	clone := func(table, where, changes string) string {
		return fmt.Sprintf(`CREATE OR REPLACE TEMPORARY TABLE copy SELECT t.*, seq FROM %s t, seq_1_to_%d WHERE %s;
			UPDATE copy SET %s; ALTER TABLE copy DROP seq; INSERT INTO %[1]s SELECT * FROM copy;`, table, routers, where, changes)
	}
	ofRouter := fmt.Sprintf("router_id = '%s'", l.id("routers", "router-2"))
	gateway := "(SELECT gw_port_id FROM vpn_ext_gws WHERE " + ofRouter + ")"
	l.sql("%s", "SET foreign_key_checks = 0;"+
		clone("routervpnagentbindings", ofRouter, "router_id = seq")+
		clone("vpnservices", ofRouter, "id = seq, router_id = seq")+
		clone("ipsecpeercidrs", fmt.Sprintf("ipsec_site_connection_id = '%s'", l.id("ipsec_site_connections", "single")), "ipsec_site_connection_id = seq")+
		clone("ipsec_site_connections", "name = 'single'", "id = seq, vpnservice_id = seq")+
		clone("ports", "id = "+gateway, "id = seq, mac_address = seq, standard_attr_id = 1000 + seq")+
		clone("ipallocations", "port_id = "+gateway, "port_id = seq, ip_address = seq")+
		clone("vpn_ext_gws", ofRouter, "id = seq, router_id = seq, gw_port_id = seq"))
	large, many := queries()
	if len(large.links) != len(small.links)+routers || len(large.placements) != len(small.placements)+routers || few == 0 || many != few {
		t.Errorf("%d routers take %d queries, and %d take %d", len(small.links), few, len(large.links), many)
	}
}
