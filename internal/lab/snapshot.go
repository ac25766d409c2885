package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/internal/rundir"
)

const stateDir = "/var/lib/plumbline"

// Snapshot describes the lab as text: namespaces, their links, addresses,
// routes, rules, iptables and XFRM, Plumbline's files, and processes. It leaves
// out whatever differs between two equal builds, and sysctls.
func Snapshot(t testing.TB) string {
	t.Helper()
	return survey{t: t}.describe()
}

// Stamp is a [Snapshot] that also changes when a thing is written again or
// replaced by its equal: it has ifindexes, pids, SPIs, nftables generations,
// directories, and the inodes and times of files other than sockets and *.log.
func Stamp(t testing.TB) string {
	t.Helper()
	return survey{t: t, strict: true}.describe()
}

// Same fails the test with a diff unless two snapshots or stamps are equal.
func Same(t testing.TB, before, after string) {
	t.Helper()
	if before != after {
		t.Fatalf("the lab has changed:\n%s", diff.Diff("before", []byte(before), "after", []byte(after)))
	}
}

// survey makes one snapshot, or one stamp if strict.
type survey struct {
	t      testing.TB
	strict bool
}

func (s survey) describe() string {
	s.t.Helper()
	Need(s.t, "ip", "iptables-save", "ip6tables-save")
	names, err := rundir.List(netns.Dir)
	must(s.t, err)

	var text strings.Builder
	section := func(prefix string, lines []string) {
		for _, line := range lines {
			fmt.Fprintf(&text, "%s: %s\n", prefix, line)
		}
	}
	labels := map[netns.ID]string{}
	for _, namespace := range append([]string{netns.Host}, names...) {
		id, err := netns.IDOf(namespace)
		if errors.Is(err, netns.ErrMissing) {
			section(namespace, []string{"a name without a namespace"})
			continue
		}
		must(s.t, err)
		labels[id] = label(namespace)
		section(label(namespace), slices.Concat(
			[]string{"namespace" + s.detail(" inode %d", id.Inode)},
			s.links(namespace), s.routes(namespace), s.rules(namespace), s.firewall(namespace), s.xfrm(namespace)))
	}
	section("file", slices.Concat(s.files(rundir.Root), s.files(stateDir)))
	section("process", s.processes(labels))
	return text.String()
}

// detail formats what only a stamp holds.
func (s survey) detail(format string, args ...any) string {
	if !s.strict {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func (s survey) files(root string) (lines []string) {
	must(s.t, walk(root, func(path string, info fs.FileInfo) {
		line := fmt.Sprintf("%s %v", path, info.Mode())
		inode := info.Sys().(*syscall.Stat_t).Ino
		switch {
		case info.IsDir() && !s.strict:
			return
		case info.Mode().Type() == fs.ModeSocket: // Each run of the agent listens anew.
		case info.IsDir():
			line += s.detail(" inode %d", inode)
		case filepath.Ext(path) != ".log":
			line += s.detail(" inode %d written %s", inode, info.ModTime().Format(time.RFC3339Nano))
		}
		lines = append(lines, line)
	}))
	return lines
}

// walk visits a tree that may be missing or changing.
func walk(root string, visit func(path string, info fs.FileInfo)) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			visit(path, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (s survey) processes(labels map[netns.ID]string) (lines []string) {
	all, err := processes()
	must(s.t, err)
	for _, p := range all {
		where, named := labels[p.namespace]
		if !named {
			where = "a nameless namespace"
		}
		pid := s.detail(" pid %d", p.pid)
		if len(p.args) > 1 && p.comm == "plumbline" && p.args[1] == "run" {
			pid = "" // A restart of the agent is no write.
		}
		lines = append(lines, fmt.Sprintf("in %s %q%s", where, p.args, pid))
	}
	slices.Sort(lines)
	return lines
}
