package file_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/state/file"
	"github.com/plumbline/plumbline/state/model"
)

// watched is a running Watch in a directory of its own.
type watched struct {
	t        *testing.T
	dir      string
	reload   chan os.Signal
	readings chan model.Reading
}

func newWatched(t *testing.T) *watched {
	t.Parallel()
	return &watched{t, t.TempDir(), make(chan os.Signal), make(chan model.Reading, 1000)}
}

// start polls so rarely that only events can pass a test.
func (w *watched) start(path string) { w.startPolling(path, time.Hour) }

func (w *watched) startPolling(path string, every time.Duration) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := file.WatchPolling(ctx, w.dir+"/"+path, every, w.reload, func(r model.Reading) { w.readings <- r }); err != nil {
			w.t.Error(err)
		}
	})
	w.t.Cleanup(func() {
		cancel()
		running.Wait()
	})
}

func (w *watched) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *watched) path(name string) string { return filepath.Join(w.dir, name) }

func (w *watched) write(name, text string) {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	w.must(os.WriteFile(w.path(name), []byte(text), 0o600))
}

func (w *watched) rename(from, to string) { w.must(os.Rename(w.path(from), w.path(to))) }

func (w *watched) link(name, target string) {
	w.must(os.Symlink(target, w.path(name+".new")))
	w.rename(name+".new", name)
}

func declaring(namespaces ...string) string {
	return "version: 1\nnamespaces:\n  " + strings.Join(namespaces, ": {}\n  ") + ": {}\n"
}

// gist is a reading's error, or its namespaces and keys.
func gist(r model.Reading) string {
	if r.Err != nil {
		return "error: " + r.Err.Error()
	}
	var words []string
	for _, ns := range r.Intent.Namespaces {
		words = append(words, ns.Name)
	}
	for _, vpn := range r.Intent.VPNs {
		words = append(words, vpn.Connections[0].PSK.Reveal())
	}
	return fmt.Sprint(words)
}

func (w *watched) next() model.Reading {
	w.t.Helper()
	select {
	case r := <-w.readings:
		return r
	case <-time.After(time.Minute):
		w.t.Fatal("no reading came")
		return model.Reading{}
	}
}

// settles waits for a confirmed reading with that in its gist. The watch has no
// timer left then, but for its poll.
func (w *watched) settles(want string) {
	w.t.Helper()
	for r := w.next(); !r.Confirmed || !strings.Contains(gist(r), want); r = w.next() {
		w.t.Log(gist(r), r.Confirmed)
	}
}

func TestWatchFollowsSaves(t *testing.T) {
	w := newWatched(t)
	w.write("site.yaml", declaring("a"))
	w.start("site.yaml")
	w.settles("[a]")
	for _, name := range []string{"b", "c"} {
		w.write(".site.yaml.swp", declaring(name))
		w.rename(".site.yaml.swp", "site.yaml")
		w.settles("[" + name + "]")
	}
	w.write("site.yaml", declaring("d"))
	w.settles("[d]")
}

func TestWatchFollowsConfigMapSwaps(t *testing.T) {
	for _, path := range []string{"conf", "conf/site.yaml"} {
		t.Run(path, func(t *testing.T) {
			w := newWatched(t)
			w.write("conf/..a/site.yaml", declaring("a"))
			w.link("conf/..data", "..a")
			w.link("conf/site.yaml", "..data/site.yaml")
			w.start(path)
			w.settles("[a]")
			for _, name := range []string{"b", "c"} {
				w.write("conf/.."+name+"/site.yaml", declaring(name))
				w.link("conf/..data", ".."+name)
				w.settles("[" + name + "]")
			}
		})
	}
}

func TestWatchFollowsAKeyFile(t *testing.T) {
	w := newWatched(t)
	w.write("conf/site.yaml", `{version: 1, vpns: {site: {namespace: host, connections: {
		b: {peer_address: 192.0.2.2, psk_file: ../keys/b, local_cidrs: 10.1.0.0/24, peer_cidrs: 10.2.0.0/24}}}}}`)
	w.start("conf/site.yaml")
	w.settles("no such file")
	w.write("keys/b", "first")
	w.settles("[first]")
	w.write("keys/b", "other")
	w.settles("[other]")
}

func TestWatchFollowsFilesInADirectory(t *testing.T) {
	w := newWatched(t)
	w.write("conf/a.yaml", declaring("a"))
	w.start("conf")
	w.settles("[a]")
	w.write("conf/b.yml", declaring("b"))
	w.settles("[a b]")
	w.must(os.Remove(w.path("conf/a.yaml")))
	w.settles("[b]")
}

func TestWatchFollowsAReplacedDirectory(t *testing.T) {
	for _, path := range []string{"etc/conf", "etc/conf/", "etc/conf/site.yaml"} {
		t.Run(path, func(t *testing.T) {
			w := newWatched(t)
			w.start(path)
			w.settles("no such file")
			w.write("etc/conf/site.yaml", declaring("a"))
			w.settles("[a]")
			w.write("next/conf/site.yaml", declaring("b"))
			w.rename("etc", "old")
			w.rename("next", "etc")
			w.settles("[b]")
			w.write("etc/conf/site.yaml", declaring("c"))
			w.settles("[c]")
		})
	}
}

func TestWatchFollowsALinkedDirectory(t *testing.T) {
	w := newWatched(t)
	w.write("releases/a/site.yaml", declaring("a"))
	w.write("releases/b/site.yaml", declaring("b"))
	w.link("current", "releases/a")
	w.start("current/site.yaml")
	w.settles("[a]")
	w.link("current", "releases/b")
	w.settles("[b]")
	w.write("releases/b/site.yaml", declaring("c"))
	w.settles("[c]")
}

func TestWatchReadsAgainAtASignal(t *testing.T) {
	w := newWatched(t)
	w.write("site.yaml", declaring("a"))
	w.start("site.yaml")
	w.settles("[a]")
	w.reload <- syscall.SIGHUP
	w.settles("[a]")
}

func TestWatchPollsForWhatRaisesNoEvent(t *testing.T) {
	w := newWatched(t)
	w.write("conf/site.yaml", declaring("a"))
	w.write("elsewhere/other", "")
	w.must(os.Link(w.path("conf/site.yaml"), w.path("elsewhere/twin")))
	w.startPolling("conf/site.yaml", 50*time.Millisecond)
	w.settles("[a]")
	w.write("elsewhere/twin", declaring("b"))
	w.settles("[b]")
}

func TestWatchWaitsForAWriter(t *testing.T) {
	w := newWatched(t)
	w.write("site.yaml", declaring("a", "b"))
	w.start("site.yaml")
	w.settles("[a b]")

	writer, err := os.Create(w.path("site.yaml"))
	w.must(err)
	_, err = writer.WriteString(declaring("a"))
	w.must(err)
	if got := gist(w.next()); !strings.Contains(got, "another process has it open for writing") {
		t.Fatalf("a half-written file gave %s", got)
	}
	_, err = writer.WriteString("  c: {}\n")
	w.must(err)
	w.must(writer.Close())
	if got := gist(w.next()); got != "[a c]" {
		t.Fatalf("the finished file gave %s", got)
	}
}

func TestWatchDoesNotConfirmAFileThatIsSoonCompleted(t *testing.T) {
	w := newWatched(t)
	w.write("site.yaml", declaring("a"))
	// It is completed while the first reading is being delivered, however slow the machine.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var got []string
	w.must(file.Source{Path: w.path("site.yaml")}.Watch(ctx, nil, func(r model.Reading) {
		if got = append(got, fmt.Sprint(gist(r), r.Confirmed)); len(got) == 1 {
			w.write("site.yaml", declaring("a", "b"))
		} else if r.Confirmed {
			cancel()
		}
	}))
	if want := "[[a]false [a b]false [a b]true]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
