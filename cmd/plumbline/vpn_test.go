package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

const vpnScripts = "testdata/vpn"

func TestVPN(t *testing.T) {
	addVPNHelpers(t)
	lab.Scripts(t, vpnScripts)
}

// TestVPNOnKernelESP runs what differs most from userspace ESP, in one boot.
func TestVPNOnKernelESP(t *testing.T) {
	if lab.Guest(t, lab.GuestOptions{AppArmor: true}) {
		addVPNHelpers(t)
		lab.Scripts(t, vpnScripts, "demo", "everything", "mtu", "transport", "host")
	}
}

// addVPNHelpers puts the shell scripts that the VPN's scripts share on PATH.
func addVPNHelpers(t *testing.T) {
	t.Helper()
	addHelpers(t, vpnScripts)
}

func addHelpers(t *testing.T, scripts string) {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join(scripts, "bin"))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}
