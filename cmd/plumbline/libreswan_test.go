package main

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

const (
	libreswanScripts = "testdata/libreswan"
	// backendScripts need the kernel's ESP, and run on either back end.
	backendScripts = "testdata/backends"
)

func TestLibreswan(t *testing.T) {
	if lab.Guest(t, lab.GuestOptions{}) {
		addDaemonHelpers(t)
		lab.UseLibreswan(t)
		lab.Scripts(t, libreswanScripts, "reports")
		lab.Scripts(t, backendScripts, "foreign")
	}
}
