package ovnbalancer_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// TestOnOVN runs the command against a real OVN.
func TestOnOVN(t *testing.T) {
	addHelpers(t)
	lab.Scripts(t, "testdata")
}

func addHelpers(t *testing.T) {
	t.Helper()
	lab.Need(t, "ovn-northd", "ovn-controller", "socat", "perl", "busybox")
	dir, err := filepath.Abs("testdata/bin")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}
