//go:build acceptance

package neutron

import (
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

const outage = time.Minute

// testOutages stops each of the controller's services while one connection is
// under a ping, and another is given the key that its peer wants.
func testOutages(t *testing.T, c *cloud.Cloud) {
	s := newSite(t, c)
	agent := startPlumbline(t, s.host)
	service := s.addService(t, s.tenant)
	steady := s.connect(t, service, 0)
	gateway := func(t *testing.T) string {
		return s.plumbing(t) + s.host.Sh(t, "pgrep charon") + s.local(t, steady).Children[0].SPIIn + "\n"
	}

	// The edit that begin makes need not be answered before the outage ends.
	run := func(name string, services []cloud.Service, begin func(t *testing.T, edit func() <-chan struct{})) {
		t.Run(name, func(t *testing.T) {
			edited := s.connection(service, 1)
			edited.Key = "not what the peer has"
			c.Create(t, edited)
			lab.Eventually(t, "a refused key", s.HasStatus("DOWN", edited))
			c.Sync(t)
			before := gateway(t)
			wire, ping := lab.StartCapture(t, "", cloud.WAN), s.guest.StartPing(t, farHost(0))

			var editErr error
			answered := make(chan struct{})
			begin(t, func() <-chan struct{} {
				go func() {
					defer close(answered)
					editErr = s.edit(edited, cloud.Connection{Key: tunnel(1).Key})
				}()
				return answered
			})
			time.Sleep(outage)
			c.Start(t, services...)
			<-answered
			must(t, editErr)

			lab.Eventually(t, "the edit, and its status", s.HasStatus("ACTIVE", edited, steady, service))
			lab.Eventually(t, "its traffic", s.guest.Reaches(farHost(1)))
			lab.Eventually(t, "a live agent", s.host.Alive)
			must(t, s.edit(edited, cloud.Connection{Object: cloud.Object{Enabled: new(false)}}))
			lab.Eventually(t, "a later edit", s.HasStatus("DOWN", edited))
			lossless(t, ping)
			wire.Tunnelled()
			lab.Same(t, before, gateway(t))
		})
	}
	run("rabbitmq", []cloud.Service{cloud.RabbitMQ}, func(t *testing.T, edit func() <-chan struct{}) {
		c.Stop(t, cloud.RabbitMQ)
		edit()
	})
	// Nothing can be edited without the database, so the agent learns of this edit too late to fetch it.
	run("mariadb", []cloud.Service{cloud.MariaDB}, func(t *testing.T, edit func() <-chan struct{}) {
		agent.Signal(t, syscall.SIGSTOP)
		defer agent.Signal(t, syscall.SIGCONT)
		<-edit()
		c.Stop(t, cloud.MariaDB)
	})
	run("server", []cloud.Service{cloud.API, cloud.RPC}, func(t *testing.T, edit func() <-chan struct{}) {
		c.Stop(t, cloud.RPC)
		<-edit()
		c.Stop(t, cloud.API)
	})
	run("southbound", []cloud.Service{cloud.Southbound}, func(t *testing.T, edit func() <-chan struct{}) {
		c.Stop(t, cloud.Southbound)
		edit()
	})
}
