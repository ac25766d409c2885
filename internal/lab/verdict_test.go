package lab_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// witness records a verdict that would have failed the test.
type witness struct {
	testing.TB
	failure string
}

func (w *witness) Fatalf(format string, args ...any) { w.failure = fmt.Sprintf(format, args...) }

func (w *witness) expect(verdict func(), want string) {
	w.Helper()
	w.failure = ""
	verdict()
	if (want == "") != (w.failure == "") || !strings.Contains(w.failure, want) {
		w.Errorf("the verdict is %q, want %q", w.failure, want)
	}
}

const twoHosts = `
ip link add wan up type bridge
for n in 1 2; do
	ip netns add h$n
	ip link add to-h$n up master wan type veth peer eth0 netns h$n
	ip -n h$n link set eth0 up
	ip -n h$n address add 192.0.2.$n/24 dev eth0
	ip -n h$n address add 2001:db8::$n/64 dev eth0 nodad
done
`

func TestCaptureVerdicts(t *testing.T) {
	udp := func(address string, port, size int) string {
		return fmt.Sprintf("ip netns exec h1 bash -c 'printf %%%ds x | dd bs=64k iflag=fullblock >/dev/udp/%s/%d'", size, address, port)
	}
	for _, test := range []struct{ name, traffic, failure string }{
		{"ping", "ip netns exec h1 ping -c1 192.0.2.2", "192.0.2.1 > 192.0.2.2: ICMP type 8"},
		{"ping over IPv6", "ip netns exec h1 ping -c1 2001:db8::2", "2001:db8::1 > 2001:db8::2: ICMP type 128"},
		{"fragmented UDP", udp("192.0.2.2", 53, 4000), "protocol 17, a fragment"},
		{"refused IKE", udp("192.0.2.2", 500, 100), ""},
		{"fragmented ESP in UDP", udp("192.0.2.2", 4500, 4000), ""},
		{"fragmented ESP in UDP over IPv6", udp("2001:db8::2", 4500, 4000), ""},
		{"a replaced interface", "ip link delete wan; ip link add wan type bridge", "replaced"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			if !lab.Isolate(t, "ip", "ping", "bash") {
				return
			}
			lab.Sh(t, twoHosts+"ip netns exec h1 sh -ec 'ping -c1 -w30 192.0.2.2; ping -c1 -w30 2001:db8::2'")
			w := &witness{TB: t}
			capture := lab.StartCapture(w, "", "wan")
			w.expect(capture.Clear, "no packet passed in clear")
			w.expect(capture.Tunnelled, "no ESP")
			lab.Sh(t, test.traffic)
			w.expect(capture.Sealed, test.failure)
		})
	}
}

func TestSnapshotSeesEachChange(t *testing.T) {
	t.Parallel()
	if !lab.Isolate(t, "ip", "iptables") {
		return
	}
	lab.Sh(t, twoHosts)
	w := &witness{TB: t}
	for _, test := range []struct{ change, want string }{
		{"ip netns add h3", "+h3: namespace"},
		{"touch /run/netns/stub", "+stub: a name without"},
		{"ip link set to-h1 nomaster", "master wan"},
		{"ip -n h1 link set eth0 address 02:00:00:00:00:01", "mac 02:00:00:00:00:01"},
		{"ip -n h1 address add fe80::1/64 dev eth0", "+h1: link eth0 address fe80::1/64"},
		{"ip -n h1 route add blackhole 10.0.0.0/8 table 7", "blackhole 10.0.0.0/8 table 7"},
		{"ip -n h1 -6 rule add to fd00::/8 table 7", "to fd00::/8 lookup 7"},
		{"ip netns exec h2 ip6tables -t mangle -A INPUT -j DROP", "+h2: ip6tables mangle -A INPUT -j DROP"},
		{"iptables -P FORWARD DROP", "+host: iptables filter FORWARD policy DROP"},
		{"ip -n h2 xfrm policy add dst 10.0.0.0/8 dir out action block", "+h2: xfrm policy"},
		{"mkdir /var/lib/plumbline; touch /var/lib/plumbline/x", "+file: /var/lib/plumbline/x"},
		{"ip netns exec h2 sh -c 'tail -f /dev/null &'", "+process: in h2"},
	} {
		before := lab.Snapshot(t)
		lab.Sh(t, test.change)
		w.expect(func() { lab.Same(w, before, lab.Snapshot(t)) }, test.want)
	}
}

func TestOnlyAStampSeesARewrite(t *testing.T) {
	t.Parallel()
	if !lab.Isolate(t, "ip", "iptables") {
		return
	}
	lab.Sh(t, twoHosts+"mkdir /run/plumbline; cd /run/plumbline; touch file daemon.log")
	w := &witness{TB: t}
	for _, test := range []struct{ rewrite, want string }{
		{"echo line >>/run/plumbline/daemon.log; ip netns exec h1 ping -c1 192.0.2.2", ""},
		{"touch -d yesterday /run/plumbline/file", "+file: /run/plumbline/file"},
		{"mkdir /run/plumbline/empty", "+file: /run/plumbline/empty"},
		{"iptables -N brief; iptables -X brief", "+host: nftables generation"},
		{"for n in 1 2; do ip link delete to-h$n; ip netns delete h$n; done; ip link delete wan" + twoHosts, "+host: link wan"},
	} {
		snapshot, stamp := lab.Snapshot(t), lab.Stamp(t)
		lab.Sh(t, test.rewrite)
		lab.Same(t, snapshot, lab.Snapshot(t))
		w.expect(func() { lab.Same(w, stamp, lab.Stamp(t)) }, test.want)
	}
}
