package ovsport

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/internal/rundir"
)

func TestMain(m *testing.M) { lab.Main(m) }

const (
	endpoint = "unix:/run/openvswitch/db.sock"
	// makeVeth puts the far end of veth0 in a namespace, with a fixed address.
	makeVeth = `ip link add veth0 up type veth peer name eth0 address 02:00:00:00:00:02 netns guest
		ip -n guest addr add 192.0.2.2/24 dev eth0; ip -n guest link set eth0 up`
)

// bench is a lab with the bridges br0 and br1, and the interface veth0.
type bench struct {
	*testing.T
	ovs      *lab.OVS
	switches *Switches
	kinds    []engine.Kind
}

func onBench(t *testing.T, test func(b bench)) {
	if !lab.Isolate(t, "ip", "ping", "ovs-vswitchd") {
		return
	}
	b := bench{T: t, ovs: lab.StartOVS(t), switches: NewSwitches()}
	defer b.switches.Close()
	b.kinds = []engine.Kind{b.switches.Kind()}
	b.sh(`ovs-vsctl add-br br0 -- set Bridge br0 datapath_type=netdev -- add-br br1 -- set Bridge br1 datapath_type=netdev
		ip addr add 192.0.2.1/24 dev br0; ip link set br0 up; ip netns add guest; ` + makeVeth)
	test(b)
}

func veth0() Port { return Port{Name: "veth0", Bridge: "br0", Endpoint: endpoint} }

func subjectsNote() note { return note{Instance: conformance.Instance, Scope: conformance.Scope} }

func (b bench) apply(want ...engine.Resource) engine.Plan {
	b.Helper()
	return conformance.Apply(b.T, b.kinds, want...)
}

func (b bench) try(want ...engine.Resource) engine.Plan {
	b.Helper()
	return conformance.Try(b.T, b.kinds, want...)
}

func (b bench) sh(script string) string {
	b.Helper()
	return strings.TrimSpace(lab.Sh(b, script))
}

func (b bench) prints(script, want string) {
	b.Helper()
	if got := b.sh(script); got != want {
		b.Fatalf("%s: got %q, want %q", script, got, want)
	}
}

// awaitTraffic allows for lost packets: the switch confirms a new port before it
// has revalidated the flows that lead to the old one.
func (b bench) awaitTraffic() {
	b.Helper()
	lab.Eventually(b, "an answer through the port", func() error {
		return exec.CommandContext(b.Context(), "ping", "-c1", "-W1", "192.0.2.2").Run()
	})
}

// whileSwitchIsFrozen hides from ovs-vswitchd the states that do passes through.
func (b bench) whileSwitchIsFrozen(do func()) {
	pid := b.sh("cat /run/openvswitch/ovs-vswitchd.pid")
	b.sh("kill -STOP " + pid)
	defer b.sh("kill -CONT " + pid)
	do()
}

func (b bench) oneProblem(plan engine.Plan, problemType engine.ProblemType, phrase string) {
	b.Helper()
	if len(plan.Problems) != 1 || plan.Problems[0].Type != problemType || !strings.Contains(plan.Problems[0].Message, phrase) {
		b.Fatalf("want one problem of type %s with %q:\n%s", problemType, phrase, plan.Text(engine.Style{}))
	}
}

func (b bench) nothingIsLeft() {
	b.Helper()
	b.prints("ovs-vsctl list-ports br0", "")
	if _, err := os.Stat(rundir.Instance(conformance.Instance, "scopes")); !errors.Is(err, fs.ErrNotExist) {
		b.Fatalf("a note is left: %v", err)
	}
}
