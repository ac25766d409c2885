package process

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/rundir"
	"github.com/plumbline/plumbline/resources/file"
)

const (
	logTrimAt = 256 << 10
	logLimit  = 4 << 20 // where a daemon's log stops if nothing trims it
)

// LogPath is where a process's output goes.
func LogPath(s engine.Scope, p Process) string {
	if p.OwnRun {
		return filepath.Join(file.Dir(s.Instance, s.Name), p.Name+".log")
	}
	return rundir.Scope(s.Instance, s.Name, "logs", p.Name+".log")
}

// TrimLog moves the end of a long log aside and empties it. The writer
// appends, so it goes on at the new end.
func TrimLog(s engine.Scope, p Process) error {
	path := LogPath(s, p)
	if info, err := os.Stat(path); err != nil || info.Size() < logTrimAt {
		return ignoreMissing(err)
	}
	recent, err := tail(path, logTrimAt)
	if err == nil {
		err = os.Truncate(path, 0)
	}
	if err != nil {
		return err
	}
	return rundir.Write(s.Instance, path+".1", recent, 0o600)
}

// ReadLog returns the recent output of a process, in whole lines.
func ReadLog(s engine.Scope, p Process) ([]byte, error) {
	older, err := tail(LogPath(s, p)+".1", logTrimAt)
	if err != nil {
		return nil, err
	}
	newer, err := tail(LogPath(s, p), 2*logTrimAt)
	return append(older, newer...), err
}

func tail(path string, size int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	skipped := max(info.Size()-size, 0)
	text, err := io.ReadAll(io.NewSectionReader(f, skipped, size))
	if skipped > 0 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text, err
}

func logSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// lastWords quotes the last line of a log, if that lies beyond an offset.
func lastWords(path string, since int64) string {
	if logSize(path) <= since {
		return ""
	}
	text, _ := tail(path, 1024)
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return ""
	}
	return ": " + string(text[bytes.LastIndexByte(text, '\n')+1:])
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
