package haproxy_test

import (
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/plumbline/plumbline/drivers/haproxy"
	"github.com/plumbline/plumbline/internal/lab/pki"
	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

const self = "web-1"

func alone(dir string) haproxy.Amphora {
	return haproxy.Amphora{RunDir: dir, StateFile: dir + "/state", Peers: []haproxy.Peer{{Name: self}}, MemoryLimit: 256 << 20}
}

func listener(id string, protocol model.Protocol, port int, pool string) model.Listener {
	return model.Listener{
		ID: id, AdminStateUp: true, Protocol: protocol, ProtocolPort: port, DefaultPool: pool,
		ConnectionLimit: model.Unlimited, Timeouts: model.DefaultTimeouts(),
	}
}

func pool(id string, protocol model.Protocol, monitor model.MonitorType, members ...model.Member) model.Pool {
	p := model.Pool{ID: id, AdminStateUp: true, Protocol: protocol, LBAlgorithm: model.RoundRobin, Members: members}
	if monitor != "" {
		p.HealthMonitor = &model.HealthMonitor{AdminStateUp: true, Type: monitor, Delay: time.Second, Timeout: time.Second, MaxRetries: 2, MaxRetriesDown: 3}
	}
	if monitor.SpeaksHTTP() {
		hm := p.HealthMonitor
		hm.HTTPMethod, hm.URLPath, hm.HTTPVersion, hm.DomainName = "GET", "/health", "1.1", "a.example"
		hm.ExpectedCodes = []model.CodeRange{{First: 200, Last: 204}, {First: 301, Last: 301}}
	}
	return p
}

func member(id, endpoint string) model.Member {
	at := netip.MustParseAddrPort(endpoint)
	return model.Member{ID: id, AdminStateUp: true, Address: at.Addr(), ProtocolPort: int(at.Port()), Weight: 1}
}

func policy(id string, action model.L7Action, rules ...model.L7Rule) model.L7Policy {
	for i := range rules {
		rules[i].ID, rules[i].AdminStateUp = "r"+strconv.Itoa(i+1), true
	}
	return model.L7Policy{ID: id, AdminStateUp: true, Action: action, Rules: rules}
}

// samples returns a maker of equal load balancers that use every attribute.
func samples(t testing.TB) func() model.LoadBalancer {
	ca := pki.NewCA(t, "CA")
	site, crl := ca.Issue("site", "a.example"), ca.Revoke()
	return func() model.LoadBalancer {
		certificate := func() *model.Certificate {
			return &model.Certificate{Chain: site.Certificate, Key: secret.New(site.Key)}
		}
		secure := listener("secure", model.ProtocolTerminatedHTTPS, 443, "pages")
		secure.AllowedCIDRs = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("fd00::/8")}
		secure.InsertHeaders = []model.Header{model.HeaderForwardedFor, model.HeaderForwardedProto, model.HeaderSSLClientCN}
		secure.TLS = &model.ListenerTLS{
			TLSOptions: model.DefaultTLSOptions(), Default: certificate(), SNI: []model.Certificate{*certificate()},
			ClientAuthentication: model.ClientAuthOptional, ClientCA: ca.Certificate, ClientCRL: crl,
			HSTS: &model.HSTS{MaxAge: 60, IncludeSubdomains: true, Preload: true},
		}
		secure.L7Policies = samplePolicies()
		raw := listener("raw", model.ProtocolTCP, 25, "mail")
		raw.ConnectionLimit = 100
		raw.Timeouts = model.Timeouts{ClientData: time.Second, MemberConnect: 2 * time.Second, MemberData: 3 * time.Second, TCPInspect: 4 * time.Second}

		pages := pool("pages", model.ProtocolHTTP, model.MonitorHTTPS, member("a", "10.1.0.11:443"), member("b", "[fd00::12]:443"))
		pages.SessionPersistence = model.SessionPersistence{Type: model.PersistAppCookie, CookieName: "session"}
		pages.TLS = &model.PoolTLS{TLSOptions: model.DefaultTLSOptions(), Certificate: certificate(), CA: ca.Certificate, CRL: crl}
		pages.Members[1].Backup, pages.Members[1].MonitorPort = true, 8443
		api := pool("api", model.ProtocolProxyV2, model.MonitorTCP, member("c", "10.1.0.13:80"), member("d", "10.1.0.14:80"))
		api.SessionPersistence.Type, api.LBAlgorithm, api.Members[1].AdminStateUp = model.PersistHTTPCookie, model.LeastConnections, false
		mail := pool("mail", model.ProtocolProxy, model.MonitorPing, member("e", "10.1.0.15:25"))
		mail.SessionPersistence.Type, mail.LBAlgorithm = model.PersistSourceIP, model.SourceIP

		return model.LoadBalancer{
			ID: "web", AdminStateUp: true,
			VIP:       model.VIP{Address: netip.MustParsePrefix("10.1.0.100/24"), Additional: []netip.Prefix{netip.MustParsePrefix("fd00::100/64")}},
			Listeners: []model.Listener{listener("dns", model.ProtocolUDP, 53, ""), raw, secure},
			Pools:     []model.Pool{api, mail, pages},
		}
	}
}

func samplePolicies() []model.L7Policy {
	toPool := policy("to-pool", model.ActionRedirectToPool,
		model.L7Rule{Type: model.RuleHostName, CompareType: model.CompareEndsWith, Value: ".example"},
		model.L7Rule{Type: model.RuleHeader, CompareType: model.CompareContains, Key: "X-Beta", Value: "yes", Invert: true})
	toPool.RedirectPool = "api"
	toURL := policy("to-url", model.ActionRedirectToURL,
		model.L7Rule{Type: model.RulePath, CompareType: model.CompareRegex, Value: "^/old"},
		model.L7Rule{Type: model.RuleCookie, CompareType: model.CompareStartsWith, Key: "flavour", Value: "mint"})
	toURL.RedirectURL, toURL.RedirectHTTPCode = "https://b.example/new", 301
	toPrefix := policy("to-prefix", model.ActionRedirectPrefix, model.L7Rule{Type: model.RuleFileType, CompareType: model.CompareEqualTo, Value: "jpg"})
	toPrefix.RedirectPrefix, toPrefix.RedirectHTTPCode = "https://c.example", 302
	return []model.L7Policy{toPool, toURL, toPrefix, policy("reject", model.ActionReject,
		model.L7Rule{Type: model.RuleSSLConnHasCert, CompareType: model.CompareEqualTo, Value: "True"},
		model.L7Rule{Type: model.RuleSSLVerifyResult, CompareType: model.CompareEqualTo, Value: "0"},
		model.L7Rule{Type: model.RuleSSLDNField, CompareType: model.CompareEqualTo, Key: "CN", Value: "guest"})}
}

func install(t testing.TB, dir string, config haproxy.Config) {
	t.Helper()
	for _, file := range config.Files {
		must(t, os.WriteFile(filepath.Join(dir, file.Name), []byte(file.Content.Reveal()), 0o700))
	}
}

// check has the real parser read the configuration.
func check(t testing.TB, config haproxy.Config) (output string, accepted bool) {
	t.Helper()
	dir := t.TempDir()
	install(t, dir, config)
	return runIn(t, dir, haproxy.CheckCommand(self)...)
}

func runIn(t testing.TB, dir string, command ...string) (output string, succeeded bool) {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		t.Fatalf("%v: %v\n%s", command, err, text)
	}
	return string(text), err == nil
}

// mainFile is the one that sorts first.
func mainFile(config haproxy.Config) string { return config.Files[0].Content.Reveal() }
