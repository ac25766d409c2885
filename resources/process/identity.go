package process

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Identity tells a process from every other that had or will have its pid.
type Identity struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"` // clock ticks since the boot
	Boot  string `json:"boot"`
}

func identify(pid int) (Identity, procfs.ProcStat, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return Identity{}, procfs.ProcStat{}, fmt.Errorf("read the boot id: %s", err.Error()) // not a sign that the process is gone
	}
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return Identity{}, procfs.ProcStat{}, err
	}
	stat, err := proc.Stat()
	return Identity{PID: pid, Start: stat.Starttime, Boot: strings.TrimSpace(string(boot))}, stat, err
}

func isGone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) }

// state is running, frozen or dead.
func (id Identity) state() (State, error) {
	now, stat, err := identify(id.PID)
	switch {
	case isGone(err):
		return dead, nil
	case err != nil:
		return "", err
	case now != id, stat.State == "Z", stat.State == "X", stat.Flags&exiting != 0:
		return dead, nil
	case stat.State == "T":
		return frozen, nil
	}
	return Running, nil
}

const exiting = 0x4 // PF_EXITING

// handle is a pidfd, so it means one process for as long as it is open.
type handle struct{ *os.File }

// open returns no handle, and no error, if the process is gone.
func (id Identity) open() (*handle, error) {
	if id.PID == 0 {
		return nil, nil
	}
	fd, err := unix.PidfdOpen(id.PID, 0)
	if isGone(err) || errors.Is(err, unix.EINVAL) { // The pid is now a thread's.
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("open process %d: %w", id.PID, err)
	}
	now, _, err := identify(id.PID)
	if err == nil && now == id {
		if err = unix.SetNonblock(fd, true); err == nil {
			return &handle{os.NewFile(uintptr(fd), "pidfd")}, nil
		}
	}
	_ = unix.Close(fd)
	if isGone(err) {
		err = nil
	}
	return nil, err
}

func (h *handle) signal(signal unix.Signal) (err error) {
	raw, err := h.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = unix.PidfdSendSignal(int(fd), signal, nil, 0) }); closed != nil {
		return closed
	}
	if isGone(err) {
		return nil
	}
	return err
}

// wait returns once the process has ended, and reaps it if it is our child.
// It waits in the runtime's poller, and so holds no thread.
func (h *handle) wait(ctx context.Context) error {
	raw, err := h.SyscallConn()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = h.Close() })()
	return raw.Read(func(fd uintptr) bool {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0); ready < 1 {
			return false
		}
		_ = unix.Waitid(unix.P_PIDFD, int(fd), new(unix.Siginfo), unix.WEXITED|unix.WNOHANG, nil)
		return true
	})
}
