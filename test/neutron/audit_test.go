//go:build acceptance

package neutron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

func testAudit(t *testing.T, c *cloud.Cloud) {
	s := newSite(t, c)
	router := s.tenant.Router.ID

	t.Run("unseen", func(t *testing.T) {
		must(t, silent(t, s.host)())
		seen := c.Sh(t, "ovn-sbctl get Chassis_Private "+s.host.Name+"-chassis external_ids; /usr/lib/rabbitmq/bin/rabbitmqctl list_queues name")
		if strings.Contains(seen, "vpnagent") || strings.Contains(seen, "ipsec_agent."+s.host.Name) {
			t.Errorf("the audit has left its mark:\n%s", seen)
		}
	})

	agent := startPlumbline(t, s.host)
	connection := s.connect(t, s.addService(t, s.tenant), 0)
	lab.Eventually(t, "a silent audit beside the daemon", silent(t, s.host))
	agent.Stop(t) // or it would mend what is planted

	fault := func(name string, test func(*testing.T)) {
		t.Run(name, test)
		lab.Eventually(t, "a silent audit after "+name, silent(t, s.host))
	}
	fault("drift", func(t *testing.T) {
		s.host.Sh(t, "ip -n "+s.namespace()+" route delete 10.1.0.0/24")
		p := reconcile(t, s.host, "--dry-run")
		if p.status != 2 || contains(string(p.Changes), "10.1.0.0/24") != nil {
			t.Errorf("the route is not named: %v", p)
		}
		reconcile(t, s.host, "--source", "db")
	})
	fault("status", func(t *testing.T) { s.falseStatus(t, connection) })
	fault("no-agent", func(t *testing.T) {
		bound := "SELECT vpn_agent_id FROM routervpnagentbindings WHERE router_id = '" + router + "'"
		id := c.SQL(t, bound)
		c.SQL(t, "DELETE FROM routervpnagentbindings WHERE router_id = '"+router+"'")
		defer c.SQL(t, fmt.Sprintf("INSERT IGNORE INTO routervpnagentbindings (router_id, vpn_agent_id) VALUES ('%s', '%s')", router, id))
		names(t, s.host, router, "agent")
		if c.SQL(t, bound) != "" {
			t.Error("the audit has scheduled the router")
		}
	})
	fault("port-elsewhere", func(t *testing.T) {
		port := cloud.Object{ID: c.GatewayPort(t, router).ID}
		must(t, c.Update(&cloud.Port{Object: port, Host: "elsewhere"}))
		defer func() { must(t, c.Update(&cloud.Port{Object: port, Host: s.host.Name})) }()
		c.Sync(t)
		names(t, s.host, router, "elsewhere")
	})
	fault("slash", func(t *testing.T) {
		must(t, s.edit(connection, cloud.Connection{PeerID: "/CN=gateway"}))
		defer func() { must(t, s.edit(connection, cloud.Connection{PeerID: tunnel(0).Address})) }()
		names(t, s.host, connection.ID, "/ in an id")
		_, err := s.host.Run(slices.Concat([]string{lab.Binary(t), "reconcile"}, cloud.Files)...)
		must(t, contains(fmt.Sprint(err), "a / in a connection's id"))
	})
	fault("leftover", func(t *testing.T) {
		const leftover = "qvpn-0b0e8e1c-7d0a-4a55-9c53-5d2f6f0e1a11"
		s.host.Sh(t, "ip netns add "+leftover)
		defer s.host.Sh(t, "ip netns delete "+leftover)
		names(t, s.host, leftover)
	})
	fault("route", func(t *testing.T) {
		route := "neutron-" + router + " " + tunnel(0).Prefix + " 169.254.0.2"
		c.Sh(t, "ovn-nbctl lr-route-del "+route)
		defer c.Sh(t, "ovn-nbctl lr-route-add "+route)
		names(t, s.host, router, tunnel(0).Prefix)
	})
}

func (s *site) falseStatus(t *testing.T, connection *cloud.Connection) {
	t.Helper()
	const update = "UPDATE ipsec_site_connections SET status = '%s' WHERE id = '%s'"
	s.SQL(t, fmt.Sprintf(update, "DOWN", connection.ID))
	defer s.SQL(t, fmt.Sprintf(update, "ACTIVE", connection.ID))
	names(t, s.host, connection.ID, "DOWN")
}

// silent is the condition that the audit finds nothing.
func silent(t *testing.T, host *cloud.Host) func() error {
	return func() error {
		if p := reconcile(t, host, "--dry-run"); p.status != 0 || !p.changesNothing() || len(p.Problems) > 0 {
			return errors.New(p.String())
		}
		return nil
	}
}

// names demands that the audit fails, with an inconsistency that holds all the words.
func names(t *testing.T, host *cloud.Host, words ...string) {
	t.Helper()
	p := reconcile(t, host, "--dry-run")
	if p.status == 0 || !slices.ContainsFunc(p.Problems, func(p problem) bool {
		missing := func(word string) bool { return !strings.Contains(p.Scope+" "+p.Message, word) }
		return p.Type == "inconsistent" && !slices.ContainsFunc(words, missing)
	}) {
		t.Errorf("no inconsistency names %q: %v", words, p)
	}
}
