package iptables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// programTimeout also bounds the wait for the legacy back end's lock.
const programTimeout = 30 * time.Second

// runSave and runRestore act in the calling thread's namespace.
func runSave(ctx context.Context, ipv6 bool) (string, error) {
	return run(ctx, programName(ipv6, "save"), "", nil)
}

func runRestore(ctx context.Context, ipv6 bool, s *script, env ...string) error {
	_, err := run(ctx, programName(ipv6, "restore"), s.String(), env, "--noflush", "--wait")
	return err
}

func programName(ipv6 bool, verb string) string {
	if ipv6 {
		return "ip6tables-" + verb
	}
	return "iptables-" + verb
}

// complaint is a program's own account of why it failed.
type complaint struct{ program, reason string }

func (c complaint) Error() string { return c.program + ": " + c.reason }

func run(ctx context.Context, name, input string, env []string, args ...string) (string, error) {
	path, err := Program(name)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(append(os.Environ(), "LC_ALL=C"), env...)
	cmd.Stdin = strings.NewReader(input)
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err == nil {
		return string(output), nil
	}
	if exit, ran := errors.AsType[*exec.ExitError](err); ran && exit.Exited() {
		return "", complaint{name, cmp.Or(reasonIn(string(exit.Stderr)), "the kernel gave no reason but in its log")}
	}
	return "", fmt.Errorf("%s: %w", name, cmp.Or(ctx.Err(), err))
}

// Program returns the path of one of the iptables programs. It also looks where
// the PATH of cron, or of su without a login, does not.
func Program(name string) (string, error) {
	for _, dir := range []string{"", "/usr/local/sbin/", "/usr/sbin/", "/sbin/"} {
		if path, err := exec.LookPath(dir + name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed; it is in the package iptables", name)
}

// boilerplate matches what tells nothing to someone who never saw our script.
var boilerplate = regexp.MustCompile(`(?m)^ip6?tables\S*( v\S+ \(\w+\))?:|^Error occurred at line.*|^Try .*|^# Warning.*|line \d+( failed)?:?|: rule in chain.*`)

func reasonIn(stderr string) string {
	return strings.Join(strings.Fields(boilerplate.ReplaceAllString(stderr, "")), " ")
}
