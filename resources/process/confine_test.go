package process_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/process"
)

func confined(script string) process.Process {
	p := running("sh", "-c", script)
	p.Confined = &process.Confinement{Memory: 32 << 20}
	return p
}

const idle = "trap exit TERM; sleep 600 & wait"

func TestConfinedConforms(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	changed := confined(idle)
	changed.Confined.Memory *= 2
	conformance.Run(t, conformance.Case{Kinds: kinds(), Base: base(), Resource: confined(idle), Changed: changed})
}

func TestConfinedSeesAndMayDoLittle(t *testing.T) {
	if !lab.Isolate(t, "unshare") {
		return
	}
	shared := t.TempDir()
	lab.Sh(t, fmt.Sprintf("chmod 777 %s; echo common > %[1]s/note", shared))
	for script, allowed := range map[string]bool{
		`test "$(cat key)" = mine`:                   true,
		"echo > /run/own":                            true,
		"grep -q common " + shared + "/note":         true,
		"test $(id -u) -ge 1879048192 -a $$ = 1":     true,
		"dd if=/dev/urandom bs=1M count=1 >/run/big": true,
		"dd if=/dev/null bs=64M count=1":             false,
		"echo > key":                                 false,
		"echo > /files/new":                          false,
		"echo > " + shared + "/new":                  false,
		"ls /etc || ls /proc || ls /run/plumbline":   false,
		fmt.Sprint("kill -0 ", os.Getpid()):          false,
		"unshare --user true":                        false,
	} {
		p := confined(script)
		p.Confined.Shared, p.RestartOn = []string{shared}, []file.File{{Name: "key", Content: "mine", Mode: 0o600}}
		err := process.Try(t.Context(), p)
		if _, refused := errors.AsType[*process.Refusal](err); allowed && err != nil || !allowed && !refused {
			t.Errorf("%s: got %v, want allowed = %t", script, err, allowed)
		}
	}
}

func TestConfinedHasAKeyringOfItsOwn(t *testing.T) {
	lab.Need(t, "perl")
	// It prints its keyring's number and name.
	script := fmt.Sprintf(`perl -e '$name = " " x 99; syscall(%d, %d, %d, $name, 99); print syscall(%[1]d, %[4]d, %[3]d, 0), " $name"; exit 1'`,
		unix.SYS_KEYCTL, unix.KEYCTL_DESCRIBE, unix.KEY_SPEC_SESSION_KEYRING, unix.KEYCTL_GET_KEYRING_ID)
	got := fmt.Sprint(process.Try(t.Context(), confined(script)))
	ours, err := unix.KeyctlGetKeyringID(unix.KEY_SPEC_SESSION_KEYRING, false)
	if err != nil && got == "-1" {
		return // Nobody here may use keyrings.
	} else if !strings.Contains(got, ";_ses") || strings.HasPrefix(got, fmt.Sprint(ours, " ")) {
		t.Errorf("its keyring is %q, and ours %d", got, ours)
	}
}

func TestConfinedEndsWithItsChildrenAndIsFoundWithoutAStamp(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	want := base(confined(idle))
	conformance.Apply(t, kinds(), want...)
	lab.Sh(t, "rm "+stampPath())
	conformance.Apply(t, kinds(), want...)
	awaitResidents(t, 2)
	lab.Signal(t, syscall.SIGKILL, "pc", "sh")
	awaitResidents(t, 0)
}

func TestConfinedWithAFrozenChildIsReplaced(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	want := base(confined(idle))
	conformance.Apply(t, kinds(), want...)
	lab.Eventually(t, "the child to be frozen", func() error {
		for _, pid := range lab.Processes("pc", "sleep") {
			_ = syscall.Kill(pid, syscall.SIGSTOP)
		}
		if state := lab.Sh(t, "ps -o state= -C sleep || true"); state != "T\n" {
			return fmt.Errorf("its state is %q", state)
		}
		return nil
	})
	if text := conformance.Apply(t, kinds(), want...).Text(engine.Style{}); !strings.Contains(text, "frozen") {
		t.Fatalf("the plan is:\n%s", text)
	}
}

func TestDialFollowsNoLinkOutOfTheView(t *testing.T) {
	if !lab.Isolate(t) {
		return
	}
	outside, err := net.Listen("unix", "/run/outside.sock")
	if err != nil {
		t.Fatal(err)
	}
	defer outside.Close()
	conformance.Apply(t, kinds(), base(confined("ln -s /run/outside.sock /run/own.sock; "+idle))...)
	s := engine.Scope{Instance: conformance.Instance, Name: conformance.Scope}
	lab.Eventually(t, "the link to be refused", func() error {
		_, err := process.Dial(t.Context(), s, "subject", "/run/own.sock")
		if err == nil {
			t.Fatal("the link was followed")
		} else if strings.Contains(err.Error(), "no such file") {
			return err
		}
		return nil
	})
}
