//go:build acceptance

package agent

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/netns"
)

// TestAcceptanceAdoptionInTheKernel has ESP and Open vSwitch's datapath where a real cloud has them.
func TestAcceptanceAdoptionInTheKernel(t *testing.T) {
	if lab.Guest(t, lab.GuestOptions{}) {
		adoptInTheKernel(t)
	}
}

func TestAcceptanceAdoptionOfPluto(t *testing.T) {
	if lab.Guest(t, lab.GuestOptions{}) {
		lab.UseLibreswan(t)
		adoptInTheKernel(t)
	}
}

func adoptInTheKernel(t *testing.T) {
	lab.Sh(t, "modprobe openvswitch")
	t.Run("in place", func(t *testing.T) { besideStock(t, "kernel", func(h stockHost) { adoptInPlace(h, "kernel") }) })
	t.Run("after a kill", func(t *testing.T) {
		besideStock(t, "kernel", func(h stockHost) {
			spi := h.sh("ip -n $ns xfrm state | grep -om1 'spi 0x[0-9a-f]*' | tr -d '\\n'; kill -KILL $(ip netns pids $ns)")
			h.eventually(`test -z "$(ip netns pids $ns)"`)
			wire := lab.StartCapture(h, netns.Host, "peer")
			h.keepPinging(throughTunnel) // The kernel still has the SAs.
			h.adopt()
			h.isOurs()
			wire.Tunnelled()
			lab.Same(h, "", h.sh("ip -n $ns xfrm state | grep '"+spi+"' || true"))

			// The kernel keeps an internal port while the switch restarts, but not without its rows.
			h.ovs.Restart()
			h.isOurs()
			h.sh("ovs-vsctl del-port $vg")
			h.adopt()
			lab.Shows(h, "ip -d link show "+stockVG, "veth")
			h.isOurs()
			h.destroy()
		})
	})
}
