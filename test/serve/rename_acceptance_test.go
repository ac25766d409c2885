//go:build acceptance

package serve_test

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/serve"
)

func TestAcceptanceAMachineThatBootsUnderAnotherNameKeepsItsLoadBalancers(t *testing.T) {
	if !lab.Isolate(t, "haproxy") {
		return
	}
	s, machine := serve.NewBridgedSite(t), lab.NewMachine(t, "first")
	wire := func() {
		machine.Plug("lan", "uplink")
		machine.Sh(t, "ip link add lan address 02:00:00:00:00:12 up type bridge; ip link set uplink master lan; ip address add 10.1.0.12/16 dev lan")
	}
	wire()
	c := s.PrepareOn(machine, "10.1.0.12:9876", "--allow-remote-without-auth", "--config-file", s.Write("empty.conf", ""))
	c.Start()
	lb := c.Create(serve.Web(serve.LANMember))
	s.AwaitAnswer(lb.URL(), "10.1.0.11")

	machine.Kill()
	c.AwaitKilled()
	machine.Boot()
	machine.Sh(t, "hostname second")
	wire()
	c.Start()
	s.AwaitAnswer(lb.URL(), "10.1.0.11")
}
