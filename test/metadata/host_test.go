package metadata_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/plumbline/plumbline/internal/agent"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/netns"
	"github.com/plumbline/plumbline/state/model"
)

const sharedSecret = "a secret that no output may hold"

// host is a compute host. Its methods fail the test that is running.
type host struct {
	*testing.T
	ovn     *lab.OVN
	nova    *nova
	dir     string
	program string
	daemon  *exec.Cmd
	made    int // networks and guests
}

// newHost returns nil in the process that only waits for the test's own lab.
func newHost(t *testing.T, programs ...string) *host {
	t.Helper()
	lab.Need(t, append(programs, "ip", "ethtool", "iptables")...)
	program := lab.Binary(t)
	if !lab.Isolate(t) {
		return nil
	}
	h := &host{T: t, ovn: lab.StartOVN(t), nova: startNova(t), dir: t.TempDir(), program: program}
	h.configure("")
	t.Cleanup(func() {
		if h.daemon != nil {
			h.stop(syscall.SIGKILL)
		}
		if t.Failed() {
			proxy, _ := h.try("logs", "proxy/metadata")
			t.Logf("the agent's log:\n%s\nthe proxy's log:\n%s", h.log(), proxy)
		}
	})
	return h
}

// step runs a subtest on the same host.
func (h *host) step(name string, run func()) {
	parent := h.T
	defer func() { h.T = parent }()
	if !parent.Run(name, func(t *testing.T) { h.T = t; run() }) {
		parent.FailNow()
	}
}

func (h *host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) sh(format string, args ...any) string {
	h.Helper()
	return strings.TrimSpace(lab.Sh(h, fmt.Sprintf(format, args...)))
}

func (h *host) path(name string) string { return filepath.Join(h.dir, name) }

// configure writes the agent's file. Further lines begin in [DEFAULT], and win.
func (h *host) configure(more string) {
	text := fmt.Sprintf("[ovs]\novsdb_connection = %s\n[ovn]\novn_sb_connection = %s\n[DEFAULT]\nnova_metadata_port = %d\nmetadata_proxy_shared_secret = %s\n%s\n",
		model.DefaultOVS, lab.OVNSouthbound, h.nova.port, sharedSecret, more)
	h.must(os.WriteFile(h.path("agent.ini"), []byte(text), 0o600))
}

// inCloud adds the flags of a metadata agent.
func (h *host) inCloud(args ...string) []string {
	return append(args, "--config-file", h.path("agent.ini"), "--service", "metadata")
}

func (h *host) try(args ...string) (string, error) {
	out, err := exec.Command(h.program, args...).CombinedOutput()
	if strings.Contains(string(out), sharedSecret) {
		h.Errorf("plumbline %s shows the secret", args)
	}
	return string(out), err
}

func (h *host) plumbline(args ...string) string {
	h.Helper()
	out, err := h.try(args...)
	if err != nil {
		h.Fatalf("plumbline %s: %v\n%s", args, err, out)
	}
	return out
}

func (h *host) start() { h.startAs(h.program, h.inCloud("run", "--metrics", "127.0.0.1:9712")...) }

// startAs returns once the daemon has given each scope a pass.
func (h *host) startAs(program string, args ...string) {
	h.Helper()
	log, err := os.OpenFile(h.path("agent.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	h.must(err)
	defer log.Close()
	h.daemon = exec.Command(program, args...)
	h.daemon.Stderr = log
	h.must(h.daemon.Start())
	h.eventually("the daemon to settle", func() error {
		for _, d := range h.status().Daemons {
			if text := fmt.Sprint(d.Scopes); d.PID == h.daemon.Process.Pid && (d.SourceError != "" || d.StaleSince.IsZero() && len(d.Scopes) > 0 && !strings.Contains(text, "pending")) {
				return nil
			}
		}
		return fmt.Errorf("status is %+v", h.status())
	})
}

func (h *host) stop(signal syscall.Signal) {
	h.must(h.daemon.Process.Signal(signal))
	if err := h.daemon.Wait(); err != nil && signal != syscall.SIGKILL {
		h.Errorf("the daemon ended with %v", err)
	}
	h.daemon = nil
}

func (h *host) restart(settings string) {
	h.Helper()
	h.stop(syscall.SIGTERM)
	h.configure(settings)
	h.start()
}

func (h *host) log() string {
	text, _ := os.ReadFile(h.path("agent.log"))
	return string(text)
}

func (h *host) status() (s agent.Status) {
	h.Helper()
	h.must(json.Unmarshal([]byte(h.plumbline("status", "-o", "json")), &s))
	return s
}

func (h *host) proxyPID() int { return h.status().Metadata["neutron"].PID }

func (h *host) eventually(what string, holds func() error) {
	h.Helper()
	lab.Eventually(h, what, holds)
}

// shows waits until a script prints the text, or with a leading "!" no longer does.
func (h *host) shows(script, text string) {
	h.Helper()
	text, negated := strings.CutPrefix(text, "!")
	h.eventually(script, func() error {
		if out := h.sh("(%s) 2>&1 || true", script); strings.Contains(out, text) == negated {
			return fmt.Errorf("about %q, it prints:\n%s", text, out)
		}
		return nil
	})
}

func (h *host) inSync() {
	h.Helper()
	h.eventually("an empty plan", func() error {
		out, err := h.try(h.inCloud("reconcile", "--dry-run")...)
		if err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	})
}

// network is 10.0.0.0/24 as Neutron puts it into OVN.
type network struct{ id, netns, port, inner, outer string }

func (h *host) network() network {
	h.made++
	return h.networkNamed(fmt.Sprintf("%08x-273e-4a6b-9c1d-0123456789ab", h.made))
}

func (h *host) networkNamed(id string) network {
	h.Helper()
	tap := "tap" + id[:min(10, len(id))]
	n := network{id: id, netns: "ovnmeta-" + id, port: "meta-" + id, inner: tap + "1", outer: tap + "0"}
	h.sh(`ovn-nbctl ls-add neutron-%s -- lsp-add neutron-%[1]s %[2]s -- lsp-set-type %[2]s localport -- lsp-set-addresses %[2]s "fa:16:3e:00:00:02 10.0.0.2" \
		-- set Logical_Switch_Port %[2]s 'external_ids={"neutron:device_owner"="network:distributed", "neutron:cidrs"="10.0.0.2/24"}'`, n.id, n.port)
	return n
}

// note sets a key of Neutron's on a logical port.
func (h *host) note(port, key, value string) {
	h.sh(`ovn-nbctl set Logical_Switch_Port %s 'external_ids:"neutron:%s"="%s"'`, port, key, value)
}

// identity tells a network's namespace and interface from later ones.
func (h *host) identity(n network) string {
	id, err := netns.IDOf(n.netns)
	h.must(err)
	return fmt.Sprint(id, h.sh("ip -o link show %s | cut -d: -f1", n.outer))
}

func (h *host) served(n network) {
	h.Helper()
	h.shows("ip netns exec "+n.netns+" ss -ltn", "169.254.169.254:80")
}

func (h *host) removed(n network) {
	h.Helper()
	h.shows("ip netns; ip link; ovs-vsctl show", "!"+n.id[:10])
}
