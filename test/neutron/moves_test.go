//go:build acceptance

package neutron

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

// testMoves moves a gateway between two hosts. Its guest stays on one of them.
func testMoves(t *testing.T, c *cloud.Cloud) {
	// Or any agent's fetch would take a router that is between hosts, and leave its ports behind.
	c.Reconfigure(t, "[DEFAULT]\nvpn_auto_schedule = false\n", cloud.RPC)
	s := newSite(t, c)
	from, to := s.host, c.AddHost(t, "")
	agents := map[*cloud.Host]*cloud.Process{from: startPlumbline(t, from), to: startPlumbline(t, to)}
	connection := s.connect(t, s.addService(t, s.tenant), 0)
	if s.GatewayPort(t, s.tenant.Router.ID).Host == to.Name {
		from, to = to, from
	}

	move := func(name string, cause func(*testing.T), afterwards func()) {
		t.Run(name, func(t *testing.T) {
			wire, ping := lab.StartCapture(t, "", cloud.WAN), s.guest.StartPing(t, farHost(0))
			cause(t)
			lab.Eventually(t, "the gateway on "+to.Name, isWell(t, to))
			lab.Eventually(t, "traffic", s.guest.Reaches(farHost(0)))
			afterwards()
			lab.Eventually(t, from.Name+" to let go", holdsNothing(t, from))
			s.works(t, connection, 0)
			must(t, contains(s.GatewayPort(t, s.tenant.Router.ID).Host, to.Name))
			t.Log(ping.End(t))
			wire.Tunnelled()
			from, to = to, from
		})
	}
	move("scheduler", func(t *testing.T) {
		from.Unschedule(t, s.tenant.Router.ID)
		lab.Eventually(t, from.Name+" to let go", holdsNothing(t, from))
		to.Schedule(t, s.tenant.Router.ID)
	}, func() {})

	// The gateway outlives its agent, so for a while there are two.
	move("failover", func(t *testing.T) {
		c.Reconfigure(t, "[DEFAULT]\nallow_automatic_vpnagent_failover = true\nagent_down_time = 10\n", cloud.Periodic)
		from.Introduce(t)
		to.Introduce(t)
		agents[from].Stop(t)
	}, func() { startPlumbline(t, from) })
}

// isWell is the condition that Plumbline runs a gateway on the host, with every tunnel up.
func isWell(t *testing.T, host *cloud.Host) func() error {
	return func() error {
		stdout, err := host.Run(lab.Binary(t), "status", "--check", "--instance", "neutron")
		if err != nil {
			return err
		}
		return contains(stdout, "ACTIVE")
	}
}
