package haproxy_test

import (
	"flag"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/drivers/haproxy"
	"github.com/plumbline/plumbline/internal/lab"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

var update = flag.Bool("update", false, "rewrite testdata/sample.cfg")

// A change in what is rendered reloads every HAProxy at an upgrade, so it should be meant.
func TestRenderingIsStable(t *testing.T) {
	config, err := haproxy.Render(samples(t)(), alone("/run"))
	must(t, err)
	if *update {
		must(t, os.WriteFile("testdata/sample.cfg", []byte(mainFile(config)), 0o644))
	}
	want, err := os.ReadFile("testdata/sample.cfg")
	must(t, err)
	if diff := cmp.Diff(string(want), mainFile(config)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	for _, file := range config.Files {
		if holdsKey := strings.Contains(file.Content.Reveal(), "PRIVATE KEY"); holdsKey != file.Secret {
			t.Errorf("%s: holds a key: %t, is secret: %t", file.Name, holdsKey, file.Secret)
		}
	}
}

func TestParserHasNoComplaint(t *testing.T) {
	lab.Need(t, "haproxy")
	sample := samples(t)
	dir := t.TempDir()
	must(t, os.WriteFile(alone(dir).StateFile, []byte("1\n"), 0o600))
	pair, disabled := alone(dir), sample()
	pair.Peers = []haproxy.Peer{{Name: self, Address: netip.MustParseAddr("fd00::1")}, {Name: "web-2", Address: netip.MustParseAddr("fd00::2")}}
	disabled.AdminStateUp = false
	for name, c := range map[string]struct {
		lb model.LoadBalancer
		at haproxy.Amphora
	}{"alone": {sample(), alone(dir)}, "pair": {sample(), pair}, "no listener": {disabled, pair}} {
		config, err := haproxy.Render(c.lb, c.at)
		must(t, err)
		if output, accepted := check(t, config); !accepted || strings.Contains(output, "WARNING") {
			t.Errorf("%s: %s", name, output)
		}
	}
}

// edit changes a sample, whose last listener and pool have most in them.
type edit func(l *model.Listener, p *model.Pool)

func (e edit) of(lb model.LoadBalancer) model.LoadBalancer {
	e(&lb.Listeners[len(lb.Listeners)-1], &lb.Pools[len(lb.Pools)-1])
	return lb
}

// The first four are Octavia's bug 2162103.
func TestRendererChecksValuesAgain(t *testing.T) {
	sample := samples(t)
	for _, c := range []struct {
		want   string
		change edit
	}{
		{`listener secure, L7 policy to-url: redirect_url cannot be "/a\n  mode tcp"`, func(l *model.Listener, _ *model.Pool) { l.L7Policies[1].RedirectURL = "/a\n  mode tcp" }},
		{`listener secure, L7 policy to-prefix: redirect_prefix cannot be "/a if TRUE"`, func(l *model.Listener, _ *model.Pool) { l.L7Policies[2].RedirectPrefix = "/a if TRUE" }},
		{`listener secure: tls_ciphers cannot be "HIGH verify none"`, func(l *model.Listener, _ *model.Pool) { l.TLS.Ciphers = "HIGH verify none" }},
		{`pool pages: tls_ciphers cannot be "HIGH\n"`, func(_ *model.Listener, p *model.Pool) { p.TLS.Ciphers = "HIGH\n" }},
		{`listener secure, L7 policy to-pool, rule r1: "a\rb" holds a control character`, func(l *model.Listener, _ *model.Pool) { l.L7Policies[0].Rules[0].Value = "a\rb" }},
		{`listener secure, L7 policy to-pool, rule r2: key cannot be "a),lower"`, func(l *model.Listener, _ *model.Pool) { l.L7Policies[0].Rules[1].Key = "a),lower" }},
		{`listener secure: there is no pool "gone"`, func(l *model.Listener, _ *model.Pool) { l.DefaultPool = "gone" }},
		{`listener secure: the ID cannot be "../a"`, func(l *model.Listener, _ *model.Pool) { l.L7Policies[0].ID = "../a" }},
		{`listener secure: a port cannot be 65979`, func(l *model.Listener, _ *model.Pool) { l.ProtocolPort += 1 << 16 }},
		{`listener secure: timeout_client_data cannot be 0s`, func(l *model.Listener, _ *model.Pool) { l.Timeouts.ClientData = 0 }},
		{`listener secure: there is no CA to check certificates with`, func(l *model.Listener, _ *model.Pool) { l.TLS.ClientCA = "" }},
		{`listener secure: tls_versions cannot be ["TLSv1.3" "TLSv1.1"]`, func(l *model.Listener, _ *model.Pool) { l.TLS.Versions = []model.TLSVersion{model.TLS13, model.TLS11} }},
		{`pool pages, member b: an address cannot be "fd00::12%a b"`, func(_ *model.Listener, p *model.Pool) { p.Members[1].Address = p.Members[1].Address.WithZone("a b") }},
		{`health monitor of pool pages: url_path cannot be "/ HTTP/1.1"`, func(_ *model.Listener, p *model.Pool) { p.HealthMonitor.URLPath = "/ HTTP/1.1" }},
	} {
		if _, err := haproxy.Render(c.change.of(sample()), alone("/run")); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestRefusalNamesTheObjectAndNoSecret(t *testing.T) {
	lab.Need(t, "haproxy")
	sample := samples(t)
	broken := secret.New("-----BEGIN PRIVATE KEY-----\nplanted\n-----END PRIVATE KEY-----\n")
	for _, c := range []struct {
		object, cause string
		change        edit
	}{
		{"listener secure, L7 policy to-url, rule r1", "regex '(' is invalid", func(l *model.Listener, _ *model.Pool) { l.L7Policies[1].Rules[0].Value = "(" }},
		{"listener secure, L7 policy to-url", "unsupported HTTP code", func(l *model.Listener, _ *model.Pool) { l.L7Policies[1].RedirectHTTPCode = 200 }},
		{"listener secure", "cipher list to 'NO-SUCH'", func(l *model.Listener, _ *model.Pool) { l.TLS.Ciphers = "NO-SUCH" }},
		{"listener secure", "listener.secure.2.pem", func(l *model.Listener, _ *model.Pool) { l.TLS.SNI[0].Key = broken }},
		{"pool pages, member a", "cipher list to 'NO-SUCH'", func(_ *model.Listener, p *model.Pool) { p.TLS.Ciphers = "NO-SUCH" }},
		{"pool pages, member a", "pool.pages.pem", func(_ *model.Listener, p *model.Pool) { p.TLS.Certificate.Key = broken }},
	} {
		config, err := haproxy.Render(c.change.of(sample()), alone("/run"))
		must(t, err)
		output, accepted := check(t, config)
		got := haproxy.Refusal(config, output).Error()
		if accepted || !strings.HasPrefix(got, c.object+": ") || !strings.Contains(got, c.cause) || strings.Contains(got, "planted") {
			t.Errorf("got %q, want %s and %q, from:\n%s", got, c.object, c.cause, output)
		}
	}
}

func TestMemoryAndDescriptorsBoundConnections(t *testing.T) {
	plain := model.LoadBalancer{AdminStateUp: true, VIP: samples(t)().VIP, Listeners: []model.Listener{listener("a", model.ProtocolTCP, 1, "")}}
	for _, c := range []struct {
		lb          model.LoadBalancer
		memory      int64
		descriptors int
		want        string
	}{
		{plain, 0, 0, "50000"},
		{plain, 8 << 30, 524288, "50000"},
		{plain, 256 << 20, 0, "5120"},
		{plain, 8 << 30, 4096, "2015"},
		{samples(t)(), 256 << 20, 0, "1919"},
		{plain, 1, 1, "16"},
	} {
		at := alone("/run")
		at.MemoryLimit, at.Descriptors = c.memory, c.descriptors
		config, err := haproxy.Render(c.lb, at)
		must(t, err)
		if strings.Count(mainFile(config), "maxconn "+c.want+"\n") != 2 {
			t.Errorf("with %d bytes, want %s connections in all and for a listener:\n%s", c.memory, c.want, mainFile(config))
		}
	}
}
