package namespace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/netns"
)

const (
	evictTimeout  = 10 * time.Second
	rescanAfterMS = 50
	// A stranger may be only passing through, like the iptables-save of another
	// scope or of a run that was killed.
	strangerGrace = 2 * time.Second
)

// resident is a live process in a namespace.
type resident struct {
	pid, pidfd int
	command    string // empty while it execs or exits, when its mark cannot be read either
	marked     bool
}

// evict kills the scope's processes in a namespace and waits until it has
// none, unless someone else's is there too.
func evict(ctx context.Context, s engine.Scope, name string) error {
	ctx, cancel := context.WithTimeout(ctx, evictTimeout)
	defer cancel()
	namespace, err := os.Stat(filepath.Join(netns.Dir, name))
	if err != nil {
		return err
	}
	for start := time.Now(); ; {
		residents, err := findResidents(namespace, ProcessMark(s))
		stranger := slices.IndexFunc(residents, func(r resident) bool { return !r.marked && r.command != "" })
		switch {
		case err != nil:
		case stranger < 0:
			err = killMarked(residents)
		case time.Since(start) < strangerGrace:
			residents[stranger].await()
		default:
			err = engine.Conflict.Errorf("it holds the foreign process %d (%s)", residents[stranger].pid, residents[stranger].command)
		}
		for _, r := range residents {
			_ = unix.Close(r.pidfd)
		}
		if err != nil || len(residents) == 0 {
			return err
		}
		if ctx.Err() != nil {
			return fmt.Errorf("process %d in namespace %s has not ended: %w", residents[0].pid, name, ctx.Err())
		}
	}
}

func killMarked(residents []resident) error {
	for _, r := range residents {
		if !r.marked {
			continue
		}
		if err := unix.PidfdSendSignal(r.pidfd, unix.SIGKILL, nil, 0); err != nil && !vanished(err) {
			return fmt.Errorf("kill process %d: %w", r.pid, err)
		}
	}
	for _, r := range residents {
		r.await()
	}
	return nil
}

// await is brief. However it ends, the next scan tells what is left.
func (r *resident) await() {
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(r.pidfd), Events: unix.POLLIN}}, rescanAfterMS)
}

// findResidents leaves out this process, and zombies, which have no namespace.
// The caller closes the pidfds, also after an error.
func findResidents(namespace fs.FileInfo, processMark string) ([]resident, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var residents []resident
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() || !livesIn(namespace, pid) {
			continue
		}
		r := resident{pid: pid}
		if r.pidfd, err = unix.PidfdOpen(pid, 0); err == nil {
			// The pid may have been reused before the pidfd held it.
			if livesIn(namespace, pid) {
				err = r.identify(processMark)
			}
			residents = append(residents, r)
		}
		if err != nil && !vanished(err) {
			return residents, fmt.Errorf("inspect process %d: %w", pid, err)
		}
	}
	return residents, nil
}

// livesIn is false for a process that a security module hides from us: there
// are such on most confined hosts, and they must not pin every namespace.
func livesIn(namespace fs.FileInfo, pid int) bool {
	info, err := os.Stat(fmt.Sprintf("/proc/%d/ns/net", pid))
	return err == nil && os.SameFile(namespace, info)
}

// identify takes an environment for unmarked only between two equal command
// lines: both read empty while a process execs or exits.
func (r *resident) identify(processMark string) error {
	var texts [3]string
	for i, file := range []string{"cmdline", "environ", "cmdline"} {
		data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", r.pid, file))
		if err != nil {
			return err
		}
		texts[i] = string(data)
	}
	r.marked = slices.Contains(strings.Split(texts[1], "\x00"), processMark)
	if texts[0] == texts[2] {
		r.command, _, _ = strings.Cut(texts[0], "\x00") // arguments may hold secrets
	}
	return nil
}

func vanished(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) }
