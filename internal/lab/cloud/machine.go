package cloud

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/lab"
)

const (
	// debian13 is where packaging/fetch-debian13 unpacks the cloud.
	debian13 = "/var/cache/plumbline-lab/trixie-neutron"
	// chroot is where a machine has its writable view of that.
	chroot = "/run/lab/root"

	machineNamespaces = unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS
)

//go:embed machine.sh
var machineScript string

// machine stands in for a computer. It sees this one's programs, and Debian 13's
// through [packaged].
type machine struct {
	Name string
	pid  int // of its process 1
}

func bootMachine(t testing.TB, name string) *machine {
	t.Helper()
	cmd := exec.Command("sh", "-ec", machineScript, "machine", name, debian13)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: machineNamespaces, Setpgid: true}
	first := startProcess(t, name, cmd, cmd.Start)
	first.await(t, func() error { return first.said("booted") })
	return &machine{name, cmd.Process.Pid}
}

// packaged is the command line that runs one of Debian 13's programs. Variables
// for its environment may precede it.
func packaged(argv ...string) []string {
	return append([]string{"chroot", chroot, "env", "-i", "HOME=/root", "LANG=C.UTF-8", "PATH=/usr/sbin:/usr/bin"}, argv...)
}

// enter calls fn on a thread whose children are born in the machine.
func (m *machine) enter(fn func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with the goroutine
		fd, err := unix.PidfdOpen(m.pid, 0)
		if err == nil {
			err = errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(fd, machineNamespaces), unix.Close(fd))
		}
		if err != nil {
			done <- fmt.Errorf("enter %s: %w", m.Name, err)
			return
		}
		done <- fn()
	}()
	return <-done
}

// start runs a program until the test ends.
func (m *machine) start(t testing.TB, name string, argv ...string) *Process {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return startProcess(t, name+" on "+m.Name, cmd, func() error { return m.enter(cmd.Start) })
}

// Run runs a program and returns its standard output. An error holds all that it printed.
func (m *machine) Run(argv ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := m.enter(cmd.Run); err != nil {
		return stdout.String(), fmt.Errorf("%s on %s: %w\n%s%s", strings.Join(argv, " "), m.Name, err, &stdout, &stderr)
	}
	return stdout.String(), nil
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

// Path is how the test reaches a file of the machine.
func (m *machine) Path(path string) string {
	return filepath.Join(fmt.Sprintf("/proc/%d/root", m.pid), path)
}

func (m *machine) write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.WriteFile(m.Path(path), []byte(text), 0o600))
}

// plug gives the machine an interface, named after one of the lab's bridges, on that bridge.
func (m *machine) plug(t testing.TB, bridge string) {
	t.Helper()
	// Open vSwitch in user space completes no checksum that a sender left to the card.
	outer := fmt.Sprint(bridge, m.pid)
	lab.Sh(t, fmt.Sprintf("ip link add %s up master %s type veth peer %[2]s netns %d; ethtool -K %[1]s tx off", outer, bridge, m.pid))
	m.Sh(t, "ip link set "+bridge+" up")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
