package lab

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// Sh runs a script with sh -e in the lab and returns its standard output. It
// fails the test if the script fails, and does not wait for background jobs.
func Sh(t testing.TB, script string) string {
	t.Helper()
	Need(t)
	stdout, err := output(netns.Host, "sh", "-ec", script)
	must(t, err)
	return stdout
}

// output runs a program in a namespace. The error holds all that it printed.
func output(namespace string, argv ...string) (string, error) {
	// Files rather than pipes, which a daemonised child would hold open.
	stdout, err := memoryFile()
	if err != nil {
		return "", err
	}
	defer stdout.Close()
	stderr, err := memoryFile()
	if err != nil {
		return "", err
	}
	defer stderr.Close()

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err = netns.Do(namespace, cmd.Run); err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", strings.Join(argv, " "), err, contents(stdout), contents(stderr))
	}
	return contents(stdout), err
}

func memoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("output", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("make a file in memory: %w", err)
	}
	return os.NewFile(uintptr(fd), "output"), nil
}

// contents reads a file of [memoryFile] without moving its writers' offset.
func contents(file *os.File) string {
	data, _ := io.ReadAll(io.NewSectionReader(file, 0, 1<<40))
	return string(data)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Shows is [Sh], and fails the test unless the script prints the text.
func Shows(t testing.TB, script, text string) {
	t.Helper()
	if got := Sh(t, script); !strings.Contains(got, text) {
		t.Fatalf("%s printed:\n%s\nwant %q in it", script, got, text)
	}
}
