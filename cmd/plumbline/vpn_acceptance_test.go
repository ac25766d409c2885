//go:build acceptance

package main

import (
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// debian13 is where packaging/fetch-debian13 unpacks it.
const debian13 = "/var/cache/plumbline-lab/trixie"

func TestAcceptanceVPNOnKernelESP(t *testing.T) {
	if lab.Guest(t, lab.GuestOptions{AppArmor: true}) {
		testWholeVPN(t)
	}
}

// TestAcceptanceVPNOnStrongSwan6 puts Debian 13's programs in place of the
// machine's, for the gateways and their peers alike.
func TestAcceptanceVPNOnStrongSwan6(t *testing.T) {
	if !lab.Isolate(t, debian13+"/usr/lib/ipsec/charon") {
		return
	}
	lab.Binary(t) // while the compiler is still in sight
	lab.Sh(t, `for dir in lib lib64 sbin bin; do set -- "$@" `+debian13+`/usr/$dir /usr/$dir; done
		printf '%s %s none bind\n' "$@" >/run/fstab; mount --all --fstab /run/fstab`)
	if version := lab.Sh(t, "/usr/lib/ipsec/charon --version"); !strings.Contains(version, "strongSwan 6.") {
		t.Fatalf("charon is %s", version)
	}
	testWholeVPN(t)
}

func testWholeVPN(t *testing.T) {
	t.Helper()
	t.Run("scripts", TestVPN)
	t.Run("causes", TestVPNCauses)
	t.Run("algorithms", TestVPNAlgorithms)
}
