//go:build acceptance

package amphora_test

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cloudflare/ipvs"

	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

func TestAcceptanceUDP(t *testing.T) {
	if withIPVS(t) {
		carryUDP(t)
	}
}

func TestAcceptanceUDPOnDebian13(t *testing.T) {
	if !withIPVS(t) {
		return
	}
	lab.Sh(t, "[ ! -e /lib/modules/$(uname -r) ] || modprobe -a "+udpModules) // while they are in sight
	lab.UseDebian13(t)
	carryUDP(t)
}

const udpModules = "ip_vs_wrr ip_vs_wlc ip_vs_sh nft_compat nft_chain_nat xt_conntrack xt_MASQUERADE xt_comment xt_tcpudp"

func carryUDP(t *testing.T) {
	s := newUDPSite(t)
	s.members["b"].sick.Store(true)
	s.apply(udpSingle, "", "")
	s.plumbline("reconcile", "-f", s.file, "--dry-run")
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"algorithms", s.algorithms},
		{"firewall", s.firewall},
		{"monitors", s.monitors},
		{"changes", s.changes},
		{"repairs", s.repairs},
		{"pair", s.pair},
		{"removal", s.removal},
	} {
		t.Log(step.name)
		step.run()
	}
}

func (s *udpSite) algorithms() {
	s.shares("ROUND_ROBIN", 53, 4, "[a:2 b:2]")
	s.answer(s.flow("", "fd00::100", 53), "c")
	s.shares("LEAST_CONNECTIONS", 58, 4, "[a:2 b:2]")
	if got := s.tally("", 57, 4); !strings.HasSuffix(got, ":4]") {
		s.t.Errorf("SOURCE_IP: got %s", got)
	}
	if got := s.tally("", 62, 40); !strings.Contains(got, " ") {
		s.t.Errorf("SOURCE_IP_PORT: got %s", got)
	}
	// The first two clients are in one /29.
	if first, neighbour, other := s.tally("10.1.0.11", 56, 3), s.tally("10.1.0.12", 56, 3), s.tally("10.1.0.1", 56, 3); first != neighbour || first == other {
		s.t.Errorf("persistence: got %s, %s and %s", first, neighbour, other)
	}
	s.await("the statistics", func(status model.LoadBalancerStatus) bool {
		stats := status.Listeners["plain"].Stats
		return stats != nil && stats.TotalConnections == 5 && stats.ActiveConnections == 5 && stats.BytesIn > stats.BytesOut && stats.BytesOut > 0 &&
			status.Listeners["empty"].OperatingStatus == model.OperatingOnline && status.Listeners["http"].OperatingStatus == model.OperatingOnline
	})
}

func (s *udpSite) firewall() {
	lab.Sh(s.t, "ip route add 10.2.0.0/24 via "+vip)
	for _, flow := range []net.Conn{s.flow("10.1.0.12", vip, 55), s.flow("", "fd00::100", 55), s.flow("", "10.2.0.11", 5000)} {
		_, err := flow.Write([]byte(forbidden))
		s.must(err)
	}
	s.tally("10.1.0.11", 55, 2) // from both members, which have then heard all that came before
	s.answer(s.flow("", "fd00::100", 53))
	if s.heard.Load() != 0 {
		s.t.Error("a member heard a client that is not allowed, or was routed to")
	}
}

func (s *udpSite) monitors() {
	for pool, port := range map[string]int{"by-tcp": 60, "by-http": 61} {
		s.awaitPool(pool, model.OperatingError)
		s.shares(pool, port, 2, "[a:2]")
	}

	// This is Octavia's bug 2114264.
	s.awaitPool("checked", model.OperatingOnline)
	flow := s.flow("", vip, 59)
	if s.answer(flow) != "b" {
		flow = s.flow("", vip, 59)
	}
	s.answer(flow, "b")
	s.must(s.sockets["b"].Close())
	s.answer(flow, "a")
	s.awaitPool("checked", model.OperatingError)
	s.startMember("b")
	s.awaitPool("checked", model.OperatingOnline)
}

func (s *udpSite) changes() {
	flow := s.flow("", vip, 63)
	if s.answer(flow) != "a" {
		flow = s.flow("", vip, 63)
	}
	s.answer(flow, "a")
	before := lab.Processes("amphora-web-1", "keepalived")
	s.apply(udpSingle, "connection_limit: 5", "weight: 0")
	if after := lab.Processes("amphora-web-1", "keepalived"); !slices.Equal(before, after) {
		s.t.Errorf("keepalived was %v and is %v", before, after)
	}
	s.answer(flow, "a")
	s.shares("while a drains", 63, 3, "[b:3]")
	s.awaitPool("by-http", model.OperatingError)

	s.apply(udpSingle, "connection_limit: 1", "")
	s.await("the limit", func(status model.LoadBalancerStatus) bool {
		return status.Listeners["changing"].OperatingStatus == model.OperatingDegraded
	})
	s.apply(udpSingle, "", "weight: 3")
	s.shares("weights", 63, 8, "[a:6 b:2]")
}

func (s *udpSite) repairs() {
	lab.Signal(s.t, syscall.SIGKILL, "amphora-web-1", "keepalived")
	s.answer(s.flow("", vip, 53))
	s.await("the death to show", func(status model.LoadBalancerStatus) bool {
		return status.Listeners["plain"].OperatingStatus == model.OperatingError
	})
	s.apply(udpSingle, "", "")

	s.must(netns.Do("amphora-web-1", func() error {
		client, err := ipvs.New()
		if err != nil {
			return err
		}
		defer client.(io.Closer).Close()
		return client.RemoveService(ipvs.Service{Address: netip.MustParseAddr(vip), Port: 53, Family: ipvs.INET, Protocol: ipvs.UDP})
	}))
	s.apply(udpSingle, "", "")
	s.shares("after the repair", 53, 2, "[a:1 b:1]")
	s.await("the counts to go on", func(status model.LoadBalancerStatus) bool {
		return status.Listeners["plain"].Stats.TotalConnections >= 7
	})
}

func (s *udpSite) pair() {
	s.apply(udpPair, "", "")
	active, standby := s.roles()
	flow := s.flow("", vip, 53)
	s.answer(flow)
	lab.Sh(s.t, fmt.Sprintf("ip -n %s link del vip", active))
	s.awaitVIPOn(standby)
	s.answer(s.flow("", vip, 53))
	s.answer(s.flow("", "fd00::100", 53), "c")
}

func (s *udpSite) awaitVIPOn(namespace string) {
	s.await("the takeover", func(status model.LoadBalancerStatus) bool {
		return status.Amphorae[strings.TrimPrefix(namespace, "amphora-")].Status == model.Active
	})
}

func (s *udpSite) removal() {
	s.declare(web{})
	if got := lab.Sh(s.t, "ip netns exec amphora-web-1 sh -c 'cat /proc/net/ip_vs /proc/sys/net/ipv4/ip_forward; iptables-save'"); strings.Contains(got, "UDP") || strings.Contains(got, "PL-") || !strings.Contains(got, "\n0\n") {
		s.t.Errorf("this is left:\n%s", got)
	}
}
