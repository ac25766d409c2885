package process

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/resources/file"
)

// searchPath is the same whoever started the agent.
const searchPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Program finds an installed program as the start of a process would.
func Program(name string) (string, error) {
	if filepath.IsAbs(name) {
		return lookIn([]string{"/"}, name)
	}
	return lookIn(filepath.SplitList(searchPath), name)
}

func lookPath(s engine.Scope, program string) (string, error) {
	if !filepath.IsAbs(program) && strings.Contains(program, "/") {
		return lookIn([]string{file.Dir(s.Instance, s.Name)}, program)
	}
	return Program(program)
}

func lookIn(dirs []string, program string) (string, error) {
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path, nil
		}
	}
	return "", engine.Waiting.Errorf("no executable %q in %s", program, strings.Join(dirs, ":"))
}

// launch starts a program from a thread inside the namespace, whose child
// inherits what the thread has. The child holds no pipe to the agent and has
// no death signal, so it runs on whatever becomes of the agent.
func launch(s engine.Scope, ns *netns.Namespace, program string, p Process) (Identity, error) {
	dir, logPath := file.Dir(s.Instance, s.Name), LogPath(s, p)
	if err := os.MkdirAll(filepath.Dir(logPath), 0o700); err != nil {
		return Identity{}, err
	}
	// Inherited, so that a log at its limit fails the write and not the daemon.
	signal.Ignore(unix.SIGXFSZ)
	if err := withholdDescriptors(); err != nil {
		return Identity{}, err
	}

	var pid int
	err := ns.Spend(func() error {
		if p.OwnRun {
			if err := mountOwnRun(dir); err != nil {
				return fmt.Errorf("give it a /run of its own: %w", err)
			}
			dir, logPath = "/run", "/run/"+filepath.Base(logPath)
		}
		log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		defer log.Close()
		null, err := os.Open(os.DevNull)
		if err != nil {
			return err
		}
		defer null.Close()

		path, command, attributes := program, p.Command, &syscall.SysProcAttr{Setsid: true}
		if p.Confined != nil {
			if command, attributes, err = confine(program, p); err != nil {
				return err
			}
			path, dir = command[0], FilesDir
		}
		pid, err = syscall.ForkExec(path, command, &syscall.ProcAttr{
			Dir:   dir,
			Env:   slices.Concat([]string{"PATH=" + searchPath}, p.Env, environmentMarks(s, p.Name)),
			Files: []uintptr{null.Fd(), log.Fd(), log.Fd()},
			Sys:   attributes,
		})
		if err != nil {
			return fmt.Errorf("start %s: %w", program, err)
		}
		return nil
	})
	if err != nil {
		return Identity{}, err
	}
	if p.Daemon != "" && p.Confined == nil {
		// Strangers can make a daemon log, and /run is memory. It may have
		// ended already, which its stamp will show.
		_ = unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: logLimit, Max: logLimit}, nil)
	}
	id, _, err := identify(pid)
	return id, err
}

// withholdDescriptors keeps from our children what our own parent left open,
// such as the lock of flock(1), which they would hold for as long as they run.
func withholdDescriptors() error {
	if unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) == nil { // since Linux 5.11
		return nil
	}
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// unshareMounts gives the calling thread mounts that the host does not see.
func unshareMounts() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	return unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, "")
}

func mountOwnRun(dir string) error {
	if err := unshareMounts(); err != nil {
		return err
	}
	// Each copy of the other namespaces' mounts would make their number square.
	if err := unix.Unmount(netns.Dir, unix.MNT_DETACH); err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) {
		return err
	}
	return unix.Mount(dir, "/run", "", unix.MS_BIND, "")
}
