package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// envMode, when "required", turns every skip for want of something into a failure.
const envMode = "PLUMBLINE_LAB"

// Need skips the test unless it runs in a sealed lab that has the programs,
// given by name or by absolute path. With PLUMBLINE_LAB=required it fails instead.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	if !sealed() {
		lack(t, "a sealed lab: root, the right to make namespaces, and lab.Main in TestMain")
	}
	missing := slices.DeleteFunc(slices.Clone(programs), func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
	if len(missing) > 0 {
		lack(t, strings.Join(missing, ", ")+" (make deps installs what the tests use)")
	}
}

func lack(t testing.TB, what string) {
	t.Helper()
	if os.Getenv(envMode) == "required" {
		t.Fatal("needs " + what)
	}
	t.Skip("needs " + what)
}

// searchPath is PATH with the sbin directories, which su leaves out.
func searchPath() string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, dir := range []string{"/usr/local/sbin", "/usr/sbin", "/sbin"} {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, ":")
}
