package process_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/process"
)

func TestMain(m *testing.M) { lab.Main(m) }

func kinds() []engine.Kind {
	return []engine.Kind{namespace.Kind(), file.DirectoryKind(), process.NewSupervisor(nil).Kind()}
}

func base(more ...engine.Resource) []engine.Resource {
	return append([]engine.Resource{namespace.Namespace{Name: "pc"}, file.DirectoryOf(conformance.Instance, conformance.Scope)}, more...)
}

func running(command ...string) process.Process {
	return process.Process{Netns: "pc", Name: "subject", Command: command}
}

func stampPath() string {
	return rundir.Scope(conformance.Instance, conformance.Scope, "processes", "subject")
}

// awaitResidents waits until the namespace has that many processes.
func awaitResidents(t *testing.T, want int) (pids []string) {
	t.Helper()
	lab.Eventually(t, "the namespace's processes", func() error {
		if pids = strings.Fields(lab.Sh(t, "ip netns pids pc")); len(pids) != want {
			return fmt.Errorf("got %v, want %d", pids, want)
		}
		return nil
	})
	return pids
}

func TestConforms(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	conformance.Run(t, conformance.Case{Kinds: kinds(), Base: base(), Resource: running("sleep", "600"), Changed: running("sleep", "601")})
}

func TestReusedPIDIsNeverSignalled(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	subject := running("sleep", "600")
	conformance.Apply(t, kinds(), base(subject)...)
	lab.Signal(t, syscall.SIGKILL, "pc", "sleep")

	// The stranger has the stamp's pid, command and namespace, and leads a session too.
	lab.Sh(t, "ip netns exec pc setsid sleep 600 &")
	stranger := awaitResidents(t, 1)[0]
	lab.Sh(t, fmt.Sprintf(`sed -i 's/"pid":[0-9]*/"pid":%s/' %s`, stranger, stampPath()))

	if plan := conformance.Apply(t, kinds(), base(subject)...); len(plan.Changes) != 1 || plan.Changes[0].Action != engine.Replace {
		t.Fatalf("want one replacement:\n%s", plan.Text(engine.Style{}))
	}
	conformance.Apply(t, kinds(), base()...)
	if left := awaitResidents(t, 1)[0]; left != stranger {
		t.Fatalf("process %s is left, want %s", left, stranger)
	}
}

func TestSpoiltStampStartsNoSecondProcess(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	subject := running("sleep", "600")
	conformance.Apply(t, kinds(), base(subject)...)
	for _, spoil := range []string{"rm", "truncate -s 9", `sed -i 's/"pid":[0-9]*/"pid":0/'`} {
		lab.Sh(t, spoil+" "+stampPath())
		conformance.Apply(t, kinds(), base(subject)...)
		conformance.InSync(t, kinds(), base(subject)...)
		awaitResidents(t, 1)
	}
}

func TestProcessThatIgnoresTermIsKilled(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	conformance.Apply(t, kinds(), base(running("sh", "-c", "trap '' TERM; sleep 600 & wait"))...)
	awaitResidents(t, 2)
	conformance.Apply(t, kinds(), base()...)
	awaitResidents(t, 0)
}

func TestChildrenOfADeadProcessEnd(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	conformance.Apply(t, kinds(), base(running("sh", "-c", "sleep 600 & env -i sleep 600 & wait"))...)
	lab.Eventually(t, "both children", func() error {
		if got := lab.Sh(t, "pgrep -cx sleep || true"); got != "2\n" {
			return fmt.Errorf("there are %s", got)
		}
		return nil
	})
	lab.Signal(t, syscall.SIGKILL, "pc", "sh")
	conformance.Apply(t, kinds(), base()...)
	awaitResidents(t, 0)
}
