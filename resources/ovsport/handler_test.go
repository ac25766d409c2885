package ovsport

import (
	"errors"
	"net"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
)

func TestConformance(t *testing.T) {
	onBench(t, func(b bench) {
		moved := veth0()
		moved.Bridge = "br1"
		conformance.Run(b.T, conformance.Case{
			Kinds: b.kinds, Resource: veth0(), Changed: moved,
			Twin: func(*testing.T) func() string {
				b.nothingIsLeft()
				b.sh("ovs-vsctl add-port br0 veth0")
				return func() string { return b.sh("ovs-vsctl list Port veth0") }
			},
		})
	})
}

func TestABindingIsRepairedAndGivenUp(t *testing.T) {
	onBench(t, func(b bench) {
		bound := veth0()
		bound.OVNPort, bound.MAC = "lsp", net.HardwareAddr{2, 0, 0, 0, 0, 2}
		conformance.Run(b.T, conformance.Case{Kinds: b.kinds, Resource: bound, Changed: veth0()})

		const binding = "ovs-vsctl get Interface veth0 external_ids:iface-id external_ids:iface-status external_ids:attached-mac"
		b.apply(bound)
		b.sh("ovs-vsctl set Interface veth0 external_ids:iface-id=other -- remove Interface veth0 external_ids iface-status")
		b.apply(bound)
		b.prints(binding, "lsp\nactive\n\"02:00:00:00:00:02\"")

		b.apply(veth0())
		b.prints("ovs-vsctl --if-exists get Interface veth0 external_ids:iface-id", "")
		b.sh("ovs-vsctl set Interface veth0 external_ids:iface-id=theirs")
		conformance.InSync(b.T, b.kinds, veth0())
	})
}

func TestAMoveKeepsTheRowsAndForeignKeys(t *testing.T) {
	onBench(t, func(b bench) {
		port := veth0()
		b.apply(port)
		b.sh("ovs-vsctl set Port veth0 external_ids:theirs=1 -- set Interface veth0 external_ids:theirs=2 external_ids:plumbline-scope=x")
		port.Bridge = "br1"
		b.apply(port)
		b.prints("ovs-vsctl port-to-br veth0", "br1")
		b.prints("ovs-vsctl get Port veth0 external_ids", `{plumbline-instance=test, plumbline-scope="vpn/subject", theirs="1"}`)
		b.prints("ovs-vsctl get Interface veth0 external_ids:theirs external_ids:plumbline-scope", "\"2\"\n\"vpn/subject\"")
	})
}

func TestTrafficFlowsAgainAfterTheVethIsMadeAnew(t *testing.T) {
	onBench(t, func(b bench) {
		b.apply(veth0())
		b.prints("ovs-vsctl get Interface veth0 ofport", "1")
		b.awaitTraffic()
		b.sh("ovs-vsctl set Interface veth0 external_ids:theirs=kept")

		b.whileSwitchIsFrozen(func() { b.sh("ip link del veth0; " + makeVeth) })
		if plan := b.apply(veth0()); len(plan.Changes) != 1 {
			b.Fatal(plan.Text(engine.Style{}))
		}
		b.awaitTraffic()
		b.prints("ovs-vsctl get Interface veth0 external_ids:theirs", "kept")
	})
}

func TestTheSwitchsErrorIsReportedUntilTheInterfaceComes(t *testing.T) {
	onBench(t, func(b bench) {
		b.sh("ip link del veth0")
		b.oneProblem(b.try(veth0()), engine.Failed, "could not open network device veth0")
		b.sh(makeVeth)
		b.apply(veth0())
		b.awaitTraffic()
	})
}

func TestAMissingBridgeOrSwitchIsAwaited(t *testing.T) {
	onBench(t, func(b bench) {
		port := veth0()
		port.Bridge = "br9"
		b.oneProblem(b.try(port), engine.Waiting, "no bridge br9")
		b.nothingIsLeft()

		b.whileSwitchIsFrozen(func() {
			scope := engine.Scope{Instance: conformance.Instance, Name: conformance.Scope}
			if err := (handler{b.switches}).Apply(b.Context(), scope, nil, veth0()); !errors.Is(err, errSwitchLate) {
				b.Fatalf("with a frozen switch: %v", err)
			}
		})
		b.apply(veth0())
		b.awaitTraffic()
	})
}

func TestForeignInterfacesAreLeftAlone(t *testing.T) {
	onBench(t, func(b bench) {
		b.sh("ip link add veth1 type veth peer name veth2; ovs-vsctl add-bond br0 bond0 veth0 veth1")
		b.oneProblem(b.try(veth0()), engine.Conflict, engine.NotOurs)
		b.sh("ovs-vsctl del-port bond0")

		b.apply(veth0())
		b.sh("ovs-vsctl add-bond-iface veth0 veth1")
		b.oneProblem(b.try(), engine.Conflict, "interface that is not ours")
		b.prints("ovs-vsctl list-ifaces br0", "veth0\nveth1")
	})
}

func TestAnAbsentServerIsUnknownUntilItIsBack(t *testing.T) {
	onBench(t, func(b bench) {
		b.apply(veth0())
		b.ovs.Stop()
		b.oneProblem(b.try(veth0()), engine.Unknown, "cannot connect")
		b.oneProblem(b.try(), engine.Unknown, "cannot connect")
		b.ovs.Start()
		conformance.InSync(b.T, b.kinds, veth0())
		b.ovs.Restart()
		b.apply()
		b.nothingIsLeft()
	})
}

func TestAPortFollowsItsLink(t *testing.T) {
	onBench(t, func(b bench) {
		b.kinds = []engine.Kind{namespace.Kind(), namespace.LeaseKind(), link.Kind(), b.switches.Kind()}
		veth := link.Link{Netns: "gw", Name: "eth0", Type: link.Veth, Detached: true}
		port := Port{Name: link.HostEnd(conformance.Instance, conformance.Scope, "eth0"), Bridge: "br0", Endpoint: endpoint, Link: veth.Key()}
		for range 2 {
			b.apply(namespace.Namespace{Name: "gw"}, veth, port)
			b.sh("ip -n gw addr add 192.0.2.2/24 dev eth0")
			b.awaitTraffic()
			b.sh("ip -n gw link del eth0")
		}
		b.apply()
		b.nothingIsLeft()
	})
}
