package lab

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// An agent that has logged no pass for this long counts as idle. On a busy
// machine it may not be yet, which weakens a script but cannot fail it.
const idleAfter = 300 * time.Millisecond

// agent is one run of the program's daemon.
type agent struct {
	*daemon
	log   string // the path
	shown int    // how much of the log the script has seen
}

func (s *session) agent(args []string) {
	name := "agent"
	if len(args) > 1 && args[0] == "-as" {
		name, args = args[1], args[2:]
	}
	is := func(verb string, length int) bool { return len(args) == length && args[0] == verb }
	started := func() *agent { return lookUp(s, "agent", s.agents, name) }
	switch {
	case len(args) > 0 && args[0] == "start":
		s.agents[name] = s.startAgent(name, args[1:])
	case is("stop", 1):
		if started().end(unix.SIGTERM); !started().cmd.ProcessState.Success() {
			s.Fatalf("%s ended with %v", name, started().cmd.ProcessState)
		}
	case is("kill", 1):
		started().end(unix.SIGKILL)
	case is("signal", 2):
		must(s, started().cmd.Process.Signal(unix.SignalNum("SIG"+args[1])))
	case is("idle", 1):
		s.awaitIdle(started())
	case is("says", 2):
		s.awaitLine(started(), args[1])
		s.awaitIdle(started())
	default:
		s.Fatal("usage: agent [-as NAME] start ARG... | stop | kill | signal SIG | idle | says REGEXP")
	}
}

// startAgent returns once the agent has told its service manager that it is ready.
func (s *session) startAgent(name string, args []string) *agent {
	a := &agent{log: s.script.MkAbs(name + ".log")}
	notices := s.script.MkAbs(name + ".notices")
	cmd := exec.Command("sh", append([]string{"-c", `exec plumbline run --log-level debug "$@" 2>"$0"`, a.log}, args...)...)
	cmd.Dir = s.script.MkAbs(".")
	cmd.Env = []string{"PATH=" + s.script.Getenv("PATH"), "NOTIFY_SOCKET=" + s.recordNotices(notices), "WATCHDOG_USEC=3000000"}
	a.daemon = startDaemon(s, name, "", cmd)
	s.script.Defer(func() { // before the script's directory goes
		if log, _ := os.ReadFile(a.log); s.Failed() && s.agents[name] == a {
			logTail(s, name, withoutDebug(string(log)))
		}
	})
	s.agents[name] = a
	a.await(func() error {
		if !strings.Contains(s.script.ReadFile(notices), "READY=1") {
			return errors.New("it has not said that it is ready")
		}
		return nil
	})
	return a
}

// recordNotices plays systemd's part in sd_notify: it writes each notice to a
// file, and returns the name of its socket.
func (s *session) recordNotices(path string) string {
	file, err := os.Create(path)
	must(s, err)
	socket, err := net.ListenPacket("unixgram", fmt.Sprintf("@notices-%d", time.Now().UnixNano()))
	must(s, err)
	s.Cleanup(func() { _ = socket.Close() })
	go func() {
		defer file.Close()
		for notice := make([]byte, 4096); ; {
			n, _, err := socket.ReadFrom(notice)
			if err != nil {
				return
			}
			fmt.Fprintf(file, "%s\n", notice[:n])
		}
	}()
	return socket.LocalAddr().String()
}

func (s *session) awaitLine(a *agent, pattern string) {
	line, err := regexp.Compile("(?m)" + pattern)
	must(s, err)
	Eventually(s, a.name+" to log "+pattern, func() error {
		if !line.MatchString(s.script.ReadFile(a.log)[a.shown:]) {
			return errors.New("it has not")
		}
		return nil
	})
}

// awaitIdle gives the script what has been logged since it last looked.
func (s *session) awaitIdle(a *agent) {
	log, grew := "", time.Now()
	Eventually(s, a.name+" to be idle", func() error {
		if now := s.script.ReadFile(a.log); now != log {
			log, grew = now, time.Now()
		}
		if time.Since(grew) < idleAfter {
			return errors.New("it goes on making passes")
		}
		return nil
	})
	_, _ = io.WriteString(s.script.Stdout(), withoutDebug(log[a.shown:]))
	a.shown = len(log)
}

func withoutDebug(log string) string {
	return regexp.MustCompile(`(?m)^.*level(=|":")DEBUG.*\n`).ReplaceAllString(log, "")
}
