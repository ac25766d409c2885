package metadata

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/plumbline/plumbline/drivers/metadata/internal/proxy"
	"github.com/plumbline/plumbline/engine"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/lab/conformance"
	"github.com/plumbline/plumbline/resources/link"
	"github.com/plumbline/plumbline/resources/namespace"
	"github.com/plumbline/plumbline/state/model"
)

func TestMain(m *testing.M) { lab.Main(m) }

// ofNetwork has the suite's scope pass for a network's.
type ofNetwork struct{ listeners }

func renamed(s engine.Scope) engine.Scope {
	s.Name = model.MetadataScope("subject")
	return s
}

func (h ofNetwork) Observe(ctx context.Context, s engine.Scope, want []listener) ([]engine.Found[listener], error) {
	return h.listeners.Observe(ctx, renamed(s), want)
}

func (h ofNetwork) Apply(ctx context.Context, s engine.Scope, have *listener, want listener) error {
	return h.listeners.Apply(ctx, renamed(s), have, want)
}

func (h ofNetwork) Delete(ctx context.Context, s engine.Scope, have listener) error {
	return h.listeners.Delete(ctx, renamed(s), have)
}

// startProxy leaves it to end with the lab.
func startProxy(t *testing.T, program string) {
	client := proxyOf(conformance.Instance)
	lab.Sh(t, fmt.Sprintf(`mkdir -p %s; echo '{"URL": "http://127.0.0.1:1"}' >%[1]s/%s`, client.Dir, proxy.ConfigName))
	cmd := exec.Command(program, ProxyCommand, nobody, nobody)
	cmd.Dir = client.Dir
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lab.Eventually(t, "the proxy", func() error {
		_, err := client.Report(t.Context())
		return err
	})
}

func TestListenerConforms(t *testing.T) {
	lab.Need(t, "ip", "haproxy")
	program := lab.Binary(t)
	if !lab.Isolate(t) {
		return
	}
	startProxy(t, program)
	const netns = "ovnmeta-subject"
	mac := net.HardwareAddr{2, 0, 0, 0, 0, 5}
	bare := listener{Site: proxy.Site{Netns: netns, Interface: "eth0", Backlog: 8}}
	changed := bare
	changed.IPv6, changed.Guests = true, []model.Guest{{Port: "vm", MAC: mac, Addresses: []netip.Addr{netip.MustParseAddr("fd00::5")}}}

	conformance.Run(t, conformance.Case{
		Kinds:    []engine.Kind{namespace.Kind(), link.Kind(), engine.Register(listenerKind, ofNetwork{}).Exclusive()},
		Base:     []engine.Resource{namespace.Namespace{Name: netns}, link.Link{Netns: netns, Name: "eth0", Type: link.Veth, MAC: mac, MTU: 1500, Detached: true}},
		Resource: bare, Changed: changed,
		Twin: func(t *testing.T) func() string {
			config := filepath.Join(t.TempDir(), "ovn-metadata-proxy", "subject.conf")
			lab.Sh(t, fmt.Sprintf(`mkdir %s; printf 'global\n daemon\n maxconn 8\nlisten listener\n bind :80\n' >%s; ip netns exec %s haproxy -f %[2]s`, filepath.Dir(config), config, netns))
			return func() string { return lab.Sh(t, "ip netns exec "+netns+" ss -Hltnp") }
		},
	})
}

// A leftover is never wanted, so of the suite only its removal applies.
func TestOnlyAStubIsALeftoverWithoutAdoption(t *testing.T) {
	if !lab.Isolate(t, "ip") {
		return
	}
	const stock = "ovnmeta-f3dc8112-273e-4a6b-9c1d-0123456789ab"
	lab.Sh(t, "ip netns add "+stock+"; cd /run/netns; touch ovnmeta-stub ovnmeta-served another; echo text >ovnmeta-written")
	twice := LeftoverKind(nil).Intercepted(func(op string, _ engine.Scope, _ engine.Key, call func() error) error {
		if err := call(); err != nil || op != "delete" {
			return err
		}
		return call()
	})
	kinds, sought := []engine.Kind{twice}, leftover{name: "search", search: search{served: []string{"ovnmeta-served"}}}

	planned := conformance.DryRun(t, kinds, sought)
	if _, err := os.Stat("/run/netns/ovnmeta-stub"); err != nil {
		t.Errorf("after a dry run: %v", err)
	}
	lab.Same(t, planned.Text(engine.Style{}), conformance.Apply(t, kinds, sought).Text(engine.Style{}))
	conformance.InSync(t, kinds, sought)
	lab.Same(t, "another\n"+stock+"\novnmeta-served\novnmeta-written\n", lab.Sh(t, "ls /run/netns"))
}
