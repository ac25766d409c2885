package lab

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// commLength is how much of a command's name the kernel keeps.
const commLength = 15

// process is a live process of the lab.
type process struct {
	pid       int
	comm      string
	args      []string
	namespace netns.ID
}

// processes lists the lab's processes but for the reaper and the tests.
func processes() ([]process, error) {
	all, err := procfs.AllProcs()
	var live []process
	for _, proc := range all {
		comm, commErr := proc.Comm()
		args, argsErr := proc.CmdLine()
		var ns unix.Stat_t
		nsErr := unix.Stat(fmt.Sprintf("/proc/%d/ns/net", proc.PID), &ns)
		ending := errors.Join(commErr, argsErr, nsErr) != nil || len(args) == 0
		if !ending && proc.PID != 1 && proc.PID != os.Getpid() {
			live = append(live, process{proc.PID, comm, args, netns.ID{Dev: ns.Dev, Inode: ns.Ino}})
		}
	}
	return live, err
}

// Processes lists those that have the command name and run in the namespace,
// "" being the lab's own. A missing namespace has none.
func Processes(namespace, comm string) []int {
	id, err := netns.IDOf(namespace)
	all, _ := processes()
	var pids []int
	for _, p := range all {
		if err == nil && p.namespace == id && p.comm == comm[:min(len(comm), commLength)] {
			pids = append(pids, p.pid)
		}
	}
	return pids
}

// Signal signals the lab's processes that have the command name and run in the
// namespace, "" being the lab's own. It fails the test if there are none. After
// SIGKILL or SIGTERM it waits until they have ended, and after SIGSTOP until they stand still.
func Signal(t testing.TB, signal syscall.Signal, namespace, comm string) {
	t.Helper()
	Need(t)
	var signalled []int
	for _, pid := range Processes(namespace, comm) {
		if unix.Kill(pid, signal) == nil {
			signalled = append(signalled, pid)
		}
	}
	if len(signalled) == 0 {
		t.Fatalf("no %s runs in %s", comm, label(namespace))
	}
	for _, pid := range signalled {
		switch signal {
		case unix.SIGKILL, unix.SIGTERM:
			Eventually(t, comm+" to end", func() error { return ended(pid) })
		case unix.SIGSTOP:
			AwaitStopped(t, pid)
		}
	}
}

// AwaitStopped follows a SIGSTOP, which one thread takes while the others may still answer a request.
func AwaitStopped(t testing.TB, pid int) {
	t.Helper()
	Eventually(t, "every thread to stop", func() error {
		threads, _ := procfs.AllThreads(pid) // One that has ended has none.
		for _, thread := range threads {
			if stat, err := thread.Stat(); err == nil && !strings.ContainsAny(stat.State, "TZX") {
				return fmt.Errorf("thread %d is in state %s", thread.PID, stat.State)
			}
		}
		return nil
	})
}

// ended accepts a zombie, but only once its last thread has let go of its files.
func ended(pid int) error {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return nil
	}
	if stat, err := proc.Stat(); err == nil && (stat.State != "Z" || stat.NumThreads > 1) {
		return fmt.Errorf("process %d is in state %s", pid, stat.State)
	}
	return nil
}
