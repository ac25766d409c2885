//go:build acceptance

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// clusterScriptsInTurn runs one script at a time, because they keep the default timers.
func clusterScriptsInTurn(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		t.Run(name, func(t *testing.T) { lab.Scripts(t, clusterScripts, name) })
	}
}

func TestAcceptanceCluster(t *testing.T) {
	addClusterHelpers(t)
	clusterScriptsInTurn(t, "thirty", "files", "partition", "databases")
}

// TestAcceptanceClusterOnOVN2503 puts Debian 13's OVN and Open vSwitch ahead of the machine's.
func TestAcceptanceClusterOnOVN2503(t *testing.T) {
	const tree = "/var/cache/plumbline-lab/trixie-neutron" // from packaging/fetch-debian13
	addClusterHelpers(t)
	lab.Need(t, tree+"/usr/bin/ovn-northd")
	libraries, _ := filepath.Glob(tree + "/usr/lib/*-linux-gnu*")
	bin := t.TempDir() // The helpers look for the schemas in ../share.
	for _, program := range strings.Fields(`bin/ovn-northd bin/ovn-controller bin/ovn-nbctl bin/ovn-sbctl bin/ovs-vsctl
		bin/ovs-appctl bin/ovsdb-tool bin/ovsdb-client sbin/ovsdb-server lib/openvswitch-switch/ovs-vswitchd`) {
		script := fmt.Sprintf("#!/bin/sh\nexec %[1]s/usr/bin/ld.so --library-path %[2]s %[1]s/usr/%[3]s \"$@\"\n", tree, strings.Join(libraries, ":"), program)
		if err := os.WriteFile(filepath.Join(bin, filepath.Base(program)), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(tree+"/usr/share", filepath.Join(bin, "..", "share")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	lab.Shows(t, "ovn-northd --version", "ovn-northd 25.03")
	clusterScriptsInTurn(t, "failover", "databases")
}
