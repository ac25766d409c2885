package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// Where a confined process finds its files and starts, and where it may write.
const (
	FilesDir = "/files"
	RunDir   = "/run"
)

const (
	runDirOptions = "size=4m,nr_inodes=256,mode=700"
	maxTasks      = 1024
)

// Confinement keeps a process from the host and from other processes. It runs
// as the user of its network namespace ([netns.ID.User]) and can gain nothing.
// It is process 1 of a PID namespace, so it can name no stranger and its
// children end with it. Of the host's files it sees only programs and
// libraries; its own are copies, in [FilesDir].
type Confinement struct {
	// Memory limits the data of the process, and of each child, in bytes. 0: no limit.
	Memory uint64 `json:"memory"`
	// Capabilities are all that it has, such as [unix.CAP_NET_BIND_SERVICE].
	Capabilities []uintptr `json:"capabilities"`
	// Shared lists further directories and files of the host that it sees, read-only.
	Shared []string `json:"shared"`
}

func (c *Confinement) String() string {
	terms := []string{"unprivileged"}
	if c.Memory > 0 {
		terms = append(terms, humanize.IBytes(c.Memory)+" of memory")
	}
	if len(c.Capabilities) > 0 {
		terms = append(terms, fmt.Sprint("capabilities ", c.Capabilities))
	}
	if len(c.Shared) > 0 {
		terms = append(terms, "sees "+strings.Join(c.Shared, " "))
	}
	return strings.Join(terms, ", ")
}

// confine changes the calling thread for good, and returns the command and the
// attributes with which its child is confined.
func confine(program string, p Process) ([]string, *syscall.SysProcAttr, error) {
	ns, err := netns.IDAt("/proc/thread-self/ns/net")
	if err != nil {
		return nil, nil, err
	}
	if err := enterView(program, p, ns.User()); err != nil {
		return nil, nil, fmt.Errorf("give it a view of its own: %w", err)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, nil, err
	}
	// Whoever inherits a session keyring can read its keys. If the call is refused, so is that.
	if _, err := unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0); err != nil && !errors.Is(err, unix.ENOSYS) && !errors.Is(err, unix.EPERM) {
		return nil, nil, fmt.Errorf("give it a keyring of its own: %w", err)
	}
	// Setting another user's limits takes CAP_SYS_RESOURCE, and would come late.
	command := []string{"/usr/bin/prlimit", "--core=0", fmt.Sprint("--nproc=", maxTasks), fmt.Sprint("--fsize=", logLimit)}
	if p.Confined.Memory > 0 {
		command = append(command, fmt.Sprint("--data=", p.Confined.Memory))
	}
	return slices.Concat(command, []string{"--", program}, p.Command[1:]), &syscall.SysProcAttr{
		Setsid:      true,
		Cloneflags:  unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		Credential:  &syscall.Credential{Uid: uint32(ns.User()), Gid: uint32(ns.User())},
		AmbientCaps: p.Confined.Capabilities,
	}, nil
}

// enterView builds a root in memory, and leaves the calling thread in it with
// no other mount. It ends with the last process in it.
func enterView(program string, p Process, user int) error {
	const base, view = "/proc", "/proc/view" // Any host has this to mount on, and nothing in it is needed.
	if err := unshareMounts(); err != nil {
		return err
	}
	unix.Umask(0o022)
	if err := unix.Mount("view", base, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(view+FilesDir, 0o755), os.Mkdir(view+RunDir, 0o755)); err != nil {
		return err
	}
	owned := fmt.Sprintf("%s,uid=%d,gid=%[2]d", runDirOptions, user)
	if err := unix.Mount("run", view+RunDir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, owned); err != nil {
		return err
	}
	for _, path := range []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/dev/null", "/dev/urandom"} {
		if err := ignoreMissing(mirror(view, path)); err != nil {
			return err
		}
	}
	shared := p.Confined.Shared
	if _, err := os.Lstat(view + program); err != nil {
		shared = append(slices.Clip(shared), program)
	}
	for _, path := range shared {
		if err := share(view, path); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(view)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := (&View{root, user}).install(p); err != nil {
		return err
	}
	// The kernel makes no user namespace for a process below its mounts' root,
	// which keeps much of the kernel out of reach.
	return inTurn(
		func() error { return unix.Chdir(base) },
		func() error { return unix.PivotRoot(".", ".") },
		func() error { return unix.Unmount(".", unix.MNT_DETACH) },
		func() error { return unix.Chroot(filepath.Base(view)) },
		func() error { return unix.Chdir(FilesDir) },
	)
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// mirror is share, but a symbolic link stays one.
func mirror(view, path string) error {
	if target, err := os.Readlink(path); err == nil {
		return os.Symlink(target, view+path)
	}
	return share(view, path)
}

func share(view, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	target := view + path
	if info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else {
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o600))
	}
	if err == nil {
		err = unix.Mount(path, target, "", unix.MS_BIND|unix.MS_REC, "")
	}
	if err == nil {
		err = unix.Mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|unix.MS_NOSUID, "")
	}
	if err != nil {
		return &fs.PathError{Op: "share", Path: path, Err: err}
	}
	return nil
}

// Refusal is the verdict of a program that [Try] ran, and that failed.
type Refusal struct{ Output string }

func (r *Refusal) Error() string { return r.Output }

// Try runs a confined process to its end in an empty network namespace, for
// instance to have a daemon judge files before they are declared. It leaves no
// trace on the host, so a driver may call it while it compiles.
func Try(ctx context.Context, p Process) error {
	program, err := Program(p.Command[0])
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var output bytes.Buffer
	var cmd *exec.Cmd
	err = netns.Fresh(func() error {
		command, attributes, err := confine(program, p)
		if err != nil {
			return err
		}
		cmd = exec.CommandContext(ctx, command[0], command[1:]...)
		cmd.Env, cmd.SysProcAttr = append([]string{"PATH=" + searchPath}, p.Env...), attributes
		cmd.Stdout, cmd.Stderr = &output, &output
		return errors.Join(withholdDescriptors(), cmd.Start())
	})
	if err == nil {
		err = cmd.Wait()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return &Refusal{strings.TrimSpace(output.String())}
	} else if err != nil {
		return fmt.Errorf("run %s: %w", program, errors.Join(err, ctx.Err()))
	}
	return nil
}
