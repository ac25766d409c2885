package lab

import (
	"bytes"
	"flag"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

// envIsolated names the test that this process was started for.
const envIsolated = "PLUMBLINE_LAB_TEST"

// Isolate is [Need], and gives the test or subtest a fresh lab of its own:
//
//	if !lab.Isolate(t, "ip") {
//		return
//	}
//
// It runs the test again in a child process, where it returns true, and then
// reports the child's result and returns false. Whatever precedes the call,
// in enclosing tests too, therefore runs twice.
func Isolate(t *testing.T, programs ...string) bool {
	t.Helper()
	Need(t, programs...)
	if startedFor(t) {
		return true
	}
	relay(t, func(args []string, output io.Writer) (int, error) {
		cmd := sealedCommand(t.Context(), args, envIsolated+"="+t.Name())
		cmd.Stdout, cmd.Stderr = output, output
		return runSealed(cmd)
	})
	return false
}

// startedFor reports whether this process exists to run t or a subtest of it.
func startedFor(t *testing.T) bool {
	return strings.HasPrefix(os.Getenv(envIsolated)+"/", t.Name()+"/")
}

// relay has run execute the test binary with arguments that select t, and makes
// its output and result t's own.
func relay(t *testing.T, run func(args []string, output io.Writer) (status int, err error)) {
	t.Helper()
	var output bytes.Buffer
	status, err := run(rerunArgs(t), io.MultiWriter(&output, t.Output()))
	switch text := output.String(); {
	case err != nil:
		t.Fatal(err)
	case status != 0:
		t.Fatalf("the test's own process exited with status %d", status)
	case strings.Contains(text, "--- SKIP: "):
		t.Skip("skipped, in whole or in part, in its own process")
	case !strings.Contains(text, "--- PASS: "+t.Name()+" "):
		t.Fatal("the test did not run in its own process: its name must be the same in every run")
	}
}

func rerunArgs(t *testing.T) []string {
	args := []string{"-test.v", "-test.run=" + runPattern(t.Name(), flag.Lookup("test.run").Value.String())}
	if deadline, ok := t.Deadline(); ok {
		// The child times out first, so that its stacks get relayed.
		args = append(args, "-test.timeout="+(time.Until(deadline)*19/20).String())
	}
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") || f.Name == "test.short" || f.Name == "test.skip" || f.Name == "test.gocoverdir" {
			args = append(args, "-"+f.Name+"="+f.Value.String())
		}
	})
	return args
}

// runPattern selects exactly the named test, and of its subtests those that the
// user asked for.
func runPattern(name, asked string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	if deeper := strings.Split(asked, "/"); len(deeper) > len(levels) && !strings.Contains(asked, "|") {
		levels = append(levels, deeper[len(levels):]...)
	}
	return strings.Join(levels, "/")
}
