package namespace_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/vishvananda/netlink"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/namespace"
)

func kinds() []engine.Kind { return []engine.Kind{namespace.Kind(), namespace.LeaseKind()} }

func gateway() namespace.Namespace { return namespace.Namespace{Name: "gw"} }

func TestNamespaceConforms(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	conformance.Run(t, conformance.Case{Kinds: kinds(), Resource: gateway(), Twin: func(t *testing.T) func() string {
		lab.Sh(t, "ip netns add gw")
		return func() string { return lab.Sh(t, "stat -c %i /run/netns/gw; ip -n gw link") }
	}})
}

func TestLoopbackIsMarkedAndKeptUp(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	conformance.Apply(t, kinds(), gateway())
	lab.Shows(t, "ip -n gw link show lo", "alias plumbline:test/vpn/subject\n")
	lab.Sh(t, "ip -n gw link set lo down")
	conformance.Apply(t, kinds(), gateway())
	lab.Shows(t, "ip -n gw link show lo", "LOOPBACK,UP")
}

func TestIproute2DoesNotMaskOurMounts(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	conformance.Apply(t, kinds(), gateway())
	lab.Shows(t, "grep ' /run/netns ' /proc/self/mountinfo", "shared:")
	lab.Sh(t, "ip netns add later")
	conformance.Apply(t, kinds())
	lab.Shows(t, "echo [$(ls /run/netns)] $(grep -c netns/gw /proc/self/mountinfo)", "[later] 0")
}

func TestOurStubNeitherBlocksNorLeaks(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	conformance.Apply(t, kinds(), gateway())
	lab.Sh(t, "umount /run/netns/gw")
	conformance.Apply(t, kinds(), gateway())
	lab.Sh(t, "ip -n gw link; umount /run/netns/gw")
	conformance.Apply(t, kinds())
	lab.Shows(t, "echo [$(ls -A /run/netns)]", "[]")
}

func TestAnotherProgramsStubIsLeftAlone(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	lab.Sh(t, "mkdir /run/netns; touch /run/netns/gw")
	conformance.Refused(t, conformance.Try(t, kinds(), gateway()), engine.Conflict, "another program")
	conformance.Apply(t, kinds())
	lab.Shows(t, "stat -c %F /run/netns/gw", "regular empty file")
}

func TestConflictNamesTheOtherOwner(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	theirs := []engine.Resource{gateway(), namespace.Lease{}}
	spec := engine.Spec{Name: "vpn/first", Compile: func(context.Context) (*engine.Desired, error) {
		var d engine.Desired
		for _, r := range theirs {
			d.Add(r)
		}
		return &d, nil
	}}
	if _, err := engine.New("other", kinds()...).Converge(t.Context(), []engine.Spec{spec}, engine.Options{}); err != nil {
		t.Fatal(err)
	}
	for _, r := range theirs {
		conformance.Refused(t, conformance.Try(t, kinds(), r), engine.Conflict, "belongs to vpn/first of instance other")
	}
}

func TestForeignLinkPinsTheNamespace(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	conformance.Apply(t, kinds(), gateway())
	for _, add := range []string{"link add eth7 type bridge", "tuntap add eth7 mode tun"} {
		name := strings.Fields(add)[2]
		lab.Sh(t, "ip -n gw "+add)
		conformance.Refused(t, conformance.DryRun(t, kinds()), engine.Conflict, "holds the foreign link "+name)
		conformance.Refused(t, conformance.Try(t, kinds()), engine.Conflict, "holds the foreign link "+name)
		lab.Sh(t, "ip -n gw link del "+name)
	}
	conformance.Apply(t, kinds())
}

func TestDaemonsTUNDoesNotPinTheNamespace(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	conformance.Apply(t, kinds(), gateway())
	tun := &netlink.Tuntap{LinkAttrs: netlink.LinkAttrs{Name: "ipsec0"}, Mode: netlink.TUNTAP_MODE_TUN, Queues: 1, NonPersist: true}
	if err := netns.Netlink("gw", func(h *netlink.Handle) error { return h.LinkAdd(tun) }); err != nil {
		t.Fatal(err)
	}
	defer tun.Fds[0].Close()
	conformance.Apply(t, kinds())
	lab.Sh(t, "test ! -e /run/netns/gw")
}

func startIn(t *testing.T, name string, env ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	cmd.Env = append([]string{}, env...)
	if err := netns.Do(name, cmd.Start); err != nil {
		t.Fatal(err)
	}
	return cmd
}

func TestOnlyOurProcessesEndWithTheNamespace(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	conformance.Apply(t, kinds(), gateway())
	ours := startIn(t, "gw", namespace.ProcessMark(engine.Scope{Instance: conformance.Instance, Name: conformance.Scope}))
	foreign := startIn(t, "gw")
	conformance.Refused(t, conformance.Try(t, kinds()), engine.Conflict, fmt.Sprintf("foreign process %d (sleep)", foreign.Process.Pid))

	// It is not reaped, and as a zombie no longer counts.
	if err := foreign.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	lab.Eventually(t, "the foreign process to end", func() error {
		if _, err := os.Stat(fmt.Sprintf("/proc/%d/ns/net", foreign.Process.Pid)); err == nil {
			return os.ErrExist
		}
		return nil
	})
	conformance.Apply(t, kinds())
	if err := ours.Wait(); err == nil || err.Error() != "signal: killed" {
		t.Fatalf("our straggler ended with %v", err)
	}
}

func TestLeaseConforms(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	conformance.Run(t, conformance.Case{Kinds: kinds(), Resource: namespace.Lease{}})
	lab.Sh(t, "test ! -e /run/plumbline; ip netns add theirs")
	conformance.Run(t, conformance.Case{Kinds: kinds(), Resource: namespace.Lease{Netns: "theirs"}, Twin: func(t *testing.T) func() string {
		lab.Sh(t, "mkdir -p /run/plumbline/.leases; ln -s other/vpn/x /run/plumbline/.leases/netns:theirs")
		return func() string { return lab.Sh(t, "readlink /run/plumbline/.leases/*") }
	}})
}

func TestLeaseOutlivesItsNamespace(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lease := namespace.Lease{Netns: "theirs"}
	lab.Sh(t, "ip netns add theirs")
	conformance.Apply(t, kinds(), lease)
	lab.Sh(t, "ip netns del theirs")
	conformance.InSync(t, kinds(), lease)
	conformance.Apply(t, kinds())
	lab.Sh(t, "test ! -e /run/plumbline")
}
