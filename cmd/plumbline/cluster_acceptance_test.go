//go:build acceptance

package main

import (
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
	clusterScriptsInTurn(t, "thirty", "files", "partition", "databases", "loadbalancers")
}

func TestAcceptanceClusterOnOVN2503(t *testing.T) {
	addClusterHelpers(t)
	lab.UseOVN2503(t)
	clusterScriptsInTurn(t, "failover", "databases")
}
