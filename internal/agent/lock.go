package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/rundir"

	"github.com/plumbline/plumbline/internal/wait"
	"github.com/plumbline/plumbline/state/model"
)

// Lock admits one writer for each service of an instance. It is a POSIX record
// lock, because the kernel then names its holder, and no child inherits it.
type Lock struct {
	instance string
	file     *os.File
}

// Holder is the process that has the lock of some of an instance's services.
type Holder struct {
	PID      int
	Command  string
	Daemon   bool // it will not let go
	Services []model.Service
}

// A daemon locks one byte more, which tells the others not to wait for it.
const (
	oneShotRange = 1
	daemonRange  = 2
)

// rangeOf leaves a gap after each service's bytes, or the kernel would join them.
func rangeOf(service model.Service, length int64) *unix.Flock_t {
	start := int64(slices.Index(model.Services(), service)) * (daemonRange + 1)
	return &unix.Flock_t{Type: unix.F_WRLCK, Whence: io.SeekStart, Start: start, Len: length}
}

func (h Holder) String() string {
	if h.Command == "" {
		return "another process"
	}
	return fmt.Sprintf("process %d (%s)", h.PID, h.Command)
}

func lockPath(instance string) string { return rundir.Instance(instance, "lock") }

// Lock waits for the lock of the agent's services, and tells waiting once for
// whom. It fails if a daemon has that of any.
func (a *Agent) Lock(ctx context.Context, waiting func(Holder)) (*Lock, error) {
	return a.acquire(ctx, oneShotRange, waiting)
}

func (a *Agent) acquire(ctx context.Context, length int64, waiting func(Holder)) (*Lock, error) {
	for told := false; ; {
		lock, holder, err := tryLock(a.instance, a.services, length)
		switch {
		case err != nil:
			return nil, fmt.Errorf("lock instance %s: %w", a.instance, err)
		case lock != nil:
			return lock, nil
		case holder != nil && holder.Daemon:
			return nil, fmt.Errorf("%s holds the lock of instance %s for as long as it runs: change its input, or stop it first", holder, a.instance)
		}
		if holder != nil && !told {
			waiting(*holder)
			told = true
		}
		if !wait.For(ctx, 20*time.Millisecond) {
			return nil, context.Cause(ctx)
		}
	}
}

// tryLock returns neither a lock nor a holder if the lock changed hands meanwhile.
func tryLock(instance string, services []model.Service, length int64) (lock *Lock, holder *Holder, err error) {
	var file *os.File
	if err := rundir.InDir(rundir.Instance(instance), func() error {
		file, err = os.OpenFile(lockPath(instance), os.O_RDWR|os.O_CREATE, 0o600)
		return err
	}); err != nil {
		return nil, nil, err
	}
	defer func() {
		if lock == nil {
			_ = file.Close()
		}
	}()

	for _, service := range services {
		err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, rangeOf(service, length))
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
			holder, err = holderOf(file, service)
			return nil, holder, err
		} else if err != nil {
			return nil, nil, err
		}
	}
	// The last holder removes the file when the instance has nothing left.
	if !stillNamed(file) {
		return nil, nil, nil
	}
	halfWritten, _ := filepath.Glob(filepath.Join(rundir.Scratch(instance), "*"))
	for _, path := range halfWritten {
		_ = os.Remove(path) // Another service's writer starts over.
	}
	return &Lock{instance, file}, nil, nil
}

func stillNamed(file *os.File) bool {
	opened, err := file.Stat()
	named, _ := os.Stat(file.Name())
	return err == nil && os.SameFile(opened, named)
}

// guard fails once the lock's file has been removed, since it then keeps
// nobody out. A new start recovers from the loss of that and every other file.
func (l *Lock) guard(ctx context.Context) error {
	for wait.For(ctx, 5*time.Second) {
		if !stillNamed(l.file) {
			return fmt.Errorf("%s was removed, so another writer could no longer be kept out", l.file.Name())
		}
	}
	return nil
}

func holderOf(file *os.File, service model.Service) (*Holder, error) {
	probe := rangeOf(service, oneShotRange)
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, probe); err != nil || probe.Type == unix.F_UNLCK {
		return nil, err
	}
	holder := &Holder{PID: int(probe.Pid), Daemon: probe.Len == daemonRange, Services: []model.Service{service}}
	if proc, err := procfs.NewProc(holder.PID); err == nil {
		words, _ := proc.CmdLine()
		holder.Command = strings.Join(words, " ")
	}
	return holder, nil
}

// daemonsOf returns the instance's daemons. A holder itself must not call it:
// closing any descriptor of the file would drop its lock.
func daemonsOf(instance string) (daemons []Holder) {
	file, err := os.Open(lockPath(instance))
	if err != nil {
		return nil
	}
	defer file.Close()
	for _, service := range model.Services() {
		holder, _ := holderOf(file, service)
		if holder == nil || !holder.Daemon {
			continue
		}
		if i := slices.IndexFunc(daemons, func(h Holder) bool { return h.PID == holder.PID }); i >= 0 {
			daemons[i].Services = append(daemons[i].Services, service)
		} else {
			daemons = append(daemons, *holder)
		}
	}
	return daemons
}

// Release gives the lock up. An instance that owns nothing leaves no trace.
func (l *Lock) Release() {
	for _, dir := range []string{"scopes", "notes"} {
		_ = unix.Rmdir(rundir.Instance(l.instance, dir)) // if a crash left it empty
	}
	alone := unix.FcntlFlock(l.file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Whence: io.SeekStart}) == nil // the whole file
	names, err := rundir.List(rundir.Instance(l.instance))
	if alone && err == nil && stillNamed(l.file) && !slices.Contains(names, "scopes") && !slices.Contains(names, "notes") {
		_ = os.RemoveAll(rundir.Scratch(l.instance))
		_ = rundir.Remove(lockPath(l.instance))
	}
	_ = l.file.Close()
}
