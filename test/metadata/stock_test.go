package metadata_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// stockWork makes what neutron-ovn-metadata-agent leaves of a network when it is stopped.
func (h *host) stockWork(n network) {
	config := h.path("ovn-metadata-proxy/" + n.id + ".conf")
	h.sh(`ns=%s inner=%s outer=%s config=%s; ip netns add $ns; ip -n $ns link set lo up
		ip link add $outer up type veth peer $inner netns $ns address fa:16:3e:00:00:02; ip -n $ns link set $inner up
		for a in 10.0.0.2/24 169.254.169.254/32 fe80::a9fe:a9fe/128; do ip -n $ns address add $a dev $inner; done
		ovs-vsctl add-port br-int $outer -- set Interface $outer external_ids:iface-id=%s
		ip netns exec $ns iptables -t mangle -A POSTROUTING -p tcp -m tcp -j CHECKSUM --checksum-fill
		mkdir -p ${config%%/*}
		printf 'global\n daemon\n maxconn 64\ndefaults\n mode http\n retries 0\nlisten listener\n bind 169.254.169.254:80\n server metadata /run/metadata_proxy\n' >$config
		ip netns exec $ns haproxy -f $config`, n.netns, n.inner, n.outer, config, n.port)
}

func (h *host) presence() string {
	return "ovn-sbctl get Chassis_Private " + lab.OVNChassis + " external_ids"
}

// TestInPlaceOfTheStockAgent takes over its work, its name and its place in OVN.
func TestInPlaceOfTheStockAgent(t *testing.T) {
	h := newHost(t, "haproxy")
	if h == nil {
		return
	}
	n := h.network()
	g := h.boot(n, "10.0.0.5", "fd00::5")
	unneeded := h.network()
	h.stockWork(n)
	h.stockWork(unneeded)
	h.gets(g, http.StatusServiceUnavailable, "")
	was := h.identity(n)

	h.step("only with --adopt", func() {
		if out, err := h.try(h.inCloud("reconcile")...); err == nil || !strings.Contains(out, "--adopt takes it over") {
			h.Errorf("reconcile says: %v\n%s", err, out)
		}
		if out, _ := h.try(h.inCloud("reconcile", "--adopt", "--dry-run")...); !strings.Contains(out, "the stock agent's haproxy") {
			h.Errorf("the plan is:\n%s", out)
		}
		if len(lab.Processes(n.netns, "haproxy")) != 1 || len(lab.Processes(unneeded.netns, "haproxy")) != 1 {
			h.Error("an HAProxy was touched")
		}
	})
	h.step("under its name", func() {
		h.sh(`ovn-sbctl set Chassis_Private %s 'external_ids:"neutron:ovn-neutron-agent-id"=old' external_ids:other=kept`, lab.OVNChassis)
		h.must(os.Symlink(h.program, h.path("neutron-ovn-metadata-agent")))
		h.startAs(h.path("neutron-ovn-metadata-agent"), "--config-file="+h.path("agent.ini"))
		h.knows(g, g.overIPv6())
		h.removed(unneeded)
		h.shows("cat /proc/[0-9]*/cmdline", "!ovn-metadata-proxy")
		if h.inSync(); h.identity(n) != was || len(lab.Processes(n.netns, "haproxy")) > 0 {
			h.Error("the namespace or its interface was made again, or HAProxy still runs")
		}
	})
	h.step("alive", func() {
		h.shows(h.presence(), `"neutron:ovn-bridge"=br-int, "neutron:ovn-metadata-id"="`)
		h.shows(h.presence(), "!ovn-neutron-agent")
		h.sh("ovn-nbctl set NB_Global . nb_cfg=41")
		h.shows(h.presence(), `"neutron:ovn-metadata-sb-cfg"="41", other=kept`)
	})
	h.step("as the extension of neutron-ovn-agent", func() {
		h.restart("[agent]\nextensions = metadata")
		h.shows(h.presence(), `"neutron:ovn-neutron-agent-sb-cfg"="41"`)
		h.shows(h.presence(), "!ovn-metadata")
	})
	h.step("beside a VPN agent", func() { testSharing(h, n, g) })
}

func testSharing(h *host, n network, g guest) {
	h.configure("host = " + lab.OVNHostname + "\ntransport_url = rabbit://127.0.0.1:1/")
	vpn := exec.Command(h.program, "run", "--config-file", h.path("agent.ini"))
	h.must(vpn.Start())
	h.eventually("two daemons", func() error {
		if daemons := h.status().Daemons; len(daemons["neutron"].Scopes) > 0 || len(daemons["neutron/metadata"].Scopes) != 2 {
			return fmt.Errorf("they are %+v", daemons)
		}
		return nil
	})
	if out, err := h.try(h.inCloud("reconcile")...); err == nil || !strings.Contains(out, fmt.Sprint("process ", h.daemon.Process.Pid)) {
		h.Errorf("a second metadata agent says: %v\n%s", err, out)
	}
	h.plumbline("pause", "metadata/"+n.id)
	h.must(vpn.Process.Signal(syscall.SIGTERM))
	h.must(vpn.Wait())
	h.plumbline("destroy", "--instance", "neutron", "--service", "vpn")
	h.knows(g)

	// In one process, with the VPNs' source away.
	h.stop(syscall.SIGTERM)
	h.startAs(h.program, h.inCloud("run", "--service", "vpn")...)
	other := h.network()
	h.knows(h.boot(other, "10.0.0.5"))
	h.delete(g)
	h.removed(n)
}
