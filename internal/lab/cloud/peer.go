package cloud

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

const peerNamespace = "outside"

// Peer is the world outside: the external network's router, which forwards
// nothing, and a charon that answers at 192.0.2.200 to 192.0.2.203. Behind that
// are the hosts 10.200.0.1 to 10.200.3.1, each in a /24.
type Peer struct {
	*lab.Peer
	file string
}

// Tunnel is what the peer accepts from any address, for any prefix in 10.0.0.0/9.
// It uses IKEv2, AES-256, SHA-256 and group 14.
type Tunnel struct {
	Name, Address, Key string
	ID                 string // the peer's own; by default its address
	GatewayID          string // by default any
	Gateway            string // the address to call, if it is ever to initiate
	Prefix             string // the peer's own
}

const tunnelSettings = `connections {
	%[1]s {
		version = 2
		local_addrs = %[2]s
		remote_addrs = %[3]s
		proposals = aes256-sha256-modp2048
		local {
			auth = psk
			id = %[4]s
		}
		remote {
			auth = psk
			id = %[5]s
		}
		children {
			%[1]s {
				local_ts = %[6]s
				remote_ts = 10.0.0.0/9
				esp_proposals = aes256-sha256-modp2048
			}
		}
	}
}
secrets {
	ike-%[1]s {
		id = %[4]s
		secret = 0x%[7]x
	}
}
`

// StartPeer runs the peer until the test ends.
func StartPeer(t testing.TB, tunnels ...Tunnel) *Peer {
	t.Helper()
	t.Cleanup(func() { lab.Sh(t, "ip link delete outside; ip netns delete "+peerNamespace) })
	lab.Sh(t, fmt.Sprintf(`ip netns add %[1]s
		ip link add outside up master %[2]s type veth peer eth0 address 02:00:00:00:00:fe netns %[1]s
		ip netns exec %[1]s sh -ec '
			ip link set lo up; ip link set eth0 up; ethtool -K eth0 tx off
			ip address add 192.0.2.254/24 dev eth0
			for n in 0 1 2 3; do ip address add 192.0.2.20$n/24 dev eth0; ip address add 10.200.$n.1/32 dev lo; done'`,
		peerNamespace, WAN))
	p := &Peer{file: filepath.Join(t.TempDir(), "swanctl.conf")}
	p.save(t, tunnels)
	p.Peer = lab.StartPeer(t, peerNamespace, p.file, "dos_protection = no")
	return p
}

// Accept replaces the peer's tunnels. Their SAs stay.
func (p *Peer) Accept(t testing.TB, tunnels ...Tunnel) {
	t.Helper()
	p.save(t, tunnels)
	p.Swanctl("--load-all", "--clear")
}

// Silence drops all that is sent to one of the peer's addresses, until resume is called.
func (p *Peer) Silence(t testing.TB, address string) (resume func()) {
	t.Helper()
	rule := func(verb string) {
		lab.Sh(t, "ip netns exec "+peerNamespace+" iptables "+verb+" INPUT -j DROP -d "+address)
	}
	rule("-A")
	resume = sync.OnceFunc(func() { rule("-D") })
	t.Cleanup(resume)
	return resume
}

func (p *Peer) save(t testing.TB, tunnels []Tunnel) {
	t.Helper()
	var text strings.Builder
	for _, n := range tunnels {
		fmt.Fprintf(&text, tunnelSettings,
			n.Name, n.Address, cmp.Or(n.Gateway, "%any"), cmp.Or(n.ID, n.Address), cmp.Or(n.GatewayID, "%any"), n.Prefix, n.Key)
	}
	must(t, os.WriteFile(p.file, []byte(text.String()), 0o600))
}
