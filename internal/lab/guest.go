package lab

import (
	"bytes"
	_ "embed"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

const (
	// guestCache is where packaging/install-deps unpacks the guest's kernel.
	guestCache = "/var/cache/plumbline-lab"

	// envGuest is set for a test binary that runs in the guest.
	envGuest = "PLUMBLINE_LAB_GUEST"
)

//go:embed guest.sh
var guestScript string

// GuestOptions says how to boot a guest: Debian's stock kernel, emulated, with
// no network card. It sees this machine's files but for /run, and whatever it
// writes ends with it. A boot takes some ten seconds.
type GuestOptions struct {
	// Systemd makes systemd process 1, with no service enabled.
	Systemd bool
	// AppArmor enforces Debian's profiles for charon and swanctl.
	AppArmor bool
}

// InGuest boots a guest, runs one command there as root in the current
// directory, and returns all that it printed. It fails the test if the command
// fails. Of the environment only PATH goes in.
func InGuest(t testing.TB, options GuestOptions, command ...string) string {
	t.Helper()
	options.need(t)
	var output bytes.Buffer
	status, err := options.boot(t, command, &output)
	must(t, err)
	if status != 0 {
		t.Fatalf("%q in the guest: exit status %d\n%s", command, status, &output)
	}
	return output.String()
}

// Guest is [Isolate] under another kernel: it runs the test again in a guest,
// all its subtests in one boot, and returns true only there. The guest as a
// whole is then the lab, so that a test can reach systemd; subtests may still
// call Isolate. [Binary] is built outside.
func Guest(t *testing.T, options GuestOptions) bool {
	t.Helper()
	if os.Getenv(envGuest) != "" {
		return true
	}
	options.need(t)
	self, err := os.Executable()
	must(t, err)
	command := []string{
		"env", envGuest + "=1", envStage + "=" + stageSealed, envIsolated + "=" + t.Name(), envBinary + "=" + Binary(t),
		envMode + "=" + os.Getenv(envMode), envTranscript + "=" + os.Getenv(envTranscript), self,
	}
	relay(t, func(args []string, output io.Writer) (int, error) {
		return options.boot(t, slices.Concat(command, args), output)
	})
	return false
}

// ScriptsInGuest is [Scripts] on a kernel that has ESP: the running one if it
// does, or else a guest's, in one boot. Make it the whole body of its test.
func ScriptsInGuest(t *testing.T, dir string, names ...string) {
	t.Helper()
	Need(t)
	if KernelESP() {
		Scripts(t, dir, names...)
	} else if Guest(t, GuestOptions{}) {
		t.Fatal("the guest's kernel has no ESP either")
	}
}

func (o GuestOptions) need(t testing.TB) {
	t.Helper()
	Need(t, "bash", "qemu-system-x86_64", "cpio", "modprobe", "unshare", "ip")
	if o.Systemd {
		Need(t, "/lib/systemd/systemd")
	}
	if o.AppArmor {
		Need(t, "apparmor_parser", charon, "swanctl")
	}
	if found, _ := filepath.Glob(guestCache + "/kernel/lib/modules/*/modules.dep"); len(found) == 0 {
		lack(t, "the guest's kernel in "+guestCache+" (make deps fetches it)")
	}
}

func (o GuestOptions) boot(t testing.TB, command []string, output io.Writer) (status int, err error) {
	work, err := os.MkdirTemp(os.Getenv(envShared), "guest") //nolint:usetesting // t.TempDir's name may need quoting
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	enabled := map[bool]string{true: "1"}
	cmd := exec.CommandContext(t.Context(), "bash", append([]string{"-c", guestScript, "guest"}, command...)...)
	cmd.Env = append(cmd.Environ(), "CACHE="+guestCache, "WORK="+work, "SYSTEMD="+enabled[o.Systemd], "APPARMOR="+enabled[o.AppArmor])
	cmd.Stdout, cmd.Stderr = output, output
	if err = cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
