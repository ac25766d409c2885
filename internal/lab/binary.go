package lab

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// envBinary names a built program to test in place of a fresh build.
const envBinary = "PLUMBLINE_BINARY"

// Binary returns the path of the plumbline program: $PLUMBLINE_BINARY, or else
// one built without cgo, once for all tests of the package. It needs [Main],
// but not root.
func Binary(t testing.TB) string {
	t.Helper()
	if binary := os.Getenv(envBinary); binary != "" {
		return binary
	}
	shared, err := os.Open(os.Getenv(envShared))
	if err != nil {
		t.Fatalf("TestMain must call lab.Main: %v", err)
	}
	defer shared.Close()
	must(t, unix.Flock(int(shared.Fd()), unix.LOCK_EX))

	binary := filepath.Join(shared.Name(), "plumbline")
	if _, err := os.Stat(binary); errors.Is(err, fs.ErrNotExist) {
		build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/plumbline")
		build.Dir = repository(t)
		build.Env = append(build.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("build plumbline: %v\n%s", err, out)
		}
	}
	return binary
}

// repository is the directory of the module that the test runs in.
func repository(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	must(t, err)
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the working directory is outside the repository")
	return ""
}
