//go:build acceptance

package main

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestAcceptanceDaemonOnKernelESP(t *testing.T) {
	addDaemonHelpers(t)
	lab.ScriptsInGuest(t, daemonScripts, "repair-charon", "repair-network", "repair-host", "restart", "crossed-peer", "crossed-late", "crossed-daemons")
}
