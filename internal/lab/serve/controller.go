package serve

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/plumbline/plumbline/internal/lab"
)

// Controller is one plumbline serve, through all its restarts.
type Controller struct {
	*Site
	*Daemon
	URL  string
	HTTP *http.Client
}

// Serve is [Site.Prepare] and [Controller.Start].
func (s *Site) Serve(port string, flags ...string) *Controller {
	s.Helper()
	c := s.Prepare(port, flags...)
	c.Start()
	return c
}

// Prepare describes a controller that will listen on a port of the lab's loopback interface.
func (s *Site) Prepare(port string, flags ...string) *Controller {
	return s.PrepareOn(nil, "127.0.0.1:"+port, flags...)
}

// PrepareOn describes one that will listen at an address of a machine, nil being the lab itself.
func (s *Site) PrepareOn(machine *lab.Machine, address string, flags ...string) *Controller {
	args := slices.Concat([]string{"serve", "--listen", address, "--auth", "none", "-f", "subnets.yaml"}, s.Flags, flags)
	return &Controller{s, s.NewDaemon(machine, address, args...), "http://" + address, &http.Client{Timeout: Patience, Transport: &http.Transport{}}}
}

// Start returns once the API answers.
func (c *Controller) Start() {
	c.Helper()
	c.HTTP.CloseIdleConnections()
	c.Launch()
	c.Eventually("the API", func() error {
		select {
		case err := <-c.ended:
			c.Fatalf("the controller has ended: %v", err)
		default:
		}
		_, err := c.Call("GET", "/", "", nil)
		return err
	})
}

// Daemon is a plumbline that stays in the foreground, through all its restarts.
type Daemon struct {
	Args    []string
	Process *os.Process

	site    *Site
	machine *lab.Machine
	log     string // the path
	ended   chan error
}

// NewDaemon describes one for a machine, nil being the lab itself. A failed test prints the end of its log.
func (s *Site) NewDaemon(machine *lab.Machine, name string, args ...string) *Daemon {
	d := &Daemon{Args: args, site: s, machine: machine, log: filepath.Join(s.Dir, name+".log")}
	s.Cleanup(func() {
		log := d.Logged()
		if strings.Contains(log, Password) {
			s.Errorf("the database's password is in the log of %s", name)
		}
		if s.Failed() {
			s.Logf("the log of %s ends:\n%s", name, log[max(len(log)-6000, 0):])
		}
	})
	return d
}

// Launch starts it, and waits for nothing.
func (d *Daemon) Launch() {
	log, err := os.OpenFile(d.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	d.site.Must(err)
	defer log.Close()
	cmd := exec.CommandContext(d.site.Context(), lab.Binary(d.site.T), d.Args...)
	cmd.Dir, cmd.Stderr = d.site.Dir, log
	if d.machine == nil {
		d.site.Must(cmd.Start())
	} else {
		d.site.Must(d.machine.Enter(cmd.Start))
	}
	ended := make(chan error, 1)
	d.Process, d.ended = cmd.Process, ended
	go func() { ended <- cmd.Wait() }()
}

// Logged is the log of all its runs.
func (d *Daemon) Logged() string {
	log, _ := os.ReadFile(d.log)
	return string(log)
}

// Signal waits only for the effect of SIGSTOP.
func (d *Daemon) Signal(signal syscall.Signal) {
	d.site.Helper()
	d.site.Must(d.Process.Signal(signal))
	if signal == syscall.SIGSTOP {
		lab.AwaitStopped(d.site, d.Process.Pid)
	}
}

// Kill ends it as a crash would.
func (d *Daemon) Kill() {
	d.site.Helper()
	d.Signal(syscall.SIGKILL)
	d.AwaitKilled()
}

// AwaitKilled fails the test if it has ended in any other way.
func (d *Daemon) AwaitKilled() {
	d.site.Helper()
	if err := <-d.ended; !strings.Contains(fmt.Sprint(err), "killed") {
		d.site.Fatalf("plumbline %s had ended by itself: %v", d.Args[0], err)
	}
}

// Stop ends it politely, and demands the status 0.
func (d *Daemon) Stop() {
	d.site.Helper()
	d.Signal(syscall.SIGTERM)
	d.site.Must(<-d.ended)
}
