package metadata_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// TestNetworks changes OVN under the agent, while a guest elsewhere keeps asking.
// The numbers are those of Neutron's bugs.
func TestNetworks(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	quiet, n := h.network(), h.network()
	bystander := h.boot(quiet, "10.0.0.5")
	h.start()
	h.knows(bystander)
	h.sh("ovn-sbctl chassis-add far geneve 192.0.2.9")
	untouched, endLoad := h.identity(quiet), h.load(bystander)
	var g guest

	h.step("2150434 a port without a MAC", func() {
		odd := h.boot(n, "10.0.0.9")
		h.sh("ovn-nbctl --wait=sb lsp-set-addresses %s unknown", odd.name)
		h.removed(n)
		g = h.boot(n, "10.0.0.5")
		h.knows(g)
		h.shows("ip netns exec "+n.netns+" iptables -t mangle -S", "CHECKSUM --checksum-fill")
	})
	h.step("1996677 a new address and MTU", func() {
		was := h.identity(n)
		h.note(n.port, "cidrs", "10.0.0.3/24 10.9.0.2/24")
		h.note(n.port, "mtu", "1400")
		h.shows("ip -n "+n.netns+" address", "10.0.0.3/24")
		h.shows("ip -n "+n.netns+" address", "!10.0.0.2/24")
		h.shows("ip -n "+n.netns+" address", "!10.9.0.2") // No guest here is in that subnet.
		h.shows("ip -n "+n.netns+" link; ip link show "+n.outer, "!mtu 1500")
		h.note(n.port, "cidrs", "10.0.0.2/24")
		if h.knows(g); h.identity(n) != was {
			h.Error("the namespace or its interface was made again")
		}
	})
	h.step("1922934 two ports with one address", func() {
		// With "unknown", OVN answers ARP for the first alone.
		twin := h.port(n)
		h.sh(`ovn-nbctl --wait=sb set Logical_Switch_Port %s 'addresses=["%s 10.0.0.5", unknown]'`, twin.name, twin.mac)
		h.knows(g)
		h.sh("ovn-sbctl lsp-bind %s far", twin.name)
		h.gets(g, http.StatusNotFound, "Not Found")
		h.sh("ovn-sbctl lsp-unbind %s", twin.name)
		h.knows(g)
		h.sh("ovn-nbctl lsp-del %s", twin.name)
	})
	h.step("a port without an instance", func() {
		h.note(g.name, "device_id", "")
		h.gets(g, http.StatusNotFound, "Not Found")
		h.note(g.name, "device_id", g.instance)
		h.knows(g)
	})
	h.step("the switch", func() {
		h.note(n.port, "metadata_enabled", "False")
		h.removed(n)
		h.note(n.port, "metadata_enabled", "True")
		h.knows(g)
		h.note(n.port, "device_owner", "ovn-lb-hm:distributed")
		h.removed(n)
		h.note(n.port, "device_owner", "network:distributed")
		h.knows(g)
	})
	h.step("drift", func() {
		for _, harm := range []string{"ip -n " + n.netns + " address flush " + n.inner, "ip link delete " + n.outer, "ip netns delete " + n.netns, "ovs-vsctl del-port " + n.outer} {
			h.sh("%s", harm)
			h.inSync()
			h.knows(g)
		}
	})
	h.step("2069482 IPv6 alone", func() {
		six := h.network()
		h.note(six.port, "cidrs", "")
		h.knows(h.boot(six, "fd00::5"))
	})
	h.step("2036118 live migration", func() {
		moving := h.network()
		port := h.port(moving, "10.0.0.5")
		request := func(chassis string) {
			h.sh("ovn-nbctl --wait=sb lsp-set-options %s requested-chassis=%s", port.name, chassis)
		}
		request("far")
		h.sh("ovn-sbctl lsp-bind %s far; ovs-vsctl add-port br-int %[1]s -- set Interface %[1]s type=internal external_ids:iface-id=%[1]s", port.name)
		request("far," + lab.OVNChassis)
		h.served(moving)
		request("far")
		h.removed(moving)
		request("far," + lab.OVNChassis)
		h.served(moving)
		was := h.identity(moving)
		request(lab.OVNChassis)
		h.shows("ovn-sbctl get Port_Binding "+port.name+" chassis", h.sh("ovn-sbctl get Chassis %s _uuid", lab.OVNChassis))
		if h.inSync(); h.identity(moving) != was {
			h.Error("the namespace was made again at the promotion")
		}
	})
	h.step("2037102 a half deleted namespace", func() {
		blocked := h.network()
		h.sh("touch /run/netns/%s /run/netns/ovnmeta-forgotten", blocked.netns)
		h.knows(h.boot(blocked, "10.0.0.5"))
		h.stop(syscall.SIGTERM)
		h.start()
		h.shows("ls /run/netns", "!forgotten")
	})
	h.step("ids that begin alike", func() {
		second, first := h.networkNamed("aaaaaaaa-273e-4a6b-9c1d-00000000000b"), h.networkNamed("aaaaaaaa-273e-4a6b-9c1d-00000000000a")
		b := h.boot(second, "10.0.0.5")
		h.knows(b)
		h.knows(h.boot(first, "10.0.0.5"), b)
		h.inSync()
	})
	h.step("a name that is no UUID", func() {
		h.sh("ip link add tap10 type veth peer theirs")
		h.knows(h.boot(h.networkNamed("1"), "10.0.0.5"))
	})
	h.step("a health monitor's port with the same owner", func() {
		h.sh(`ovn-nbctl --wait=sb lsp-add neutron-%s checks -- set Logical_Switch_Port checks type=localport 'addresses="fa:16:3e:00:00:09 10.0.0.9"' \
			'external_ids={"neutron:device_owner"="network:distributed", "neutron:device_id"=ovn-lb-hm-subnet}'`, n.id)
		h.inSync()
		h.shows("ovs-vsctl get Interface "+n.outer+" external_ids:iface-id", n.port)
		h.sh("ovn-nbctl lsp-del checks")
	})
	h.step("an address passes on", func() {
		first := h.boot(n, "10.0.0.7")
		h.knows(first)
		h.delete(first)
		second := h.boot(n, "10.0.0.7")
		h.knows(second)
		h.delete(second)
	})
	h.step("a port moves to another network", func() {
		other := h.network()
		resident := h.boot(other, "10.0.0.6")
		h.knows(resident)
		row := h.sh("ovn-nbctl get Logical_Switch_Port %s _uuid", g.name)
		for _, move := range [][2]network{{n, other}, {other, n}} {
			h.sh("ovn-nbctl remove Logical_Switch neutron-%s ports %s -- add Logical_Switch neutron-%s ports %[2]s", move[0].id, row, move[1].id)
			h.shows("ovn-sbctl get Port_Binding "+g.name+" datapath", h.sh("ovn-sbctl get Port_Binding %s datapath", move[1].port))
			g.instance += "-moved"
			h.note(g.name, "device_id", g.instance)
			h.knows(g, resident)
		}
	})
	h.step("the last guest leaves", func() {
		h.delete(g)
		h.removed(n)
	})
	if endLoad(); h.identity(quiet) != untouched {
		t.Error("the bystander's namespace or interface was made again")
	}
}

// TestOutages takes away, in turn, all that serving does not need.
func TestOutages(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	n := h.network()
	a, b := h.boot(n, "10.0.0.5", "fd00::5"), h.boot(n, "10.0.0.6")
	h.start()
	h.knows(a, b, a.overIPv6())
	state := func() string { return fmt.Sprint(h.identity(n), h.proxyPID()) }
	was, endLoad := state(), h.load(a, a.overIPv6())

	h.step("2031184 the agent restarts", func() {
		h.inSync()
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			h.stop(signal)
			logged := len(h.log())
			if h.start(); strings.Contains(h.log()[logged:], "applied") {
				h.Error("a restart has changed something")
			}
		}
	})
	h.step("OVN is away", func() {
		h.ovn.StopSouthbound()
		h.shows(h.program+" status", "unknown host: the last good state is kept")
		h.sh("ip -n %s address add 192.0.2.77/32 dev %s", n.netns, n.inner)
		h.shows("ip -n "+n.netns+" address", "!192.0.2.77")
		h.stop(syscall.SIGTERM)
		if out, err := h.try(h.inCloud("reconcile")...); err == nil || !strings.Contains(out, "are not known") {
			h.Errorf("reconcile says: %v\n%s", err, out)
		}
		h.start()
	})
	if endLoad(); state() != was {
		t.Fatal("the namespace, its interface or the proxy was made again")
	}
	h.ovn.StartSouthbound()
	h.shows(h.program+" status", "!the last good state is kept")

	h.step("an address passes on while the agent is away", func() {
		h.stop(syscall.SIGTERM)
		h.delete(b)
		b = h.boot(n, "10.0.0.6")
		h.sh("ovn-nbctl --wait=hv sync")
		h.isUnheard(b)
		h.sh("ip -n %s neigh flush nud all", n.netns)
		h.gets(b, http.StatusNotFound, "Not Found")
		h.start()
		h.knows(b)
	})
	h.step("the chassis registers again", func() {
		h.sh("ovn-sbctl chassis-del %s", lab.OVNChassis)
		h.knows(h.boot(n, "10.0.0.7"), a)
		if state() != was {
			h.Error("the namespace, its interface or the proxy was made again")
		}
	})
	h.step("the proxy dies", func() {
		h.must(syscall.Kill(h.proxyPID(), syscall.SIGKILL))
		h.knows(a, b, a.overIPv6())
	})
	h.step("the program is upgraded", func() {
		h.sh("cp %s %s", h.program, h.path("plumbline"))
		for range 2 { // to another path, and then in place
			before := h.proxyPID()
			h.stop(syscall.SIGTERM)
			h.sh("touch %s", h.path("plumbline"))
			h.startAs(h.path("plumbline"), h.inCloud("run")...)
			if h.knows(a); h.proxyPID() == before {
				h.Error("the old proxy still runs")
			}
		}
	})
	h.step("its files are lost", func() {
		h.stop(syscall.SIGTERM)
		h.sh("rm -r /run/plumbline")
		h.start()
		h.inSync()
		h.knows(a)
	})
	h.step("--wait", func() {
		h.stop(syscall.SIGTERM)
		late := h.boot(h.network(), "10.0.0.5")
		h.sh("ovn-sbctl wait-until Port_Binding %s up=true; ovn-nbctl --wait=hv sync", late.name)
		h.sh("kill -STOP $(cat /run/ovn/ovn-controller.pid)")
		out, err := h.try(h.inCloud("reconcile", "--wait", "200ms")...)
		if h.sh("kill -CONT $(cat /run/ovn/ovn-controller.pid)"); err == nil || !strings.Contains(out, "OVN has not installed its port") {
			h.Errorf("without ovn-controller, reconcile says: %v\n%s", err, out)
		}
		h.plumbline(h.inCloud("reconcile", "--wait", "60s")...)
		h.asks(late, get(idPath), http.StatusOK)
	})
	h.step("destroy", func() {
		h.plumbline("destroy", "--instance", "neutron")
		h.removed(n)
		h.shows("ls /run; cat /proc/[0-9]*/comm", "!plumbline")
	})
}

// OVN takes longest, so it gets the port first; no answer waits for the checksum rule.
func TestTheOrderOfANewNetworksSteps(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.boot(h.network(), "10.0.0.5")
	order := regexp.MustCompile(`(?s)\+ ovs-port .*\+ metadata-listener .*\+ iptables `)
	h.eventually("a plan with the port, the listener and the rule in that order", func() error {
		if plan, _ := h.try(h.inCloud("reconcile", "--dry-run")...); !order.MatchString(plan) {
			return fmt.Errorf("it is:\n%s", plan)
		}
		return nil
	})
}
