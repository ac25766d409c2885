// Package fleet describes many gateways in pairs on one bridge, and disturbs
// them, for the tests that are about scale or chance.
package fleet

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/google/renameio/v2"

	"github.com/plumbline/plumbline/internal/lab"
)

// Gateway is one end of a tunnel. Number 0 pairs with 1, 2 with 3, and so on.
type Gateway int

// Peer is the other end.
func (g Gateway) Peer() Gateway { return g ^ 1 }

// Name is the VPN's name.
func (g Gateway) Name() string { return fmt.Sprint("g", int(g)) }

// Netns is its namespace.
func (g Gateway) Netns() string { return "qvpn-" + g.Name() }

// Outer is its address on the bridge, in a /16.
func (g Gateway) Outer() string { return fmt.Sprintf("172.16.%d.%d", g/250, g%250+1) }

// Inner is its own address in one of its two prefixes. It has both from the
// start, and an edit chooses which one the tunnel carries.
func (g Gateway) Inner(second bool) string { return g.network(second) + ".1" }

// Prefix is the prefix around [Gateway.Inner].
func (g Gateway) Prefix(second bool) string { return g.network(second) + ".0/24" }

func (g Gateway) network(second bool) string {
	if second {
		return fmt.Sprintf("10.%d.%d", 100+g/250, g%250)
	}
	return fmt.Sprintf("10.%d.%d", g/250, g%250)
}

// Pair is all that an edit can change of two gateways.
type Pair struct {
	Absent, Disabled, IKEv1, SecondPrefix bool
	Key, MTU                              int
}

// Fleet is the pairs, in order.
type Fleet []Pair

// YAML declares the fleet.
func (f Fleet) YAML() string {
	var out strings.Builder
	out.WriteString("version: 1\nbridges: {wan: {}}\n")
	heading := "vpns:\n"
	for g := range Gateway(2 * len(f)) {
		p := f[g/2]
		if p.Absent {
			continue
		}
		fmt.Fprintf(&out, `%s  %s:
    external: {bridge: wan, addresses: [%s/16, %s/24, %s/24]}
    connections:
      peer:
        peer_address: %s
        psk: key-%d-%d
        local_cidrs: [%s]
        peer_cidrs: [%s]
`, heading, g.Name(), g.Outer(), g.Inner(false), g.Inner(true), g.Peer().Outer(), g/2, p.Key, g.Prefix(p.SecondPrefix), g.Peer().Prefix(p.SecondPrefix))
		heading = ""
		if p.Disabled {
			out.WriteString("        admin_state_up: false\n")
		}
		if p.IKEv1 {
			out.WriteString("        ikepolicy: {ike_version: v1}\n")
		}
		if p.MTU != 0 {
			fmt.Fprintf(&out, "        mtu: %d\n", p.MTU)
		}
	}
	return out.String()
}

// Save replaces a file with the fleet's, as an editor would.
func (f Fleet) Save(t testing.TB, path string) {
	t.Helper()
	if err := renameio.WriteFile(path, []byte(f.YAML()), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Ping sends one packet through a gateway's tunnel.
func (f Fleet) Ping(g Gateway, timeout string) error {
	second := f[g/2].SecondPrefix
	out, err := exec.Command("nsenter", "--net=/run/netns/"+g.Netns(), "ping", "-nqc1", "-W", timeout, "-I", g.Inner(second), g.Peer().Inner(second)).CombinedOutput()
	if err != nil {
		return fmt.Errorf("ping from %s: %w: %s", g.Name(), err, out)
	}
	return nil
}

// AwaitTraffic waits until every enabled tunnel carries traffic both ways.
func (f Fleet) AwaitTraffic(t testing.TB) {
	t.Helper()
	for i, p := range f {
		if !p.Absent && !p.Disabled {
			lab.Eventually(t, "traffic", func() error { return f.Ping(Gateway(2*i), "1") })
		}
	}
}

// Drifts names the ways in which [Gateway.Disturb] can break a gateway.
func Drifts() []string {
	return []string{"kill", "freeze", "route", "rule", "address", "link down", "link", "namespace", "iptables", "sysctl"}
}

// Disturb breaks a gateway. It may be absent or broken already, so that
// failing to is no error.
func (g Gateway) Disturb(drift string) {
	signals := map[string]syscall.Signal{"kill": syscall.SIGKILL, "freeze": syscall.SIGSTOP}
	if signal, isSignal := signals[drift]; isSignal {
		for _, pid := range lab.Processes(g.Netns(), "charon") {
			_ = syscall.Kill(pid, signal)
		}
		return
	}
	script := map[string]string{
		"route":     "ip -n $0 route flush table 5220",
		"rule":      "ip -n $0 rule del priority 219",
		"address":   "ip -n $0 address flush dev external scope global",
		"link down": "ip -n $0 link set external down",
		"link":      "ip -n $0 link del external",
		"namespace": "ip netns del $0",
		"iptables":  "nsenter --net=/run/netns/$0 iptables -F",
		"sysctl":    "nsenter --net=/run/netns/$0 sh -c 'echo 0 >/proc/sys/net/ipv4/ip_forward'",
	}[drift]
	_ = exec.Command("sh", "-c", script, g.Netns()).Run()
}

// Edit makes one random change to a pair.
func (p *Pair) Edit(r *rand.Rand) {
	switch r.IntN(7) {
	case 0:
		p.Absent = !p.Absent
	case 1:
		p.Disabled = !p.Disabled
	case 2:
		p.IKEv1 = !p.IKEv1
	case 3:
		p.SecondPrefix = !p.SecondPrefix
	case 4:
		p.MTU = []int{0, 1280, 1350}[r.IntN(3)]
	default:
		p.Absent, p.Disabled, p.Key = false, false, p.Key+1
	}
}
