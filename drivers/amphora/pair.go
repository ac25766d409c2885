package amphora

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/plumbline/plumbline/drivers/haproxy"
	"github.com/plumbline/plumbline/drivers/keepalived"
	"github.com/plumbline/plumbline/resources/file"
	"github.com/plumbline/plumbline/resources/iptables"
	"github.com/plumbline/plumbline/resources/process"
	"github.com/plumbline/plumbline/state/model"
)

const (
	probeFile = "probe.cfg"
	// probePort is on the amphora's loopback, where no listener is.
	probePort = 1024
	// deafness lets OVN install a new port, and a survivor learn of its new peer. An
	// amphora that heard nothing meanwhile would take the VIPs from the one that has them.
	deafness = 2 * time.Second
)

// probeConfig gives keepalived a socket to ask HAProxy at. Unlike a frontend it
// answers at the connection limit too, so that load does not move the VIPs.
func probeConfig(lb model.LoadBalancer) file.File {
	f := file.File{Name: probeFile, Mode: 0o600}
	if lb.Topology == model.ActiveStandby {
		f.Content = fmt.Sprintf("global\n    stats socket ipv4@127.0.0.1:%d level user\n", probePort)
	}
	return f
}

// probeScript first waits on an idle connection, which HAProxy's death ends at
// once. That halves the second which is keepalived's shortest interval.
const probeScript = `#!/bin/bash
exec 2>/dev/null 3<>/dev/tcp/127.0.0.1/%[1]d || exit 1
read -t 0.6 -u 3
exec 3<>/dev/tcp/127.0.0.1/%[1]d || exit 1
echo "show info" >&3 && read -t 5 -u 3
`

func (a appliance) paired() bool { return a.lb.Topology == model.ActiveStandby }

func baseAddress(a model.Amphora) netip.Addr {
	if len(a.Port.Addresses) == 0 {
		return netip.Addr{}
	}
	return a.Port.Addresses[0].Addr()
}

func (a appliance) peer() model.Amphora {
	for _, other := range a.lb.Amphorae {
		if other.ID != a.ID {
			return other
		}
	}
	return model.Amphora{}
}

// peers are the HAProxy processes that share persistence tables. A single one
// is its own peer, from one worker to the next.
func peers(lb model.LoadBalancer) []haproxy.Peer {
	var all []haproxy.Peer
	for _, a := range lb.Amphorae {
		peer := haproxy.Peer{Name: slotOf(a).proxy()}
		if lb.Topology == model.ActiveStandby {
			peer.Address = baseAddress(a)
		}
		all = append(all, peer)
	}
	return all
}

func (a appliance) vrrp() (process.Process, error) {
	peer := a.peer()
	v := keepalived.VRRP{
		Link: a.Port.Name, Self: baseAddress(a.Amphora), Peer: baseAddress(peer), Addresses: a.lb.VIP.Addresses(),
		Preferred: a.Since < peer.Since || a.Since == peer.Since && a.Role == model.RoleMaster, Check: fmt.Sprintf(probeScript, probePort),
		Refresh: a.refresh(),
	}
	if a.Port.OVNPort != "" || a.Since > peer.Since {
		v.Deaf = deafness
	}
	return v.Process(a.Netns(), a.slot().vrrp())
}

// peersOnly keeps others from the port where tables are shared, which asks for no password.
func (a appliance) peersOnly() iptables.Chain {
	self, peer := baseAddress(a.Amphora), baseAddress(a.peer())
	rule := fmt.Sprintf("! -s %s/%d -d %s/%[2]d ! -i lo -p tcp -m tcp --dport %[4]d -j DROP", peer, self.BitLen(), self, haproxy.PeerPort)
	return iptables.Chain{Name: "peers", From: []string{"INPUT"}, First: true, Rules: []string{rule}}
}
