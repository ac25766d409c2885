package sysctl_test

import (
	"slices"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/sysctl"
)

func kinds() []engine.Kind {
	return []engine.Kind{namespace.Kind(), namespace.LeaseKind(), sysctl.Kind()}
}

func gateway() namespace.Namespace { return namespace.Namespace{Name: "gw"} }

func TestSysctlConforms(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	conformance.Run(t, conformance.Case{
		Kinds: kinds(), Base: []engine.Resource{gateway()},
		Resource: sysctl.Sysctl{Netns: "gw", Name: "net.ipv4.ip_local_port_range", Value: "20000   30000"},
		Changed:  sysctl.Sysctl{Netns: "gw", Name: "net/ipv4/ip_local_port_range", Value: "20000 40000"},
	})
}

func TestHostsValueIsShownSetAndKept(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	const file = "/proc/sys/net/ipv4/ip_forward"
	want := []engine.Resource{namespace.Lease{}, sysctl.Sysctl{Name: "net.ipv4.ip_forward", Value: "1"}}
	lab.Sh(t, "echo 0 >"+file)
	plan := conformance.DryRun(t, kinds(), want...)
	if len(plan.Changes) != 2 || !slices.Equal(plan.Changes[1].Fields, []engine.Change{{Field: "value", Old: "0", New: "1"}}) {
		t.Fatalf("want the lease, and 0 -> 1, but:\n%s", plan.Text(engine.Style{}))
	}
	conformance.Apply(t, kinds(), want...)
	conformance.Apply(t, kinds())
	lab.Shows(t, "cat "+file, "1")
	if plan := conformance.DryRun(t, kinds(), want...); len(plan.Changes) != 1 {
		t.Fatalf("want only the lease, but:\n%s", plan.Text(engine.Style{}))
	}
}

func TestInterfaceWithADotInItsName(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	dotted := sysctl.Sysctl{Netns: "gw", Name: "net.ipv4.conf.eth0/5.arp_ignore", Value: "2"}
	conformance.Refused(t, conformance.Try(t, kinds(), gateway(), dotted), engine.Waiting, "no link eth0.5")
	lab.Sh(t, "ip -n gw link add eth0.5 type bridge")
	conformance.Apply(t, kinds(), gateway(), dotted)
	lab.Shows(t, "ip netns exec gw cat /proc/sys/net/ipv4/conf/eth0.5/arp_ignore", "2")
	conformance.InSync(t, kinds(), gateway(), sysctl.Sysctl{Netns: "gw", Name: "net/ipv4/conf/eth0.5/arp_ignore", Value: "2"})
}

func TestBadParametersAreInvalid(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	for name, message := range map[string]string{
		"net.ipv4.ip_froward":          "has no parameter",
		"net.ipv4.conf.eth9.rp_filtre": "has no parameter",
		"net.ipv4":                     "has no parameter",
		"net.ipv4.ip_default_ttl":      `refuses "x"`,
		"kernel.hostname":              "would change the whole host",
		"net/../kernel/hostname":       "cannot name a parameter",
	} {
		conformance.Refused(t, conformance.Try(t, kinds(), gateway(), sysctl.Sysctl{Netns: "gw", Name: name, Value: "x"}), engine.Invalid, message)
	}
}
