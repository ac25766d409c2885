package lab

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// tailLines is how much of each log a failed test prints.
const tailLines = 100

// daemon is a program that runs in the foreground until the test ends.
type daemon struct {
	t     testing.TB
	name  string
	cmd   *exec.Cmd
	log   *os.File
	ended chan struct{}
}

// startDaemon starts cmd in a namespace. If the test fails, it prints the end
// of the daemon's output.
func startDaemon(t testing.TB, name, namespace string, cmd *exec.Cmd) *daemon {
	t.Helper()
	log, err := memoryFile()
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			logTail(t, name, contents(log))
		}
		_ = log.Close()
	})
	cmd.Stdout, cmd.Stderr = log, log
	must(t, netns.Do(namespace, cmd.Start))

	d := &daemon{t: t, name: name, cmd: cmd, log: log, ended: make(chan struct{})}
	go func() {
		defer close(d.ended)
		_ = cmd.Wait()
	}()
	t.Cleanup(func() { d.end(unix.SIGKILL) })
	return d
}

// await polls until ready holds, and fails at once if the daemon ends first.
func (d *daemon) await(ready func() error) {
	d.t.Helper()
	Eventually(d.t, d.name+" to start", func() error {
		if !d.running() {
			d.t.Fatalf("%s ended while starting: %v", d.name, d.cmd.ProcessState)
		}
		return ready()
	})
}

func (d *daemon) running() bool {
	select {
	case <-d.ended:
		return false
	default:
		return true
	}
}

// end signals the daemon, unless it has ended already, and waits for it.
func (d *daemon) end(signal os.Signal) {
	d.t.Helper()
	_ = d.cmd.Process.Signal(signal)
	select {
	case <-d.ended:
	case <-time.After(patience):
		d.t.Fatalf("%s still runs %v after being %v", d.name, patience, signal)
	}
}

func logTail(t testing.TB, name, log string) {
	lines := strings.Split(strings.TrimSuffix(log, "\n"), "\n")
	_, _ = fmt.Fprintf(t.Output(), "[log of %s]\n%s\n", name, strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
}
