//go:build acceptance

package metadata_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestAcceptanceOnOVN2503(t *testing.T) {
	lab.UseOVN2503(t)
	t.Run("networks", TestNetworks)
	t.Run("outages", TestOutages)
}

// TestAcceptanceManyNetworks also has more networks leave than stay watched.
func TestAcceptanceManyNetworks(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	var networks []network
	var guests []guest
	for i := range 100 {
		networks = append(networks, h.network())
		guests = append(guests, h.boot(networks[i], "10.0.0.5"))
	}
	began := time.Now()
	h.start()
	h.knows(guests...)
	t.Logf("all were served after %v; memory of the agent and the proxy:\n%s", time.Since(began), h.sh("grep ^Pss: /proc/%d/smaps_rollup /proc/%d/smaps_rollup", h.daemon.Process.Pid, h.proxyPID()))
	endLoad := h.load(guests[:3]...)
	h.stop(syscall.SIGKILL)
	h.start()

	h.step("most guests leave at once", func() {
		script := "ovn-nbctl"
		for _, g := range guests[5:] {
			script += " -- lsp-del " + g.name
		}
		h.sh("%s", script)
		h.shows(h.program+" status", "removes 95 scopes is held")
		h.plumbline("confirm")
		h.shows("ip netns | grep -c ^ovnmeta- | sed 's/.*/<&>/'", "<5>")
	})
	h.step("changes are still heard", func() {
		guests[4].instance = "rebuilt"
		h.note(guests[4].name, "device_id", "rebuilt")
		h.knows(guests[4], h.boot(networks[50], "10.0.0.6"))
		h.inSync()
	})
	endLoad()
}

func TestAcceptanceAFrozenProxyIsReplaced(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	g := h.boot(h.network(), "10.0.0.5", "fd00::5")
	h.startAs(h.program, h.inCloud("run", "--resync", "5s")...)
	h.knows(g)
	frozen := h.proxyPID()
	h.must(syscall.Kill(frozen, syscall.SIGSTOP))
	h.shows("cat /proc/[0-9]*/status", "!(stopped)")
	h.knows(g, g.overIPv6())
}
