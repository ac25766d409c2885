//go:build acceptance

package main

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// TestAcceptanceContainer holds the product to docs/neutron.md#in-a-container.
func TestAcceptanceContainer(t *testing.T) {
	lab.Need(t, "busybox", "haproxy", "ovn-nbctl", "pgrep", "swanctl", "unshare")
	lab.Scripts(t, "testdata/container")
}
