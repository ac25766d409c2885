//go:build acceptance || bench

package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/fleet"
)

// site is a fleet, its file, and the daemon that follows it.
type site struct {
	*testing.T
	fleet  fleet.Fleet
	path   string
	log    string
	daemon *exec.Cmd
}

const siteMetrics = "127.0.0.1:9712"

func isolateSite(t *testing.T) bool {
	t.Helper()
	return lab.Isolate(t, "ip", "iptables", "ping", "nsenter", "swanctl", "/usr/lib/ipsec/charon")
}

func newSite(t *testing.T, gateways int) *site {
	t.Helper()
	dir := t.TempDir()
	s := &site{T: t, fleet: make(fleet.Fleet, gateways/2), path: filepath.Join(dir, "fleet.yaml"), log: filepath.Join(t.TempDir(), "log")}
	s.fleet.Save(t, s.path)
	lab.Binary(t)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// plumbline runs a command that must succeed, and returns how long it took.
func (s *site) plumbline(args ...string) time.Duration {
	s.Helper()
	began := time.Now()
	if out, err := exec.Command(lab.Binary(s), args...).CombinedOutput(); err != nil {
		s.Fatalf("plumbline %s: %v\n%s", strings.Join(args, " "), err, out[max(len(out)-3000, 0):])
	}
	return time.Since(began)
}

func (s *site) start() {
	log, err := os.Create(s.log)
	s.must(err)
	defer log.Close()
	s.daemon = exec.Command(lab.Binary(s), "run", "-f", s.path, "--metrics", siteMetrics)
	s.daemon.Stderr = log
	s.must(s.daemon.Start())
}

func (s *site) stop() {
	s.must(s.daemon.Process.Signal(syscall.SIGTERM))
	s.must(s.daemon.Wait())
}

func (s *site) logged(text string) int {
	log, err := os.ReadFile(s.log)
	s.must(err)
	return strings.Count(string(log), text)
}

func (s *site) get(path string) (string, error) {
	response, err := http.Get("http://" + siteMetrics + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", path, body)
	}
	return string(body), err
}

func (s *site) process() procfs.Proc {
	proc, err := procfs.NewProc(s.daemon.Process.Pid)
	s.must(err)
	return proc
}

// megabytes is a process's proportional set size.
func (s *site) megabytes(proc procfs.Proc) float64 {
	memory, err := proc.ProcSMapsRollup()
	s.must(err)
	return float64(memory.Pss) / 1e6
}
