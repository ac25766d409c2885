package lab_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestLabHasNoUplink(t *testing.T) {
	lab.Need(t, "ip")
	if links := lab.Sh(t, "ip -brief link show up"); strings.Count(links, "\n") != 1 || !strings.HasPrefix(links, "lo ") {
		t.Errorf("links that are up:\n%s\nwant only lo", links)
	}
	if parent := os.Getppid(); parent != 1 {
		t.Errorf("the parent is process %d, want the reaper", parent)
	}
}

func TestIsolatedTestsShareNothing(t *testing.T) {
	for _, name := range []string{"one (of two)", "another"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if !lab.Isolate(t, "ip") {
				return
			}
			lab.Sh(t, "ip netns add same; ip link add same type bridge; mkdir /run/same /var/lib/same")
		})
	}
}

func TestOrphansAreReaped(t *testing.T) {
	lab.Need(t)
	pid := strings.TrimSpace(lab.Sh(t, "sleep 600 & echo $!"))
	lab.Sh(t, "kill "+pid)
	lab.Eventually(t, "the orphan to go", func() error {
		if _, err := os.Stat("/proc/" + pid); err == nil {
			return errors.New("it is still listed")
		}
		return nil
	})
}
