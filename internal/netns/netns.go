// Package netns is the only way into a network namespace. The netlink and
// netns libraries fall back to the calling thread's namespace on a closed
// handle or a bad descriptor; here a handle lives only as long as a callback.
package netns

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

const (
	// Host names the namespace that the program runs in.
	Host = ""
	// Dir is where namespaces have their names, as with iproute2.
	Dir = "/run/netns"

	socketTimeout = 10 * time.Second
	dumpAttempts  = 10
)

// ErrMissing means that no namespace has the name.
var ErrMissing = errors.New("no such namespace")

// The main thread stands for the process in /proc/self, so no goroutine that
// changes namespaces may ever be scheduled on it.
func init() { runtime.LockOSThread() }

// Namespace is an open network namespace. It keeps the namespace alive, so
// close it before the pass ends.
type Namespace struct {
	name string
	fd   netns.NsHandle
}

// ID tells a namespace from a later one of the same name.
type ID struct{ Dev, Inode uint64 }

// User is a user and group ID for the namespace's confined processes. No two
// live namespaces have the same, so nothing needs to be allocated or remembered:
// the kernel counts their inodes up from 0xF0000000, and reuses the lowest. The
// range is one that Debian, systemd and container managers leave unassigned.
func (id ID) User() int { return 0x7000_0000 | int(id.Inode&0x07FF_FFFF) }

// IDAt identifies the namespace at a path, such as /proc/PID/ns/net.
func IDAt(path string) (ID, error) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return ID{Dev: stat.Dev, Inode: stat.Ino}, err
}

// IDOf identifies a namespace by its name.
func IDOf(name string) (ID, error) {
	ns, err := Open(name)
	if err != nil {
		return ID{}, err
	}
	defer ns.Close()
	return ns.ID()
}

// CheckName refuses a name that is not that of a file in [Dir].
func CheckName(name string) error {
	if name == "." || name == ".." || strings.Contains(name, "/") {
		return fmt.Errorf("%q cannot name a namespace", name)
	}
	return nil
}

// Open opens a namespace by name. A name that a crash left without its mount
// is [ErrMissing] too.
func Open(name string) (*Namespace, error) {
	path := "/proc/self/ns/net"
	if name != Host {
		if err := CheckName(name); err != nil {
			return nil, err
		}
		path = filepath.Join(Dir, name)
	}
	fd, err := netns.GetFromPath(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s", ErrMissing, name)
	} else if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	ns := &Namespace{name, fd}
	var stat unix.Statfs_t
	if err = unix.Fstatfs(int(fd), &stat); err == nil && stat.Type != unix.NSFS_MAGIC {
		err = fmt.Errorf("%w: %s", ErrMissing, name)
	}
	if err != nil {
		ns.Close()
		return nil, err
	}
	return ns, nil
}

// Close releases the namespace.
func (ns *Namespace) Close() { _ = ns.fd.Close() }

// FD is the descriptor, for netlink attributes that name a namespace.
func (ns *Namespace) FD() int { return int(ns.fd) }

// ID identifies the namespace for as long as it exists.
func (ns *Namespace) ID() (ID, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(ns.fd), &stat)
	return ID{Dev: stat.Dev, Inode: stat.Ino}, err
}

// Do runs fn on a thread inside the namespace. Sockets and files that it
// opens and processes that it starts stay there; goroutines do not.
func (ns *Namespace) Do(fn func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if unix.Gettid() == os.Getpid() {
		return apart(func() error { return ns.Do(fn) })
	}
	// Borrowing the caller's thread spares a hand-over, which costs more than
	// most callbacks. It may be in another namespace already.
	origin, err := netns.GetFromPath("/proc/thread-self/ns/net")
	if err != nil {
		return err
	}
	defer origin.Close()
	if origin.Equal(ns.fd) {
		return fn()
	}
	if err := ns.enter(); err != nil {
		return err
	}
	defer func() {
		if err := netns.Set(origin); err != nil {
			// Whatever ran next would act in the wrong namespace. A panic on a
			// goroutine of its own cannot be recovered from, and a crash is safe.
			go func() { panic(fmt.Errorf("leave namespace %s: %w", ns.name, err)) }()
			select {}
		}
	}()
	return fn()
}

// Spend is [Namespace.Do] on a thread that ends afterwards, so that fn may
// change it beyond repair, for instance by unsharing its mounts.
func (ns *Namespace) Spend(fn func() error) error {
	return onSpareThread(ns.enter, fn)
}

func (ns *Namespace) enter() error {
	if err := netns.Set(ns.fd); err != nil {
		return fmt.Errorf("enter namespace %s: %w", ns.name, err)
	}
	return nil
}

// Fresh runs fn on a thread in a new, nameless namespace, which ends with fn
// unless fn mounts /proc/thread-self/ns/net somewhere.
func Fresh(fn func() error) error {
	return onSpareThread(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("make a namespace: %w", err)
		}
		return nil
	}, fn)
}

// onSpareThread never unlocks the thread, so the runtime ends it.
func onSpareThread(enter, fn func() error) error {
	return apart(func() error {
		runtime.LockOSThread()
		if err := enter(); err != nil {
			return err
		}
		return fn()
	})
}

// apart runs fn on a new goroutine, which starts in the host's namespace. A
// panic in fn is raised again in the caller.
func apart(fn func() error) (err error) {
	done := make(chan any)
	go func() {
		defer func() { done <- recover() }()
		err = fn()
	}()
	if panicked := <-done; panicked != nil {
		panic(panicked)
	}
	return err
}

// IgnoreMissing turns [ErrMissing] into success, for a caller to whom a missing
// namespace is an empty one.
func IgnoreMissing(err error) error {
	if errors.Is(err, ErrMissing) {
		return nil
	}
	return err
}

// Do opens the named namespace for one [Namespace.Do].
func Do(name string, fn func() error) error {
	ns, err := Open(name)
	if err != nil {
		return err
	}
	defer ns.Close()
	return ns.Do(fn)
}

// Netlink calls fn on a thread inside the named namespace with a routing
// socket there. For other netlink families the handle opens a socket per call,
// which lands in the same namespace.
func Netlink(name string, fn func(*netlink.Handle) error) error {
	return Do(name, func() error {
		handle, err := netlink.NewHandle(unix.NETLINK_ROUTE)
		if err != nil {
			return err
		}
		defer handle.Close()
		if err := handle.SetSocketTimeout(socketTimeout); err != nil {
			return err
		}
		return fn(handle)
	})
}

// Dump repeats a netlink listing that a concurrent change interrupted, since
// the partial result must never be taken for the whole.
func Dump[T any](list func() ([]T, error)) (all []T, err error) {
	for range dumpAttempts {
		if all, err = list(); !errors.Is(err, netlink.ErrDumpInterrupted) {
			return all, err
		}
	}
	return nil, err
}
