package cloud

import (
	_ "embed"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

const (
	// debian13 is where packaging/fetch-debian13 unpacks the cloud.
	debian13 = "/var/cache/plumbline-lab/trixie-neutron"
	// chroot is where a machine has its writable view of that.
	chroot = "/run/lab/root"
)

//go:embed machine.sh
var machineScript string

// machine sees this one's programs, and Debian 13's through [packaged].
type machine struct{ *lab.Machine }

func bootMachine(t testing.TB, name string) *machine {
	t.Helper()
	m := lab.NewMachine(t, name)
	_, err := m.Run("sh", "-ec", machineScript, "machine", name, debian13)
	must(t, err)
	return &machine{m}
}

// packaged is the command line that runs one of Debian 13's programs. Variables
// for its environment may precede it.
func packaged(argv ...string) []string {
	return append([]string{"chroot", chroot, "env", "-i", "HOME=/root", "LANG=C.UTF-8", "PATH=/usr/sbin:/usr/bin"}, argv...)
}

// start runs a program until the test ends.
func (m *machine) start(t testing.TB, name string, argv ...string) *Process {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return startProcess(t, name+" on "+m.Name, cmd, func() error { return m.Enter(cmd.Start) })
}

// Sh is [lab.Sh] in the machine, with Debian 13's programs.
func (m *machine) Sh(t testing.TB, script string) string {
	t.Helper()
	stdout, err := m.Run(packaged("bash", "-ec", script)...)
	must(t, err)
	return stdout
}

// succeeds makes a condition of a script for [machine.Sh].
func (m *machine) succeeds(script string) func() error {
	return func() error {
		_, err := m.Run(packaged("bash", "-ec", script)...)
		return err
	}
}

func (m *machine) write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.WriteFile(m.Path(path), []byte(text), 0o600))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
