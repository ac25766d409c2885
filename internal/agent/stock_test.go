package agent

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/state/model"
)

// The names in testdata/stock.sh.
const (
	stockRouter = "7c1d3a52-0b7e-4c55-9f0e-5d2f6a8b9c01"
	stockNetns  = "qvpn-" + stockRouter
	stockVG     = "vgaaaaaaaa-111"
	stockVR     = "vrbbbbbbbb-222"

	stockSite = `
version: 1
vpns:
  ` + stockRouter + `:
    external: {ovn_port: aaaaaaaa-1111-4111-8111-111111111111, mac: "fa:16:3e:00:00:01", mtu: 1500, addresses: 192.0.2.1/24, gateway: 192.0.2.2}
    internal: {ovn_port: bbbbbbbb-2222-4222-8222-222222222222, mac: "fa:16:3e:00:00:02", addresses: 169.254.0.2/28}
    routes: [{to: 10.1.0.0/24, via: 169.254.0.1}]
    connections:
      site:
        peer_address: 192.0.2.2
        psk: a key
        local_cidrs: 10.1.0.0/24
        peer_cidrs: 10.2.0.0/24
        ikepolicy: &policy {encryption_algorithm: aes-128, auth_algorithm: sha256, pfs: group14}
        ipsecpolicy: *policy
`
	throughTunnel = "ip netns exec lan ping -I 10.1.0.10 10.2.0.1"
)

// stockHost is a lab with OVN, a peer, and a gateway that is the stock agent's.
type stockHost struct {
	*testing.T
	ovs    *lab.OVS
	peer   *lab.Peer
	intent model.Intent
}

// besideStock builds the gateway with ports of a sort: "veth", "internal", or
// "kernel" for internal ones of the kernel's datapath.
func besideStock(t *testing.T, ports string, test func(h stockHost)) {
	if !lab.Isolate(t, "ip", "ping", "ethtool", "iptables", "ovn-controller", "/usr/lib/ipsec/starter") {
		return
	}
	h := stockHost{T: t, ovs: lab.StartOVS(t), intent: intentFrom(t, stockSite)}
	vpn := &h.intent.VPNs[0]
	if vpn.TunnelsOnly = true; lab.OnLibreswan() {
		vpn.Backend = model.Libreswan
	}
	for name, port := range map[string]*model.Port{stockVG: &vpn.External, stockVR: &vpn.Internal[0]} {
		if port.Name, port.SwitchName = name, name; ports == "veth" {
			port.SwitchName = "tap" + name[len("vg"):]
		}
	}
	lab.StartOVN(t)
	if ports == "kernel" {
		h.sh("ovs-vsctl set Open_vSwitch . external_ids:ovn-bridge-datapath-type=system -- set Bridge br-int datapath_type=system")
	}
	h.sh("world")
	h.peer = lab.StartPeer(t, "peer", "testdata/peer.conf")
	h.startStock(ports)
	test(h)
}

func (h stockHost) startStock(ports string) {
	h.Helper()
	if h.sh("stock_network " + ports); lab.OnLibreswan() {
		h.sh("stock_pluto")
		h.eventually("stock_pluto_is_up")
	} else {
		h.startStockCharon()
	}
	h.carriesTraffic()
}

func (h stockHost) startStockCharon() {
	h.Helper()
	esp := "kernel-libipsec"
	if lab.KernelESP() {
		esp = ""
	}
	h.sh("stock_daemon " + esp)
	h.eventually("ipsec statusall | grep -q 'site:.*child:'")
	h.sh("ipsec stroke up-nb site")
	h.eventually("ipsec status | grep -q INSTALLED")
}

// stockSays demands what the audit learns from the stock daemon, of the gateway and its connection.
func (h stockHost) stockSays(gateway, conn model.State) {
	h.Helper()
	status, err := New(DefaultInstance).ike.StockStatus(h.Context(), h.intent.VPNs[0], "/var/lib/neutron/ipsec/"+stockRouter)
	if err != nil || status.Status != gateway || status.Connections["site"].Status != conn {
		h.Fatalf("the stock daemon says %+v, %v", status, err)
	}
}

func (h stockHost) sh(script string) string {
	h.Helper()
	return lab.Sh(h, ". testdata/stock.sh; "+script)
}

func (h stockHost) eventually(script string) {
	h.Helper()
	lab.Eventually(h, script, func() error {
		if out, err := exec.Command("sh", "-c", ". testdata/stock.sh; "+script).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	})
}

func (h stockHost) carriesTraffic() {
	h.Helper()
	h.eventually(throughTunnel + " -c 1 -W 0.2")
}

// run is one run of a new agent, with every call intercepted if around is set.
func (h stockHost) run(adopts bool, o engine.Options, around interceptor) engine.Plan {
	h.Helper()
	if around == nil {
		around = new(injector).around
	}
	a := New(DefaultInstance)
	a.Adopts = adopts
	return convergeAs(h.T, a, around, h.intent, o)
}

func (h stockHost) adopt() engine.Plan {
	h.Helper()
	plan := h.run(true, engine.Options{}, nil)
	h.expect(plan, len(plan.Problems) == 0, "no problem")
	return plan
}

func (h stockHost) expect(plan engine.Plan, holds bool, what string) {
	h.Helper()
	if !holds {
		h.Fatalf("want %s, but:\n%s", what, plan.Text(engine.Style{}))
	}
}

// isOurs demands a gateway that works, in sync, with nothing left of the stock agent's.
func (h stockHost) isOurs() {
	h.Helper()
	for _, adopts := range []bool{false, true} {
		plan := h.run(adopts, engine.Options{DryRun: true}, nil)
		h.expect(plan, len(plan.Changes)+len(plan.Problems) == 0, "an empty plan")
	}
	h.carriesTraffic()
	lab.Same(h, "", h.sh("leftovers"))
	if starters, daemons := lab.Processes(stockNetns, "starter"), lab.Processes(stockNetns, lab.IKEDaemon()); len(starters) != 0 || len(daemons) != 1 {
		h.Fatalf("the starters are %v and the daemons %v", starters, daemons)
	}
}

func (h stockHost) destroy() {
	h.Helper()
	h.intent = model.Intent{}
	h.adopt()
	lab.Same(h, "lan\npeer\n", h.sh("ovs-vsctl list-ports br-int"))
	h.sh("test ! -e /run/netns/$ns; test -z \"$(ls /sys/class/net | grep 'aaaa\\|bbbb')\"; test -e $state/etc/ipsec.conf")
}

// keepPinging sends a hundred pings a second. Its result ends that once the last
// has been answered, and says how many were lost.
func (h stockHost) keepPinging(ping string) (lost func() int) {
	log := h.TempDir() + "/pings"
	pid := strings.TrimSpace(h.sh(ping + " -i 0.01 >" + log + " 2>&1 & echo $!"))
	answersBeyond := func(n string) { h.eventually("test $(grep -c 'bytes from' " + log + ") -gt " + n) }
	answersBeyond("0")
	return func() int {
		answersBeyond(strings.TrimSpace(h.sh("grep -c 'bytes from' " + log)))
		answers := regexp.MustCompile(`bytes from .* icmp_seq=(\d+) `).FindAllStringSubmatch(h.sh("kill "+pid+"; cat "+log), -1)
		last, _ := strconv.Atoi(answers[len(answers)-1][1])
		return last - len(answers)
	}
}

func summaries(plan engine.Plan, actions ...engine.Action) string {
	var lines []string
	for _, step := range plan.Changes {
		if len(actions) == 0 || slices.Contains(actions, step.Action) {
			lines = append(lines, fmt.Sprint(step.Action, " ", step.Kind, " ", step.Name))
		}
	}
	return strings.Join(lines, "\n")
}
