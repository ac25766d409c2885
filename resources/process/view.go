package process

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/file"
)

// ErrNotRunning means that a process has ended, or was never started.
var ErrNotRunning = errors.New("it is not running")

// View is the files of a confined process, seen from outside. No link that the
// process has made leads out of it.
type View struct {
	root *os.Root
	user int
}

// OpenView opens the view of a confined process that is running.
func OpenView(s engine.Scope, name string) (*View, error) {
	st, err := confinedStamp(s, name)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(fmt.Sprintf("/proc/%d/root", st.Identity.PID))
	// Only afterwards can we tell whose root that was.
	state, stateErr := st.Identity.state()
	if state == dead {
		stateErr = ErrNotRunning
	}
	if stateErr != nil {
		if err == nil {
			_ = root.Close()
		}
		return nil, stateErr
	} else if err != nil {
		return nil, err
	}
	return &View{root, st.NetnsID.User()}, nil
}

func confinedStamp(s engine.Scope, name string) (st stamp, err error) {
	if err = rundir.ReadJSON(stampPath(s, name), &st); rundir.Lost(err) || err == nil && st.Confined == nil {
		err = ErrNotRunning
	}
	return st, err
}

// Has reports whether there is a file at a path.
func (v *View) Has(path string) bool {
	_, err := v.root.Lstat("." + path)
	return err == nil
}

// Close releases the view.
func (v *View) Close() { _ = v.root.Close() }

// Dial connects to a Unix socket of a confined process, by its path there.
func Dial(ctx context.Context, s engine.Scope, name, path string) (net.Conn, error) {
	v, err := OpenView(s, name)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	socket, err := v.root.OpenFile("."+path, unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d", socket.Fd()))
	if dial, ok := errors.AsType[*net.OpError](err); ok {
		err = &fs.PathError{Op: "dial", Path: path, Err: dial.Err}
	}
	return conn, err
}

// Write puts a file in [FilesDir], for the process to read. One that is not
// among the process's files goes before the next reload.
func (v *View) Write(f file.File) error {
	const pending = ".pending"
	mode := fs.FileMode(0o440)
	if f.Mode&0o100 != 0 {
		mode = 0o550
	}
	// Before Linux 6.6 a root's own Chmod needs /proc, which a view in the making has covered.
	out, err := v.root.OpenFile(pending, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o400)
	if err != nil {
		return err
	}
	defer out.Close()
	return inTurn(
		func() error { _, err := out.WriteString(f.Content); return err },
		func() error { return out.Chown(0, v.user) },
		func() error { return out.Chmod(mode) },
		out.Close, // A script cannot be run while it is open for writing.
		func() error { return v.root.Rename(pending, filepath.Join(".", FilesDir, f.Name)) },
	)
}

// install makes FilesDir hold the process's files and no others.
func (v *View) install(p Process) error {
	files := slices.Concat(p.RestartOn, p.ReloadOn)
	for _, f := range files {
		if err := v.Write(f); err != nil {
			return err
		}
	}
	entries, err := fs.ReadDir(v.root.FS(), filepath.Base(FilesDir))
	for _, entry := range entries {
		if !slices.Contains(fileNames(files), entry.Name()) {
			err = errors.Join(err, v.root.Remove(filepath.Join(".", FilesDir, entry.Name())))
		}
	}
	return err
}

// refresh gives a confined process its files anew.
func refresh(s engine.Scope, p Process) error {
	if p.Confined == nil {
		return nil
	}
	v, err := OpenView(s, p.Name)
	if err != nil {
		return err
	}
	defer v.Close()
	return v.install(p)
}
