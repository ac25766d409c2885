package link_test

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/internal/mark"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
)

func kinds() []engine.Kind {
	return []engine.Kind{namespace.Kind(), namespace.LeaseKind(), link.Kind(), link.PortKind()}
}

func gateway() namespace.Namespace { return namespace.Namespace{Name: "gw"} }

func veth() link.Link { return link.Link{Netns: "gw", Name: "eth0", Type: link.Veth, Parent: "lan"} }

func macvlan() link.Link {
	return link.Link{Netns: "gw", Name: "eth0", Type: link.Macvlan, Parent: "eth0"}
}

func hostEnd() string { return link.HostEnd(conformance.Instance, conformance.Scope, "eth0") }

// foreignHost has the bridge lan with a port, and an eth0 of its own.
const foreignHost = `ip link add lan up type bridge
ip link add eth0 up type veth peer name wire
ip link set wire up master lan
`

func changedFields(plan engine.Plan) (names []string) {
	for _, step := range plan.Changes {
		for _, field := range step.Fields {
			names = append(names, field.Field)
		}
	}
	return names
}

func TestLinkConforms(t *testing.T) {
	for name, l := range map[string]link.Link{
		"veth":             veth(),
		"detached veth":    {Netns: "gw", Name: "eth0", Type: link.Veth, Detached: true},
		"named host end":   {Netns: "gw", Name: "vg1", Type: link.Veth, Detached: true, HostEnd: "vg1"},
		"veth on the host": {Name: "eth1", Type: link.Veth, Parent: "lan"},
		"macvlan":          macvlan(),
		"bridge":           {Name: "br0", Type: link.Bridge},
		"inner bridge":     {Netns: "gw", Name: "br0", Type: link.Bridge},
	} {
		t.Run(name, func(t *testing.T) {
			if !lab.Isolate(t, "ip") {
				return
			}
			before := lab.Sh(t, foreignHost+"ls /sys/class/net")
			changed, ip := l, "ip"
			changed.MAC, changed.MTU, changed.NoChecksumOffload = net.HardwareAddr{2, 0, 0, 0, 0, 9}, 1400, true
			if l.Netns != "" {
				ip = "ip -n gw"
			}
			conformance.Run(t, conformance.Case{
				Kinds: kinds(), Base: []engine.Resource{gateway()}, Resource: l, Changed: changed,
				Twin: func(t *testing.T) func() string {
					if after := lab.Sh(t, "ls /sys/class/net"); after != before {
						t.Errorf("the host had:\n%s\nand has:\n%s", before, after)
					}
					lab.Sh(t, ip+" link add "+l.Name+" type bridge")
					return func() string { return lab.Sh(t, ip+" link show "+l.Name) }
				},
			})
		})
	}
}

func TestDriftIsNamedAndRepaired(t *testing.T) {
	if !lab.Isolate(t, "ip", "ethtool") {
		return
	}
	lab.Sh(t, foreignHost)
	port := veth()
	port.NoChecksumOffload = true
	want := []engine.Resource{gateway(), port, link.Link{Name: "br0", Type: link.Bridge}}
	conformance.Apply(t, kinds(), want...)
	lab.Shows(t, "ip netns exec gw ethtool -k eth0", "tx-checksumming: off")
	lab.Shows(t, "echo [$(ip -6 addr show dev "+hostEnd()+")]", "[]")
	for _, drift := range []struct{ script, field string }{
		{"ip -n gw link set eth0 down", "state"},
		{"ip -n gw link set eth0 mtu 1300", "mtu"},
		{"ip -n gw link set eth0 address 02:00:00:00:00:01", "mac"},
		{"ip -n gw link set eth0 alias ''", "mark"},
		{"ip netns exec gw ethtool -K eth0 tx on", "checksum offload"},
		{"ip link set $end nomaster", "master"},
		{"ip link set $end master br0", "master"},
		{"ip link set $end down", "host end state"},
		{"ip link set $end mtu 1600", "host end mtu"},
		{"ip link set $end address fe:ff:ff:ff:ff:ff", "host end mac"},
		{"ip link set $end alias ''", "mark"},
		{"echo 0 >/proc/sys/net/ipv6/conf/$end/disable_ipv6", "host end ipv6"},
		{"ip link set $end down; ip link set $end name renamed; ip link set renamed up", "host end"},
		{"ip link set br0 type bridge forward_delay 200 stp_state 1", "stp"},
	} {
		lab.Sh(t, "end="+hostEnd()+"; "+drift.script)
		if got := changedFields(conformance.Apply(t, kinds(), want...)); !slices.Equal(got, []string{drift.field}) {
			t.Errorf("after %q the fields changed were %q, want %q", drift.script, got, drift.field)
		}
	}
}

func TestForeignBridgeKeepsItsMTUAndMAC(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	const bridge = "cat /sys/class/net/lan/mtu /sys/class/net/lan/address"
	before := lab.Sh(t, foreignHost+"ip link set wire mtu 9000 address fa:00:00:00:00:01; "+bridge)
	small := veth()
	small.MTU = 1400
	for _, step := range []struct {
		link link.Link
		mtu  string
	}{{small, "mtu 1400"}, {veth(), "mtu 9000"}} {
		conformance.Apply(t, kinds(), gateway(), step.link)
		lab.Shows(t, "ip -n gw link show eth0", step.mtu)
		lab.Shows(t, bridge, before)
	}
	lab.Sh(t, "ip link set lan mtu 4000")
	conformance.Apply(t, kinds(), gateway(), veth())
	lab.Shows(t, "ip -n gw link show eth0", "mtu 4000")
}

func TestLingeringHostEndIsReplacedAndCollected(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	const unnameAlive = "pin=$(mktemp -p /run); mount --bind /run/netns/gw $pin; ip netns del gw"
	lab.Sh(t, foreignHost)
	for _, name := range []string{"", "tap1"} {
		port, end := veth(), cmp.Or(name, hostEnd())
		port.HostEnd = name
		conformance.Apply(t, kinds(), gateway(), port)
		lab.Sh(t, unnameAlive)
		conformance.Apply(t, kinds(), gateway(), port)
		lab.Shows(t, "ip -n gw link show eth0", "LOWER_UP")
		lab.Sh(t, unnameAlive+"; ip link show "+end)
		conformance.Apply(t, kinds())
		lab.Sh(t, "test ! -e /sys/class/net/"+end)
	}
}

func TestRebuildRacesTheKernelsTeardown(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lab.Sh(t, foreignHost)
	second := macvlan()
	second.Name = "eth1"
	for _, l := range []link.Link{veth(), second} {
		for range 10 {
			conformance.Apply(t, kinds(), gateway(), l)
			lab.Sh(t, "ip netns del gw")
		}
	}
}

func TestUnfinishedLinksAreFinishedOrCollected(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	conformance.Apply(t, kinds(), gateway())
	lab.Sh(t, foreignHost+fmt.Sprintf(`group=%d
		ip link add %s group $group address fe:ff:00:00:00:01 type veth peer name eth0 group $group netns gw
		ip -n gw link add left group $group type bridge
		ip link add left group $group type bridge`, mark.Group(conformance.Instance), hostEnd()))
	index := lab.Sh(t, "cat /sys/class/net/"+hostEnd()+"/ifindex")
	conformance.Apply(t, kinds(), gateway(), veth())
	lab.Shows(t, "cat /sys/class/net/"+hostEnd()+"/ifindex", index)
	lab.Shows(t, "ip link show "+hostEnd(), "alias plumbline:test/vpn/subject peer:gw/eth0\n")
	lab.Sh(t, "test ! -e /sys/class/net/left; ip netns exec gw test ! -e /sys/class/net/left")
}

func TestParentMustBeAnExistingBridge(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	conformance.Refused(t, conformance.Try(t, kinds(), gateway(), veth()), engine.Waiting, "no interface lan")
	lab.Sh(t, "ip link add lan type veth")
	conformance.Refused(t, conformance.Try(t, kinds(), gateway(), veth()), engine.Invalid, "not a Linux bridge")
	lab.Sh(t, "test ! -e /sys/class/net/"+hostEnd())
}

func TestLookup(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lab.Sh(t, foreignHost)
	for name, want := range map[string]link.Info{
		"lan": {Exists: true, IsBridge: true, MTU: 1500}, "eth0": {Exists: true, MTU: 1500}, "none": {}, "longer-than-any-interface": {},
	} {
		if got, err := link.Lookup(name); got != want || err != nil {
			t.Errorf("Lookup(%q) = %+v, %v, want %+v", name, got, err, want)
		}
	}
}
