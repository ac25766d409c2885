package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// UseOVN2503 puts Debian 13's OVN and Open vSwitch ahead of the machine's.
func UseOVN2503(t *testing.T) {
	t.Helper()
	const tree = guestCache + "/trixie-neutron" // from packaging/fetch-debian13
	Need(t, tree+"/usr/bin/ovn-northd")
	libraries, _ := filepath.Glob(tree + "/usr/lib/*-linux-gnu*")
	bin := t.TempDir() // The schemas are looked for in ../share.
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
	Shows(t, "ovn-northd --version", "ovn-northd 25.03")
}
