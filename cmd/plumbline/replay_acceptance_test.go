//go:build acceptance

package main

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// Only under the kernel's ESP does a tunnel's traffic meet the router's SNAT.
func TestAcceptanceL3RulesOnKernelESP(t *testing.T) {
	if !lab.Guest(t, lab.GuestOptions{}) {
		return
	}
	addHelpers(t, "testdata/neutron")
	t.Run("strongswan", func(t *testing.T) { lab.Scripts(t, "testdata/neutron", "l3-rules") })
	t.Run("libreswan", func(t *testing.T) {
		lab.UseLibreswan(t)
		lab.Scripts(t, "testdata/neutron", "l3-rules")
	})
}
