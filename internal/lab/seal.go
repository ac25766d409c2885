package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// The test binary runs three times over: outside, as the lab's process 1, and
// as the tests. These variables tell each run which it is.
const (
	envStage    = "PLUMBLINE_LAB_STAGE"
	stageReaper = "reaper"
	stageSealed = "sealed"

	// envShared names a directory that all labs of one test run can see.
	envShared = "PLUMBLINE_LAB_SHARED"

	// exitUnsealable is how the reaper says that it may not mount.
	exitUnsealable = 125
)

var errUnsealable = errors.New("cannot make a sealed lab")

// Main runs a package's tests, for TestMain, and exits. As root they run in a
// sealed lab. Where none can be made they run as they are, and [Need] skips.
func Main(m *testing.M) {
	switch {
	case os.Getenv(envStage) == stageReaper && os.Getpid() == 1:
		os.Exit(runReaper())
	case sealed():
		os.Exit(m.Run())
	}
	status, err := runOutermost(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		status = 1
	}
	os.Exit(status)
}

func sealed() bool { return os.Getenv(envStage) == stageSealed }

func runOutermost(m *testing.M) (status int, err error) {
	shared, err := os.MkdirTemp("", "plumbline-lab")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(shared) }()
	if err := os.Setenv(envShared, shared); err != nil {
		return 0, err
	}
	if os.Geteuid() == 0 {
		if status, err = rerunSealed(); !errors.Is(err, errUnsealable) {
			return status, err
		}
		fmt.Fprintln(os.Stderr, "lab:", err)
	}
	return m.Run(), nil
}

func rerunSealed() (status int, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM)
	defer stop()
	cmd := sealedCommand(ctx, os.Args[1:])
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return runSealed(cmd)
}

// sealedCommand prepares a run of this test binary in a new lab.
func sealedCommand(ctx context.Context, args []string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", args...)
	cmd.Args[0] = os.Args[0]
	cmd.Env = append(cmd.Environ(),
		envStage+"="+stageReaper,
		"PATH="+searchPath(),
		"GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	cmd.Env = append(cmd.Env, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWUTS,
		Pdeathsig:  unix.SIGKILL,
	}
	return cmd
}

func runSealed(cmd *exec.Cmd) (status int, err error) {
	// Pdeathsig fires when the starting thread ends, so keep it from others.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("%w: %w", errUnsealable, err)
	}
	err = cmd.Wait()
	switch status = cmd.ProcessState.ExitCode(); status {
	case exitUnsealable:
		return 0, errUnsealable
	case -1:
		return 0, err
	default:
		return status, nil
	}
}

// runReaper is the lab's process 1. It returns the tests' exit status, and its
// exit makes the kernel end every other process of the lab.
func runReaper() int {
	if err := furnish(); err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		return exitUnsealable
	}
	status, err := reapUntilTestsEnd()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		return 1
	}
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func furnish() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	for _, mount := range []struct{ fstype, target, options string }{
		{"proc", "/proc", ""},
		{"sysfs", "/sys", ""},
		{"tmpfs", "/run", "mode=755"},
		{"tmpfs", "/var/lib", "mode=755"},
	} {
		if err := unix.Mount(mount.fstype, mount.target, mount.fstype, 0, mount.options); err != nil {
			return fmt.Errorf("mount %s: %w", mount.target, err)
		}
	}
	return netns.Netlink(netns.Host, func(handle *netlink.Handle) error {
		return handle.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "lo"}})
	})
}

func reapUntilTestsEnd() (status unix.WaitStatus, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	tests := exec.Command(self, os.Args[1:]...)
	tests.Env = append(tests.Environ(), envStage+"="+stageSealed)
	tests.Stdin, tests.Stdout, tests.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := tests.Start(); err != nil {
		return 0, err
	}
	for {
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if pid == tests.Process.Pid || (err != nil && !errors.Is(err, unix.EINTR)) {
			return status, err
		}
	}
}
