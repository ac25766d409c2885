package file

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/state/model"
)

const (
	// A save is several events, and is read once they have had this long.
	debounce = 25 * time.Millisecond
	// A file that was cut short can be valid, so one read never settles it.
	confirmAfter = 2 * time.Second
	// For network file systems, and whatever else raises no event.
	pollEvery = 5 * time.Second
	// Closing a file raises no event that we hear.
	writerPoll     = 50 * time.Millisecond
	writerPatience = 2 * time.Second
)

// Source is a file or a directory that a daemon follows.
type Source struct {
	Path    string
	Options Options
}

func (s Source) String() string { return "file " + s.Path }

// ReadOnce reports whether the path is standard input or a pipe.
func (s Source) ReadOnce() bool {
	info, err := os.Stat(s.Path)
	return s.Path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// Watch loads the path now, whenever it or a key file changes, and at each
// signal on reload, until ctx ends. A reading is confirmed if an earlier one
// found the same, and nothing has been written since. Standard input and pipes
// are read once.
func (s Source) Watch(ctx context.Context, reload <-chan os.Signal, deliver func(model.Reading)) error {
	if s.ReadOnce() {
		result, err := Load(s.Path, s.Options)
		if err == nil {
			deliver(result.reading(nil, true))
		}
		return err
	}
	return (&watch{path: s.Path, options: s.Options, pollEvery: pollEvery, deliver: deliver}).run(ctx, reload)
}

func (r Result) reading(err error, confirmed bool) model.Reading {
	reading := model.Reading{Intent: r.Intent, Err: err, Usable: r.Usable, Invalid: r.Invalid, Confirmed: confirmed}
	for _, warning := range r.Warnings {
		reading.Warnings = append(reading.Warnings, warning.Error())
	}
	return reading
}

func (w *watch) run(ctx context.Context, reload <-chan os.Signal) error {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watch %s: %w", w.path, err)
	}
	defer notifier.Close()

	w.notifier, w.inputs = notifier, []string{w.path}
	timer := time.NewTimer(0)
	for hinted := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
			hinted = false
			timer.Reset(w.check(time.Now()))
			continue
		case <-reload:
			w.versions = nil
		case event := <-notifier.Events:
			if !w.followed.concerns(event.Name) {
				continue
			}
		case <-notifier.Errors: //nolint:errcheck // Whichever it is, events may have been lost.
		}
		if !hinted {
			hinted = true
			timer.Reset(debounce)
		}
	}
}

type watch struct {
	path      string
	options   Options
	pollEvery time.Duration
	notifier  *fsnotify.Watcher
	deliver   func(model.Reading)

	inputs       []string
	followed     trail
	versions     map[string]version // of the inputs, from before the last read
	failure      string             // of the last read
	readAt       time.Time
	confirmed    bool
	writingSince time.Time
	complained   bool
}

// version changes whenever a file's content or identity does.
type version struct {
	device, inode uint64
	size          int64
	changed       unix.Timespec
	listing       string // of a directory, whose times change with any file in it
}

// check reads the input if it has changed, and says when to look again.
func (w *watch) check(now time.Time) time.Duration {
	w.followed = follow(w.notifier, w.inputs)
	before := versionsOf(w.inputs)
	same := maps.Equal(before, w.versions)
	if left := w.untilNextRead(now); same && left > 0 {
		return left
	}
	if w.awaitWriter(now) {
		return writerPoll
	}

	result, err := Load(w.path, w.options)
	w.inputs = result.Inputs
	if !maps.Equal(before, versionsOf(w.inputs)) {
		return debounce // They changed meanwhile, or some are new and were not looked at before.
	}

	failure := ""
	if err != nil {
		failure = err.Error()
	}
	same = same && failure == w.failure
	if !same || !w.confirmed {
		w.deliver(result.reading(err, same))
	}
	w.versions, w.failure, w.readAt, w.confirmed = before, failure, now, same
	return w.untilNextRead(now)
}

// untilNextRead is how long an input that does not change can be left unread.
// A failure may pass with no change to it, as when descriptors had run out.
func (w *watch) untilNextRead(now time.Time) time.Duration {
	switch {
	case !w.confirmed:
		return w.readAt.Add(confirmAfter).Sub(now)
	case w.failure != "":
		return w.readAt.Add(w.pollEvery).Sub(now)
	}
	return w.pollEvery
}

// awaitWriter reports whether an input is open for writing, and after a while says so.
func (w *watch) awaitWriter(now time.Time) bool {
	i := slices.IndexFunc(w.inputs, openForWriting)
	switch {
	case i < 0:
		w.writingSince, w.complained = time.Time{}, false
		return false
	case w.writingSince.IsZero():
		w.writingSince = now
	case now.Sub(w.writingSince) > writerPatience && !w.complained:
		w.complained, w.versions = true, nil
		w.deliver(model.Reading{Err: Fault{File: w.inputs[i], Message: "another process has it open for writing, and it is read only once that is done"}})
	}
	return true
}

// openForWriting asks for a read lease, which the kernel refuses while there is
// a writer. Where there are no leases, the second read is the only guard.
func openForWriting(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) != nil || slices.Contains([]uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC}, uint32(fs.Type)) {
		return false // These refuse for their own reasons.
	}
	if _, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK); err == nil {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return errors.Is(err, unix.EAGAIN)
}

func versionsOf(paths []string) map[string]version {
	versions := make(map[string]version, len(paths))
	for _, path := range paths {
		var stat unix.Stat_t
		switch err := unix.Stat(path, &stat); {
		case err != nil:
			versions[path] = version{}
		case stat.Mode&unix.S_IFMT == unix.S_IFDIR:
			names, _ := yamlFilesIn(path)
			versions[path] = version{listing: fmt.Sprintf("%q", names)}
		default:
			versions[path] = version{device: stat.Dev, inode: stat.Ino, size: stat.Size, changed: stat.Ctim}
		}
	}
	return versions
}
