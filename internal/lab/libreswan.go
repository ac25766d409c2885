package lab

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const (
	// Where packaging/install-deps and packaging/fetch-debian13 unpack them.
	libreswan = guestCache + "/libreswan/usr/libexec/ipsec"
	debian13  = guestCache + "/trixie"

	pluto = "/usr/libexec/ipsec/pluto"

	// envBackend names the back end that scripts run on.
	envBackend = "PLUMBLINE_LAB_BACKEND"
)

// UseDebian13 puts Debian 13's programs (strongSwan 6, Libreswan 5, HAProxy 3) in
// place of the machine's. The test must have a lab of its own.
func UseDebian13(t *testing.T) {
	t.Helper()
	Need(t, debian13+charon, debian13+pluto)
	Binary(t) // while the compiler is still in sight
	Sh(t, `for dir in etc/alternatives etc/keepalived usr/libexec usr/lib usr/lib64 usr/sbin usr/bin; do set -- "$@" `+debian13+`/$dir /$dir; done
		printf '%s %s none bind\n' "$@" >/run/fstab; mount --all --fstab /run/fstab`)
	if version := Sh(t, charon+" --version; "+pluto+" --version"); !strings.Contains(version, "strongSwan 6.") || !strings.Contains(version, "Libreswan 5.") {
		t.Fatalf("the daemons are %s", version)
	}
}

// UseLibreswan makes it the back end of each VPN in the test's scripts that names
// none. Unless one is in sight, it puts the one of this machine's Debian where the
// package would. The test must have a lab of its own.
func UseLibreswan(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(pluto); err != nil {
		Need(t, libreswan+"/pluto", "certutil")
		Binary(t)
		Sh(t, "mount -t tmpfs libexec /usr/libexec; ln -s "+libreswan+" /usr/libexec/")
	}
	t.Setenv(envBackend, "libreswan")
}

// OnLibreswan reports whether [UseLibreswan] is in force.
func OnLibreswan() bool { return os.Getenv(envBackend) == "libreswan" }

// IKEDaemon names the process of the back end under test.
func IKEDaemon() string {
	if OnLibreswan() {
		return "pluto"
	}
	return "charon"
}

// libreswanIs reports whether the Libreswan in sight has that major version.
func libreswanIs(major string) bool {
	version, _ := output("", pluto, "--version")
	return strings.HasPrefix(version, "Libreswan "+major+".")
}

var connectionsKey = regexp.MustCompile(`(?m)^(    backend: .*\n)?    connections:`)

// chooseBackend edits a script's files. A VPN keeps a back end that it names on
// the line before its connections.
func chooseBackend(env *testscript.Env) error {
	if env.Setenv("IKED", IKEDaemon()); !OnLibreswan() {
		return nil
	}
	files, err := filepath.Glob(filepath.Join(env.WorkDir, "*.yaml"))
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		edited := connectionsKey.ReplaceAllStringFunc(string(text), func(lines string) string {
			if strings.Contains(lines, "backend") {
				return lines
			}
			return "    backend: libreswan\n" + lines
		})
		if err := os.WriteFile(file, []byte(edited), 0o600); err != nil {
			return err
		}
	}
	return err
}
