package main

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

const clusterScripts = "testdata/cluster"

// TestCluster runs three hosts on plain OVN. The other scripts take minutes.
func TestCluster(t *testing.T) {
	addClusterHelpers(t)
	lab.Scripts(t, clusterScripts, "failover")
}

func addClusterHelpers(t *testing.T) {
	t.Helper()
	lab.Need(t, "ovs-vswitchd", "ovn-northd", "ovn-controller", "ovs-pki", "ethtool", "nsenter")
	addDaemonHelpers(t)
	addHelpers(t, clusterScripts)
}
