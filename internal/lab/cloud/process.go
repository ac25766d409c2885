package cloud

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// patience is for what is slow by nature, such as the start of a Python
	// service on a busy machine. It costs nothing when all is well.
	patience = 5 * time.Minute

	tailLines = 30
)

// Process is a program that runs in the foreground until its test ends. If that
// fails, it prints the end of the program's output.
type Process struct {
	name  string
	log   string // the path
	cmd   *exec.Cmd
	ended chan struct{}
}

// startProcess has start start cmd, which must get a process group of its own.
func startProcess(t testing.TB, name string, cmd *exec.Cmd, start func() error) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), name+".log"))
	must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	must(t, start())

	p := &Process{name: name, log: log.Name(), cmd: cmd, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		_ = cmd.Wait()
	}()
	t.Cleanup(func() {
		p.end(t, unix.SIGKILL)
		if t.Failed() {
			p.logTail(t)
		}
	})
	return p
}

// Log is all that it has printed.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

func (p *Process) logTail(t testing.TB) {
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	fmt.Fprintf(t.Output(), "[log of %s]\n%s\n", p.name, strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
}

func (p *Process) said(text string) error {
	if !strings.Contains(p.Log(), text) {
		return fmt.Errorf("%s has not said %q", p.name, text)
	}
	return nil
}

// Signal signals its main process.
func (p *Process) Signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	must(t, p.cmd.Process.Signal(signal))
}

// Stop ends it politely, and waits. What it has made daemons of keeps running.
func (p *Process) Stop(t testing.TB) {
	t.Helper()
	p.end(t, unix.SIGTERM)
}

func (p *Process) end(t testing.TB, signal syscall.Signal) {
	t.Helper()
	if p.running() {
		_ = unix.Kill(-p.cmd.Process.Pid, signal)
	}
	select {
	case <-p.ended:
	case <-time.After(patience):
		t.Fatalf("%s still runs %v after being %v", p.name, patience, signal)
	}
}

func (p *Process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// await polls until ready holds, and fails at once if the process ends first.
func (p *Process) await(t testing.TB, ready func() error) {
	t.Helper()
	Await(t, p.name+" to start", func() error {
		if !p.running() {
			p.logTail(t)
			t.Fatalf("%s ended while starting: %v", p.name, p.cmd.ProcessState)
		}
		return ready()
	})
}

// Await is lab.Eventually for a condition that may take minutes, or is costly to
// ask: it pauses for a tenth of the time so far, or a second at most.
func Await(t testing.TB, what string, cond func() error) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(min(time.Since(began)/10, time.Second)) {
		err := cond()
		if err == nil {
			return
		}
		if time.Since(began) > patience {
			t.Fatalf("waited %v for %s: %v", patience, what, err)
		}
	}
}
