//go:build acceptance

package neutron

import (
	"slices"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/cloud"
)

func testLifecycle(t *testing.T, c *cloud.Cloud) {
	s := newSite(t, c)

	// With no VPN the router sends the same traffic out in clear, where a capture sees it.
	wire := lab.StartCapture(t, "", cloud.WAN)
	lab.Eventually(t, "the outside", s.guest.Reaches(farHost(0)))
	wire.Clear()

	agent := startPlumbline(t, s.host, "--log-level", "debug")
	service := s.addService(t, s.tenant)
	must(t, holdsNothing(t, s.host)())

	wire = lab.StartCapture(t, "", cloud.WAN)
	connection := s.connect(t, service, 0)
	lab.Eventually(t, "an active service", s.HasStatus("ACTIVE", service))
	must(t, s.guest.Reaches(farHost(0), "-s3000", "-W10")())
	wire.Tunnelled()

	s.Delete(t, connection)
	lab.Eventually(t, "the gateway to go", holdsNothing(t, s.host))
	if sas := s.peer.Swanctl("--list-sas"); sas != "" {
		t.Errorf("the peer was not told:\n%s", sas)
	}
	if strings.Contains(agent.Log(), connection.Key) {
		t.Error("the log holds the key")
	}
}

func testDatabaseSource(t *testing.T, c *cloud.Cloud) {
	s := newSite(t, c)
	s.host.Configure(t, cloud.WritableDatabase)
	startPlumbline(t, s.host, "--source", "db", "--write-status")
	service := s.addService(t, s.tenant)

	wire := lab.StartCapture(t, "", cloud.WAN)
	connection := s.connect(t, service, 0)
	lab.Eventually(t, "an active service", s.HasStatus("ACTIVE", service))
	must(t, s.edit(connection, cloud.Connection{Object: cloud.Object{Enabled: new(false)}}))
	lab.Eventually(t, "the edit", s.HasStatus("DOWN", connection))
	wire.Tunnelled()

	s.Delete(t, connection)
	lab.Eventually(t, "the gateway to go", holdsNothing(t, s.host))
}

func testNoPlugin(t *testing.T, c *cloud.Cloud) {
	host := c.AddHost(t, "")
	c.Reconfigure(t, "[DEFAULT]\nservice_plugins = ovn-router\n", cloud.RPC)

	_, err := host.Run(slices.Concat([]string{lab.Binary(t), "reconcile"}, cloud.Files)...)
	if err == nil {
		t.Fatal("reconcile succeeded")
	}
	must(t, contains(err.Error(), "VPN plugin"))

	agent := host.StartPlumbline(t)
	lab.Eventually(t, "the cause in the log", func() error { return contains(agent.Log(), "VPN plugin") })
}
