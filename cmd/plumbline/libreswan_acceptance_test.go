//go:build acceptance

package main

import (
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lists"
	"github.com/plumbline/plumbline/state/model"
)

func TestAcceptanceLibreswan(t *testing.T) {
	if lab.Guest(t, lab.GuestOptions{}) {
		testWholeLibreswan(t)
	}
}

func TestAcceptanceLibreswan5(t *testing.T) {
	if !lab.Guest(t, lab.GuestOptions{}) {
		return
	}
	t.Run("debian13", func(t *testing.T) {
		if lab.Isolate(t) {
			lab.UseDebian13(t)
			testWholeLibreswan(t)
		}
	})
}

func testWholeLibreswan(t *testing.T) {
	addVPNHelpers(t)
	addHelpers(t, daemonScripts)
	lab.UseLibreswan(t)
	lab.Scripts(t, libreswanScripts, "reports", "mixed", "rekey")
	lab.Scripts(t, backendScripts)
	lab.Scripts(t, vpnScripts,
		"any-peer", "children", "edits", "everything", "existing-namespace", "fail-closed", "hub", "ids", "ikev1", "ipv6", "mtu", "timers", "transport")
	t.Run("causes", TestVPNCauses)
	t.Run("algorithms", TestVPNAlgorithms)
	t.Run("modes", testKernelModes)
	t.Run("refusals", testLibreswanRefusals)
}

func TestAcceptanceLibreswanInACloud(t *testing.T) {
	if lab.Guest(t, lab.GuestOptions{}) {
		addHelpers(t, "testdata/neutron")
		lab.UseLibreswan(t)
		lab.Scripts(t, libreswanScripts, "cloud")
	}
}

// testLibreswanRefusals tries each value that TestVPNAlgorithms leaves out.
func testLibreswanRefusals(t *testing.T) {
	t.Parallel()
	if !lab.Isolate(t, "ip") {
		return
	}
	values := map[string][]string{
		"encryption_algorithm": lists.Map(model.Ciphers(), func(c model.Cipher) string { return string(c) }),
		"auth_algorithm":       lists.Map(model.Hashes(), func(h model.Hash) string { return string(h) }),
		"pfs":                  lists.Map(model.Groups(), func(g model.Group) string { return string(g) }),
	}
	var pair gatewayPair
	for _, c := range []struct{ policy, version string }{{"ikepolicy", "v2"}, {"ipsecpolicy", "v1"}} {
		for field, all := range values {
			for _, value := range all {
				if libreswanLacks(c.policy, c.version, value) {
					conn := settings{"ikepolicy": settings{"ike_version": c.version}, "ipsecpolicy": settings{}}
					conn[c.policy].(settings)[field] = value
					pair.add(c.policy+"_"+value, conn, conn)
				}
			}
		}
	}
	watchWAN(t)
	lab.Sh(t, "! "+lab.Binary(t)+" reconcile -f "+pair.write(t))
	statuses := vpnStatuses(t)["caller"].Connections
	for _, name := range pair.names {
		_, value, _ := strings.Cut(name, "_")
		if conn := statuses[name]; conn.Cause != model.CauseRefused || !strings.Contains(conn.Reason, value) {
			t.Errorf("%s is %s: %s", name, conn.Status, conn.Reason)
		}
	}
}
