//go:build acceptance

package main

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// Only under the kernel's ESP does a tunnel's traffic meet the router's SNAT.
func TestAcceptanceL3RulesOnKernelESP(t *testing.T) {
	addHelpers(t, "testdata/neutron")
	lab.ScriptsInGuest(t, "testdata/neutron", "l3-rules")
}
