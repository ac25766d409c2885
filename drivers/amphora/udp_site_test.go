//go:build acceptance

package amphora_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plumbline/plumbline/drivers/keepalived"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

// udpYAML has members on a network of their own, with no route to the clients.
// Its arguments are further fields: of the load balancer's VIP, and of the listener and pool named changing.
const udpYAML = `version: 1
loadbalancers:
  web:
    %s
    additional_vips: ["fd00::100/64"]
    listeners:
      plain: {protocol: UDP, protocol_port: 53, default_pool: plain}
      http: {protocol: HTTP, protocol_port: 53}
      empty: {protocol: UDP, protocol_port: 54}
      allowed: {protocol: UDP, protocol_port: 55, default_pool: plain, allowed_cidrs: [10.1.0.11/32]}
      sticky: {protocol: UDP, protocol_port: 56, default_pool: sticky}
      source: {protocol: UDP, protocol_port: 57, default_pool: source}
      least: {protocol: UDP, protocol_port: 58, default_pool: least}
      checked: {protocol: UDP, protocol_port: 59, default_pool: checked}
      by-tcp: {protocol: UDP, protocol_port: 60, default_pool: by-tcp}
      by-http: {protocol: UDP, protocol_port: 61, default_pool: by-http}
      source-port: {protocol: UDP, protocol_port: 62, default_pool: source-port}
      changing: {protocol: UDP, protocol_port: 63, default_pool: changing, %s}
    pools:
      plain:
        protocol: UDP
        members:
          - &a {name: a, address: 10.2.0.11, protocol_port: 5000}
          - &b {name: b, address: 10.2.0.12, protocol_port: 5000}
          - {name: c, address: "fd02::13", protocol_port: 5000}
      sticky: {protocol: UDP, members: [*a, *b], session_persistence: {type: SOURCE_IP, persistence_timeout: 600, persistence_granularity: 29}}
      source: {protocol: UDP, members: [*a, *b], lb_algorithm: SOURCE_IP}
      source-port: {protocol: UDP, members: [*a, *b], lb_algorithm: SOURCE_IP_PORT}
      least: {protocol: UDP, members: [*a, *b], lb_algorithm: LEAST_CONNECTIONS}
      checked: {protocol: UDP, members: [*a, *b], healthmonitor: {type: UDP-CONNECT, delay: 3, timeout: 1, max_retries_down: 1}}
      by-tcp:
        protocol: UDP
        members: [{<<: *a, monitor_address: 10.1.0.11, monitor_port: 8080}, *b]
        healthmonitor: {type: TCP, delay: 2, timeout: 30}
      by-http:
        protocol: UDP
        members: [{<<: *a, monitor_address: 10.1.0.11, monitor_port: 8080}, {<<: *b, monitor_address: 10.1.0.12, monitor_port: 8080}]
        healthmonitor: {type: HTTP, delay: 2, timeout: 30, url_path: "/health?a=%%20", domain_name: a.example, expected_codes: "200-204,301"}
      changing: {protocol: UDP, members: [{<<: *a, %s}, *b]}
`

const (
	udpSingle = `vip: {bridge: lan, address: 10.1.0.100/24}
    member_ports: {back: {bridge: back, addresses: [10.2.0.5/24, "fd02::5/64"]}}`
	udpPair = `topology: ACTIVE_STANDBY
    vip: {bridge: lan, address: 10.1.0.100/24, base_addresses: [10.1.0.101, 10.1.0.102]}
    member_ports: {back: {bridge: back, addresses: [10.2.0.5/24, 10.2.0.6/24, "fd02::5/64", "fd02::6/64"]}}`
)

// udpSite adds UDP members, which answer with their names.
type udpSite struct {
	*site
	sockets map[string]net.PacketConn
	heard   atomic.Int64
}

func newUDPSite(t *testing.T) *udpSite {
	s := &udpSite{site: newSite(t), sockets: map[string]net.PacketConn{}}
	lab.Sh(t, `ip address add fd00::1/64 dev lan nodad; ip link add back up type bridge; ip netns add members
		ip link add members master back up type veth peer eth0 netns members
		printf 'address add %s dev eth0\n' 10.2.0.11/24 10.2.0.12/24 'fd02::13/64 nodad' | ip -n members -batch -
		ip -n members link set eth0 up`)
	for _, name := range []string{"a", "b", "c"} {
		s.startMember(name)
	}
	return s
}

func (s *udpSite) startMember(name string) {
	address := map[string]string{"a": "10.2.0.11:5000", "b": "10.2.0.12:5000", "c": "[fd02::13]:5000"}[name]
	var socket net.PacketConn
	s.must(netns.Do("members", func() (err error) {
		socket, err = net.ListenPacket("udp", address)
		return err
	}))
	s.sockets[name] = socket
	s.t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for text := make([]byte, 100); ; {
			n, from, err := socket.ReadFrom(text)
			if err != nil {
				return
			} else if string(text[:n]) == forbidden {
				s.heard.Add(1)
			}
			_, _ = socket.WriteTo([]byte(name), from)
		}
	}()
}

// forbidden is a datagram that no member is to hear.
const forbidden = "forbidden"

func (s *udpSite) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *udpSite) write(topology, listener, member string) {
	s.must(os.WriteFile(s.file, fmt.Appendf(nil, udpYAML, topology, listener, member), 0o600))
}

func (s *udpSite) apply(topology, listener, member string) {
	s.t.Helper()
	s.write(topology, listener, member)
	s.plumbline("reconcile", "-f", s.file)
}

// flow is a client's port.
func (s *udpSite) flow(from, to string, port int) net.Conn {
	s.t.Helper()
	conn, err := net.DialUDP("udp", &net.UDPAddr{IP: net.ParseIP(from)}, net.UDPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(to), uint16(port))))
	s.must(err)
	s.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// answer sends until a member answers, and returns its name. With a name given, it waits for that one.
func (s *udpSite) answer(flow net.Conn, wanted ...string) string {
	s.t.Helper()
	name := make([]byte, 1)
	lab.Eventually(s.t, "an answer from "+flow.RemoteAddr().String(), func() error {
		_, err := flow.Write([]byte("who?"))
		if err = errors.Join(err, flow.SetReadDeadline(time.Now().Add(time.Second))); err == nil {
			_, err = flow.Read(name)
		}
		if err == nil && len(wanted) > 0 && string(name) != wanted[0] {
			return fmt.Errorf("%s answers", name)
		}
		return err
	})
	return string(name)
}

func (s *udpSite) tally(from string, port, flows int) string {
	s.t.Helper()
	counts := map[string]int{}
	for range flows {
		counts[s.answer(s.flow(from, vip, port))]++
	}
	return strings.TrimPrefix(fmt.Sprint(counts), "map")
}

func (s *udpSite) shares(what string, port, flows int, want string) {
	s.t.Helper()
	if got := s.tally("", port, flows); got != want {
		s.t.Errorf("%s: got %s, want %s", what, got, want)
	}
}

func (s *udpSite) await(what string, holds func(model.LoadBalancerStatus) bool) {
	s.t.Helper()
	lab.Eventually(s.t, what, func() error {
		if status := s.status(); !holds(status) {
			text, _ := json.Marshal(status)
			return fmt.Errorf("the status is %s", text)
		}
		return nil
	})
}

// awaitPool waits until the member a is online, and b has the given status.
func (s *udpSite) awaitPool(pool string, b model.OperatingStatus) {
	s.t.Helper()
	s.await(fmt.Sprintf("b to be %s in the pool %s", b, pool), func(status model.LoadBalancerStatus) bool {
		members := status.Pools[pool].Members
		return members["a"].OperatingStatus == model.OperatingOnline && members["b"].OperatingStatus == b
	})
}

// withIPVS is [lab.Isolate] on a kernel that has it.
func withIPVS(t *testing.T) bool {
	lab.Need(t, "haproxy", "keepalived", "iptables")
	if keepalived.ProbeIPVS() == nil {
		return lab.Isolate(t)
	} else if lab.Guest(t, lab.GuestOptions{}) {
		t.Fatal("the guest's kernel has no IPVS either")
	}
	return false
}
