//go:build acceptance

package neutron

import (
	"fmt"
	"slices"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

// testHandover goes from the stock agent to Plumbline and back, under a ping.
func testHandover(t *testing.T, c *cloud.Cloud) {
	s := newSite(t, c)
	s.host.Configure(t, "[ipsec]\nipsec_status_check_interval = 5\n")
	stock := s.host.StartStock(t)
	s.host.Introduce(t)
	connection := s.connection(s.addService(t, s.tenant), 0)
	s.Create(t, connection)
	installed := func() error { return contains(s.peer.Swanctl("--list-sas"), "INSTALLED") }
	cloud.Await(t, "the stock agent's tunnel", installed)
	lab.Eventually(t, "traffic", s.guest.Reaches(farHost(0)))
	// Where its timer overlaps its first sync, it leaves either pending for good, and the audit rightly says so.
	s.SQL(t, "UPDATE ipsec_site_connections SET status = 'ACTIVE' WHERE id = '"+connection.ID+"'")
	s.SQL(t, "UPDATE vpnservices SET status = 'ACTIVE' WHERE id = '"+connection.Service+"'")

	t.Run("audit", func(t *testing.T) {
		ping := s.guest.StartPing(t, farHost(0))
		lab.Eventually(t, "a silent audit", silent(t, s.host))
		t.Run("status", func(t *testing.T) { s.falseStatus(t, connection) })
		lossless(t, ping)
	})

	_, err := s.host.Run(slices.Concat([]string{lab.Binary(t), "run", "--adopt"}, cloud.Files)...)
	must(t, contains(fmt.Sprint(err), cloud.StockAgent+" is still running"))

	there := func(name string, start func(*testing.T) *cloud.Process) {
		outer := t
		t.Run(name, func(t *testing.T) {
			before := s.plumbing(t)
			wire, ping := lab.StartCapture(t, "", cloud.WAN), s.guest.StartPing(t, farHost(0))
			stock.Stop(t)
			agent := start(t)
			lab.Eventually(t, "our own tunnel", isWell(t, s.host))
			t.Logf("to Plumbline: %v", ping.End(t))
			wire.Tunnelled()
			s.works(t, connection, 0)
			lab.Same(t, before, s.plumbing(t))
			lab.Same(t, "charon\n", s.host.Sh(t, "ps -eo comm= | grep -E '^(charon|starter)'"))
			lab.Eventually(t, "a silent audit", silent(t, s.host))
			must(t, s.host.Alive())

			// No capture: the stock agent forwards in clear while it starts a gateway.
			ping = s.guest.StartPing(t, farHost(0))
			agent.Stop(t)
			destroy(t, s.host)
			stock = s.host.StartStock(outer)
			cloud.Await(t, "the stock agent's tunnel", installed)
			t.Logf("back: %v", ping.End(t))
			cloud.Await(t, "the stock agent's report", s.HasStatus("ACTIVE", connection))
			wire = lab.StartCapture(t, "", cloud.WAN)
			lab.Eventually(t, "traffic", s.guest.Reaches(farHost(0)))
			wire.Tunnelled()
		})
	}
	there("adopt", func(t *testing.T) *cloud.Process {
		if p := reconcile(t, s.host); !slices.ContainsFunc(p.Problems, func(p problem) bool { return p.Type == "conflict" }) {
			t.Errorf("without --adopt: %v", p)
		}
		must(t, s.HasStatus("ACTIVE", connection)()) // What still runs is not ours to report.
		return s.host.StartPlumbline(t, "--adopt")
	})
	there("stock-name", func(t *testing.T) *cloud.Process { return s.host.StartPlumblineAsStock(t) })
}
