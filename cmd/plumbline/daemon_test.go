package main

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

const daemonScripts = "testdata/daemon"

// TestDaemon shows what plumbline run notices, repairs and leaves alone.
func TestDaemon(t *testing.T) {
	addDaemonHelpers(t)
	lab.Scripts(t, daemonScripts)
}

// addDaemonHelpers puts the shell scripts that the daemon's scripts share on PATH.
func addDaemonHelpers(t *testing.T) {
	t.Helper()
	lab.Need(t, "busybox", "ovs-vsctl", "pgrep", "setpriv", "swanctl")
	addVPNHelpers(t)
	addHelpers(t, daemonScripts)
}
