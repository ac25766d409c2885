package packaging_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// checkout makes a repository with one commit, which holds the version script.
func checkout(t *testing.T) string {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		t.Setenv("GIT_"+role+"_NAME", "test")
		t.Setenv("GIT_"+role+"_EMAIL", "test@example.com")
		t.Setenv("GIT_"+role+"_DATE", "2026-01-02T05:04:05+02:00")
	}
	dir := t.TempDir()
	sh(t, `install -D version "$1/packaging/version"; cd "$1"; git init -q; git add .; git commit -qm first`, dir)
	return dir
}

func TestVersionsAreGosAndSortForDpkg(t *testing.T) {
	dir := checkout(t)
	const commit = "git commit -q --allow-empty -m next"
	previous := sh(t, "./version --debian '(devel)'")
	for _, step := range []struct{ do, want string }{
		{"git tag vague", "v0.0.0-20260102030405-HASH"},
		{"git tag v0.9.0-rc.2", "v0.9.0-rc.2"},
		{commit, "v0.9.0-rc.2.0.20260102030405-HASH"},
		{"git tag v0.9.0-rc.10", "v0.9.0-rc.10"},
		{"git tag v0.9.0", "v0.9.0"},
		{"touch new", "v0.9.0+dirty"},
		{"rm new; " + commit, "v0.9.1-0.20260102030405-HASH"},
		{"git tag v0.9.1", "v0.9.1"},
		{commit + "; git tag v0.10.0", "v0.10.0"},
	} {
		got := sh(t, `cd "$1"; `+step.do+"; packaging/version", dir)
		hash := sh(t, `git -C "$1" rev-parse HEAD`, dir)[:12]
		expect(t, "the version after "+step.do, got, strings.Replace(step.want, "HASH", hash, 1))

		debian := sh(t, `./version --debian "$1"`, got)
		if out, err := exec.Command("dpkg", "--compare-versions", previous, "lt", debian).CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("%s does not sort before %s: %v %s", previous, debian, err, out)
		}
		previous = debian
	}
}

func TestVersionOfAnotherUsersCheckout(t *testing.T) {
	lab.Need(t, "git")
	got := sh(t, `cd "$1"; git tag v1.0.0; chown -R 12345 .; packaging/version`, checkout(t))
	expect(t, "the version", got, "v1.0.0")
}

func TestVersionIsNotGuessed(t *testing.T) {
	dir := checkout(t)
	got := sh(t, `ln -s "$(command -v dirname)" "$2"; PATH=$2 "$1/packaging/version"`, dir, t.TempDir())
	expect(t, "the version without git", got, "(devel)")

	got = sh(t, `install -D version "$1"; "$1"`, filepath.Join(dir, "copy", "packaging", "version"))
	expect(t, "the version of a copy inside another repository", got, "(devel)")

	expectIn(t, sh(t, "! ./version --debian latest"), "latest is not of the form")
}
