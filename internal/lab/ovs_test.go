package lab_test

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestOVSKeepsItsBridgesOverARestart(t *testing.T) {
	t.Parallel()
	if !lab.Isolate(t) {
		return
	}
	ovs := lab.StartOVS(t)
	lab.Sh(t, "ovs-vsctl add-br br0 -- set Bridge br0 datapath_type=netdev")
	ovs.Restart()
	lab.Sh(t, "ovs-ofctl show br0")
	ovs.Stop()
	lab.Sh(t, "if ovs-vsctl show; then exit 1; fi")
}
