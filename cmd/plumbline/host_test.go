package main

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// TestHost shows what the commands do to a host, and what they leave alone.
func TestHost(t *testing.T) {
	lab.Need(t, "busybox", "ovs-vsctl", "pgrep", "script", "setpriv", "swanctl")
	lab.Scripts(t, "testdata/host")
}
