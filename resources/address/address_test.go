package address_test

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/address"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/resources/sysctl"
)

func kinds() []engine.Kind {
	return []engine.Kind{namespace.Kind(), namespace.LeaseKind(), sysctl.Kind(), link.Kind(), address.Kind()}
}

func on(prefix string) address.Address {
	return address.Address{Netns: "gw", Link: "eth0", Prefix: netip.MustParsePrefix(prefix)}
}

// gateway is a router with a port on the bridge lan, whose MAC ends as given.
func gateway(mac byte, prefixes ...string) []engine.Resource {
	all := []engine.Resource{
		namespace.Namespace{Name: "gw"},
		sysctl.Sysctl{Netns: "gw", Name: "net.ipv6.conf.all.forwarding", Value: "1"},
		link.Link{Netns: "gw", Name: "eth0", Type: link.Veth, Parent: "lan", MAC: net.HardwareAddr{2, 0, 0, 0, 0, mac}},
	}
	for _, prefix := range prefixes {
		all = append(all, on(prefix))
	}
	return all
}

const (
	lan       = "ip link add lan up type bridge\n"
	addresses = "echo [$(ip -n gw -o addr show dev eth0 scope global | awk '{print $4}')]"
)

func TestAddressConforms(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lab.Sh(t, lan)
	for _, prefix := range []string{"10.1.0.1/24", "10.1.0.0/32", "169.254.0.2/30", "2001:db8::1/64", "fe80::1/64"} {
		conformance.Run(t, conformance.Case{Kinds: kinds(), Base: gateway(1), Resource: on(prefix)})
	}
}

func TestAddressesAreReplacedInOneRound(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lab.Sh(t, lan)
	conformance.Apply(t, kinds(), gateway(1, "10.1.0.1/24", "2001:db8::1/64")...)
	lab.Sh(t, "ip netns exec gw sh -c 'for f in /proc/sys/net/ipv4/conf/*/promote_secondaries; do echo 0 >$f; done'")
	if plan := conformance.Apply(t, kinds(), gateway(1, "10.1.0.2/24", "2001:db8::1/80")...); len(plan.Changes) != 4 {
		t.Errorf("want two addresses made and two deleted, but:\n%s", plan.Text(engine.Style{}))
	}
	lab.Shows(t, addresses, "[10.1.0.2/24 2001:db8::1/80]")
	lab.Shows(t, "ip -n gw addr show eth0", "brd 10.1.0.255")
	lab.Shows(t, "echo [$(ip -n gw addr show tentative)]", "[]")
}

func TestAllButTheKernelsAddressesAreOurs(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	lab.Sh(t, lan)
	conformance.Apply(t, kinds(), gateway(1)...)
	lab.Sh(t, `ip -n gw addr add 10.9.0.1/24 dev eth0
		ip -n gw addr add 10.9.1.1 peer 10.9.1.2 dev eth0
		ip -n gw addr add 2001:db8:9::1/64 dev eth0
		ip -n gw addr add 2001:db8:a::1/64 dev eth0 valid_lft 600 preferred_lft 600
		ip -n gw addr add 10.9.2.1/24 dev lo`)
	conformance.Apply(t, kinds(), gateway(1)...)
	lab.Shows(t, addresses, "[2001:db8:a::1/64]")
	lab.Shows(t, "ip -n gw addr", "fe80::ff:fe00:1/64")
	lab.Shows(t, "ip -n gw addr", "10.9.2.1/24")
}

func TestNeighboursFollowThePort(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	// The neighbour sends nothing, so only an announcement can change its cache.
	lab.Sh(t, lan+`ip netns add pc
		ip link add pc up master lan type veth peer name eth0 netns pc
		ip -n pc link set eth0 up
		ip -n pc addr add 10.1.0.9/24 dev eth0
		ip -n pc addr add 2001:db8::9/64 dev eth0 nodad`)
	lab.Eventually(t, "the neighbour's port", func() error {
		if state := lab.Sh(t, "cat /sys/class/net/pc/brport/state"); state != "3\n" {
			return fmt.Errorf("its state is %s", state)
		}
		return nil
	})
	lab.Sh(t, "for a in 10.1.0.1 2001:db8::1; do ip -n pc neigh add $a dev eth0 lladdr 02:00:00:00:00:ff nud stale; done")
	for mac := byte(1); mac <= 12; mac++ {
		if mac%3 == 0 {
			conformance.Apply(t, kinds()) // The port is rebuilt; otherwise only its MAC changes.
		}
		conformance.Apply(t, kinds(), gateway(mac, "10.1.0.1/24", "2001:db8::1/64")...)
		lab.Eventually(t, "the announcements", func() error {
			cache := lab.Sh(t, "ip -n pc neigh")
			for _, entry := range []string{"10.1.0.1 dev eth0 lladdr 02:00:00:00:00:%02x", "2001:db8::1 dev eth0 lladdr 02:00:00:00:00:%02x router"} {
				if !strings.Contains(cache, fmt.Sprintf(entry, mac)) {
					return fmt.Errorf("MAC %d is not in:\n%s", mac, cache)
				}
			}
			return nil
		})
	}
}
