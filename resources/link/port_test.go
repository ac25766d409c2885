package link_test

import (
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/link"
)

const spareInterfaces = `ip link add idle type veth peer name x1
ip link add busy up type veth peer name x2
ip link add theirs type veth peer name x3
`

func bridge(name string) link.Link { return link.Link{Name: name, Type: link.Bridge} }

func port(bridge, name string) link.BridgePort { return link.BridgePort{Bridge: bridge, Name: name} }

func TestBridgePortConforms(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lab.Sh(t, spareInterfaces)
	conformance.Run(t, conformance.Case{
		Kinds: kinds(), Base: []engine.Resource{bridge("wan")}, Resource: port("wan", "idle"),
		Twin: func(t *testing.T) func() string {
			lab.Sh(t, "ip link add other type bridge; ip link set idle master other")
			return func() string { return lab.Sh(t, "ip link show idle") }
		},
	})
}

func TestPortsAreRestored(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	const state = "cd /sys/class/net; for i in idle busy theirs; do cat $i/flags $i/mtu; readlink $i/master || true; done"
	before := lab.Sh(t, spareInterfaces+state)
	conformance.Apply(t, kinds(), bridge("wan"), port("wan", "idle"), port("wan", "busy"))
	lab.Shows(t, "ip link show wan", "alias plumbline:test/vpn/subject up:busy down:idle\n")

	lab.Sh(t, "ip link set theirs master wan; ip link set idle nomaster")
	conformance.Apply(t, kinds(), bridge("wan"), port("wan", "idle"), port("wan", "busy"))
	lab.Shows(t, "ip link show idle up", "master wan")

	conformance.Apply(t, kinds(), bridge("wan"), bridge("lan"), port("lan", "idle"))
	lab.Shows(t, "ip link show idle up", "master lan")
	lab.Shows(t, "echo [$(ls /sys/class/net/wan/brif)]", "[theirs]")

	conformance.Refused(t, conformance.Try(t, kinds()), engine.Conflict, "wan holds the foreign link theirs")
	lab.Sh(t, "ip link set theirs nomaster")
	conformance.Apply(t, kinds())
	if after := lab.Sh(t, state); after != before {
		t.Errorf("the interfaces were:\n%s\nand are:\n%s", before, after)
	}
}

func TestUnusablePortDoesNotStopItsBridge(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lab.Sh(t, spareInterfaces+"ip addr add 192.0.2.7/24 dev busy")
	conformance.Refused(t, conformance.DryRun(t, kinds(), bridge("wan"), port("wan", "busy")), engine.Conflict, "192.0.2.7/24")
	conformance.Refused(t, conformance.Try(t, kinds(), bridge("wan"), port("wan", "busy")), engine.Conflict, "192.0.2.7/24")
	conformance.Refused(t, conformance.Try(t, kinds(), bridge("wan"), port("wan", "none")), engine.Waiting, "no interface none")
	lab.Shows(t, "echo [$(ls /sys/class/net/wan/brif)] $(cat /sys/class/net/wan/ifalias).", "[] plumbline:test/vpn/subject.")
}
