package agent

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

const staleRoute = "ip -n $ns route add 10.7.0.0/24 via 169.254.0.1 metric 100 proto static"

func TestAdoptionInPlace(t *testing.T) {
	t.Parallel()
	for _, ports := range []string{"internal", "veth"} {
		t.Run(ports, func(t *testing.T) { besideStock(t, ports, func(h stockHost) { adoptInPlace(h, ports) }) })
	}
}

func adoptInPlace(h stockHost, ports string) {
	h.stockSays(model.Active, model.Active)
	identities, untouched := h.sh("identities"), lab.Snapshot(h)
	refused := h.run(false, engine.Options{DryRun: true}, nil)
	h.expect(refused, len(refused.Changes) == 0 && len(refused.Problems) == 1 && strings.Contains(refused.Problems[0].Message, "--adopt"), "one conflict")
	audit := h.run(false, engine.Options{DryRun: true, Audit: true}, nil)
	h.expect(audit, len(audit.Changes)+len(audit.Problems) == 0, "a silent audit")
	planned := h.run(true, engine.Options{DryRun: true, Audit: true}, nil)
	lab.Same(h, untouched, lab.Snapshot(h))

	wire := lab.StartCapture(h, netns.Host, "peer")
	lostOnPort, lostInside := h.keepPinging("ip netns exec lan ping 169.254.0.2"), h.keepPinging(throughTunnel)
	applied := h.adopt()
	h.Logf("%d pings were lost in the tunnel, at 100 a second", lostInside())
	if lost := lostOnPort(); lost > 0 {
		h.Errorf("the transit port lost %d pings", lost)
	}
	wire.Tunnelled()
	lab.Same(h, planned.Text(engine.Style{}), applied.Text(engine.Style{}))
	vpn := h.intent.VPNs[0]
	lab.Same(h, strings.Join([]string{
		"adopt namespace " + stockNetns, "adopt link " + stockVG, "adopt link " + stockVR,
		"adopt ovs-port " + vpn.External.SwitchName, "adopt ovs-port " + vpn.Internal[0].SwitchName,
		"adopt process " + lab.IKEDaemon(), "adopt route 10.1.0.0/24", "adopt route default",
	}, "\n"), summaries(applied, engine.Adopt, engine.Replace, engine.Delete))
	lab.Same(h, identities, h.sh("identities"))
	h.isOurs()
	h.stockSays(model.Down, "")
	if sas := h.peer.Swanctl("--list-sas"); strings.Count(sas, "ESTABLISHED") != 1 || strings.Count(sas, "INSTALLED") != 1 {
		h.Errorf("the peer has:\n%s", sas)
	}

	h.destroy()
	h.startStock(ports) // the way back
}

func TestAdoptionOutlastsFaults(t *testing.T) {
	t.Parallel()
	besideStock(t, "internal", func(h stockHost) {
		wire, stockCharon := lab.StartCapture(h, netns.Host, "peer"), lab.Processes(stockNetns, "charon")
		h.keepPinging(throughTunnel)
		h.sh(staleRoute)
		h.run(true, engine.Options{}, func(op string, _ engine.Scope, key engine.Key, call func() error) error {
			if op == "apply" && key.Kind == "iptables" {
				return errInjected
			}
			return call()
		})
		if now := lab.Processes(stockNetns, "charon"); !slices.Equal(now, stockCharon) {
			h.Fatalf("without a firewall, charon %v became %v", stockCharon, now)
		}

		// Each run dies after its first write, and the stock daemons half-way through their ending.
		for wrote := true; wrote; {
			wrote = false
			h.run(true, engine.Options{}, func(op string, _ engine.Scope, key engine.Key, call func() error) error {
				if wrote {
					return errInjected
				}
				if wrote = op != "observe"; wrote && key.Kind == "process" && len(lab.Processes(stockNetns, "starter")) > 0 {
					lab.Signal(h, unix.SIGKILL, stockNetns, "starter")
					lab.Signal(h, unix.SIGKILL, stockNetns, "charon")
					h.sh("ip -n $ns xfrm policy add src 10.9.0.0/24 dst 10.8.0.0/24 dir out; ip -n $ns route add 10.8.0.0/24 dev lo table 220")
					lab.Shows(h, ". testdata/stock.sh; leftovers", "--reqid")
					return errInjected
				}
				return call()
			})
		}
		h.isOurs()
		wire.Tunnelled()

		// A userspace switch that restarts cuts its taps off.
		h.ovs.Restart()
		h.adopt()
		lab.Shows(h, "ip -d link show "+stockVG, "veth")
		h.isOurs()
		h.destroy()
	})
}

func TestAuditAndWhatIsNotAdopted(t *testing.T) {
	t.Parallel()
	besideStock(t, "internal", func(h stockHost) {
		auditShows := func(damage, drift string) {
			h.Helper()
			h.sh(damage)
			plan := h.run(false, engine.Options{DryRun: true, Audit: true}, nil)
			h.expect(plan, summaries(plan) == drift && len(plan.Problems) == 0, drift)
		}
		for _, c := range []struct{ damage, drift, repair string }{
			{"ip -n $ns link set $vg mtu 1400", "update link " + stockVG, "ip -n $ns link set $vg mtu 1500"},
			{"ip -n $ns link set $vr address 02:00:00:00:00:09", "update link " + stockVR, "ip -n $ns link set $vr address $vr_mac"},
			{"ip -n $ns route del default", "create route default", "ip -n $ns route add default via 192.0.2.2 proto static"},
			{staleRoute, "delete route 10.7.0.0/24", "ip -n $ns route del 10.7.0.0/24"},
			{"ip -n $ns addr add 192.0.2.9/24 dev $vg", "delete address 192.0.2.9/24 on " + stockVG, "ip -n $ns addr del 192.0.2.9/24 dev $vg"},
			{"ovs-vsctl remove Interface $vg external_ids iface-id", "update ovs-port " + stockVG, "ovs-vsctl set Interface $vg external_ids:iface-id=$vg_id"},
			{"ip netns exec $ns sysctl -qw net.ipv4.ip_forward=0", "update sysctl net.ipv4.ip_forward", "ip netns exec $ns sysctl -qw net.ipv4.ip_forward=1"},
		} {
			auditShows(c.damage, c.drift)
			h.sh(c.repair)
		}

		isLeftAlone := func(why string) {
			h.Helper()
			before := h.sh("identities; ip -n $ns link; ip netns pids $ns")
			plan := h.run(true, engine.Options{}, nil)
			h.expect(plan, len(plan.Changes) == 0 && strings.Contains(plan.Text(engine.Style{}), why), why)
			lab.Same(h, before, h.sh("identities; ip -n $ns link; ip netns pids $ns"))
		}
		h.sh("ip -n $ns link add theirs type bridge")
		isLeftAlone("namespace " + stockNetns + " exists and is not ours\n")
		h.sh("ip -n $ns link del theirs; ovs-vsctl set Interface $vr external_ids:iface-id=another")
		isLeftAlone("ovs-port " + stockVR + " exists and is not ours\n")
		h.sh("ovs-vsctl set Interface $vr external_ids:iface-id=$vr_id")
		wanted := h.intent
		h.intent.VPNs = nil
		isLeftAlone("No changes")
		h.intent = wanted

		auditShows("ipsec stop", "create process charon")
		stranger := lab.StartPeer(h, stockNetns, "testdata/peer.conf")
		isLeftAlone("another IKE daemon has UDP port")
		stranger.Stop()
		auditShows("ovs-vsctl del-port $vr", strings.Join([]string{
			"create link " + stockVR, "create ovs-port " + stockVR, "create address 169.254.0.2/28 on " + stockVR,
			"create process charon", "create route 10.1.0.0/24",
		}, "\n"))

		// As after a reboot: the rows are there, and their devices on the host.
		h.sh("ip netns del $ns")
		h.ovs.Restart()
		h.adopt()
		h.isOurs()
	})
}
