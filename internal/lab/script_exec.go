package lab

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

// exitNotFound is the shell's status for a program that does not exist.
const exitNotFound = 127

// exec runs a program as the built-in exec does.
func (s *session) exec(negated bool, argv []string) {
	switch status := s.run(s.expand(argv)); {
	case status == 0 && negated:
		s.Fatal("unexpected command success")
	case status != 0 && !negated:
		s.Fatalf("unexpected exit status %d", status)
	}
}

func (s *session) status(args []string) {
	if len(args) < 2 {
		s.Fatal("usage: status N CMD...")
	}
	want, err := strconv.Atoi(args[0])
	must(s, err)
	if status := s.run(s.expand(args[1:])); status != want {
		s.Fatalf("exit status %d, want %d", status, want)
	}
}

func (s *session) eventually(negated bool, args []string) {
	if len(args) > 0 && args[0] == "!" {
		negated, args = !negated, args[1:]
	}
	var pattern *regexp.Regexp
	if len(args) > 1 && args[0] == "-stdout" {
		var err error
		pattern, err = regexp.Compile("(?m)" + args[1])
		must(s, err)
		args = args[2:]
	}
	if len(args) == 0 {
		s.Fatal("usage: eventually [!] [-stdout REGEXP] CMD...")
	}

	// Output goes through files, so that only the last attempt's is logged.
	dir := s.TempDir()
	stdout, stderr := filepath.Join(dir, "stdout"), filepath.Join(dir, "stderr")
	argv := append([]string{"sh", "-c", `exec "$@" >"$0/stdout" 2>"$0/stderr"`, dir}, s.expand(args)...)
	err := poll("the command", func() error {
		status := s.run(argv)
		if status == exitNotFound {
			s.Fatal(s.script.ReadFile(stderr))
		}
		holds, outcome := status == 0, fmt.Sprintf("it exits with status %d", status)
		if pattern != nil {
			holds = pattern.MatchString(s.script.ReadFile(stdout))
			outcome += fmt.Sprintf(", and whether its output matches is %t", holds)
		}
		if holds == negated {
			return errors.New(outcome)
		}
		return nil
	})
	_, _ = io.WriteString(s.script.Stdout(), s.script.ReadFile(stdout))
	_, _ = io.WriteString(s.script.Stderr(), s.script.ReadFile(stderr))
	must(s, err)
}

// expand lets "peer swanctl NETNS" stand wherever a program does.
func (s *session) expand(argv []string) []string {
	if len(argv) > 2 && argv[0] == "peer" && argv[1] == "swanctl" {
		peer := lookUp(s, "peer", s.peers, argv[2])
		if !peer.running() {
			s.Fatalf("the peer in %s has ended", argv[2])
		}
		return peer.SwanctlCommand(argv[3:]...)
	}
	return argv
}

// run returns a program's exit status, which is -1 if a signal ended it.
func (s *session) run(argv []string) int {
	err := s.script.Exec(argv[0], argv[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	must(s, err)
	return 0
}
