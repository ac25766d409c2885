package lab

import (
	"bytes"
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

	"github.com/plumbline/plumbline/internal/netns"
)

const machineNamespaces = unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS

// machineInit is a machine's process 1. Its arguments are the host name and the disk.
const machineInit = `mount --make-rprivate /
hostname "$1"
mount --bind "$2" /var/lib
umount --lazy /run
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tmpfs -o mode=755 run /run
ip link set lo up
touch /run/booted
sleep infinity &
wait # and reap orphans meanwhile`

// Machine stands in for a computer inside the lab. It has its own network, mounts,
// processes, host name, /run and /var/lib, and shares all other files.
type Machine struct {
	Name string

	t      testing.TB
	disk   string // its /var/lib
	init   *daemon
	cables map[string]string // the lab's end of each, by bridge
}

// NewMachine boots one, which runs until the test ends.
func NewMachine(t testing.TB, name string) *Machine {
	t.Helper()
	Need(t, "ip", "ethtool")
	disk, err := os.MkdirTemp("/run", name) //nolint:usetesting // in memory, like the lab's own
	must(t, errors.Join(err, os.Chmod(disk, 0o755)))
	t.Cleanup(func() { _ = os.RemoveAll(disk) })
	m := &Machine{Name: name, t: t, disk: disk}
	m.Boot()
	return m
}

// Boot starts it again after [Machine.Kill], with no cables and nothing left but /var/lib.
func (m *Machine) Boot() {
	m.t.Helper()
	cmd := exec.Command("sh", "-ec", machineInit, "init", m.Name, m.disk)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: machineNamespaces}
	m.init, m.cables = startDaemon(m.t, m.Name, netns.Host, cmd), map[string]string{}
	m.init.await(func() error {
		_, err := os.Stat(m.Path("/run/booted"))
		return err
	})
}

// Kill pulls its plug. The cables go first, so that nothing on it gets to say goodbye.
func (m *Machine) Kill() {
	m.t.Helper()
	var script string
	for _, cable := range m.cables {
		script += "link set " + cable + " nomaster\n"
	}
	Sh(m.t, "ip -batch - <<END\n"+script+"END")
	m.init.end(unix.SIGKILL)
}

// PID is that of its process 1, in the lab.
func (m *Machine) PID() int { return m.init.cmd.Process.Pid }

// Path is how the test reaches a file of the machine.
func (m *Machine) Path(path string) string {
	return filepath.Join(fmt.Sprintf("/proc/%d/root", m.PID()), path)
}

// Plug gives it an interface on one of the lab's bridges.
func (m *Machine) Plug(bridge, name string) {
	m.t.Helper()
	m.cables[bridge] = fmt.Sprint(bridge, m.PID())
	// Open vSwitch in user space completes no checksum that a sender left to the card.
	Sh(m.t, fmt.Sprintf(`ip link add %s up master %s type veth peer %s netns %d; ethtool -K %[1]s tx off
		nsenter --net --target %[4]d ip link set %[3]s up`, m.cables[bridge], bridge, name, m.PID()))
}

// Cut parts it from those bridges without a word: its interfaces keep their carrier.
func (m *Machine) Cut(bridges ...string) {
	m.t.Helper()
	for _, bridge := range bridges {
		Sh(m.t, "ip link set "+m.cables[bridge]+" nomaster")
	}
}

// Heal undoes [Machine.Cut].
func (m *Machine) Heal(bridges ...string) {
	m.t.Helper()
	for _, bridge := range bridges {
		Sh(m.t, "ip link set "+m.cables[bridge]+" master "+bridge)
	}
}

// Enter calls fn on a thread whose children are born in the machine.
func (m *Machine) Enter(fn func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with the goroutine
		fd, err := unix.PidfdOpen(m.PID(), 0)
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

// Run runs a program and returns its standard output. An error holds all that it printed.
func (m *Machine) Run(argv ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := m.Enter(cmd.Run); err != nil {
		return stdout.String(), fmt.Errorf("%s on %s: %w\n%s%s", strings.Join(argv, " "), m.Name, err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// Sh is [Sh] in the machine, but waits for whatever keeps the script's output open.
func (m *Machine) Sh(t testing.TB, script string) string {
	t.Helper()
	stdout, err := m.Run("sh", "-ec", script)
	must(t, err)
	return stdout
}
