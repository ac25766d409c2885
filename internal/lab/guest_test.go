package lab_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestGuestTunnelsOnKernelESPUnderAppArmor(t *testing.T) {
	withoutProgram(t)
	if !lab.Guest(t, lab.GuestOptions{AppArmor: true}) {
		return
	}
	t.Run("the profile is enforced", func(t *testing.T) {
		if !lab.Isolate(t) {
			return
		}
		dir := t.TempDir()
		conf, forbidden := filepath.Join(dir, "swanctl.conf"), filepath.Join(dir, "charon.log")
		lab.Sh(t, "touch "+conf)
		lab.StartPeer(t, "", conf, "filelog {", "forbidden {", "path = "+forbidden, "}", "}")

		if label := lab.Sh(t, "cat /proc/$(pgrep charon)/attr/current"); !strings.Contains(label, "charon (enforce)") {
			t.Errorf("charon's label is %q", label)
		}
		if _, err := os.Stat(forbidden); err == nil {
			t.Error("charon wrote outside its profile")
		}
		lab.Sh(t, "dmesg | grep 'DENIED.*"+forbidden+"'")
	})
	lab.ScriptsInGuest(t, "testdata", "peers")
}

func TestGuestBootsSystemd(t *testing.T) {
	got := lab.InGuest(t, lab.GuestOptions{Systemd: true}, "sh", "-ec", "systemctl is-active guest.service; dpkg-query -W -f '${Package}' systemd")
	if want := "active\nsystemd"; got != want {
		t.Errorf("the guest printed %q, want %q", got, want)
	}
}
